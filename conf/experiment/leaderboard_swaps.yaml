# @package _global_
defaults:
  - leaderboard
  - override /environment: swap
  - _self_
title: Every estimator on swaps of trained generators
repetitions: 10
per_world: null
environment:
  seed: 2   # neither the split on which the recommended value was designed, nor its calibration's
grid:
  swaps:
    environment.target: [factors, content]
    environment.logged: [popularity, neighbours]
