# @package _global_
defaults:
  - override /estimators: [proxy_rivals]
  - override /proxy: learned
  - _self_
title: Learned proxies in fresh worlds
reproduce: false   # `make studies` runs it
repetitions: 60
per_world: 3
environment:
  seed: 100
grid:
  size:
    n: [2000, 8000]
    proxy: [learned, learned_by_trees]
