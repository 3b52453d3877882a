# @package _global_
defaults:
  - override /estimators: [proxy_rivals]
  - override /environment: swap
  - override /proxy: learned
  - _self_
title: Learned proxies on swaps of trained generators
reproduce: false   # `make studies-real` runs it
n: 8000
repetitions: 10
environment:
  seed: 2
grid:
  swaps:
    environment.target: [factors, content]
    environment.logged: [popularity, neighbours]
