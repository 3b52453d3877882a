# @package _global_
defaults:
  - override /estimators: [paper]
  - _self_
title: The pairwise model where contexts repeat
reproduce: false   # `make studies` runs it
n: 8000
repetitions: 60
per_world: 3
environment:
  seed: 100
  n_contexts: 20
  noise: item   # so that a context always has the same old items
grid:
  models:
    reward_model: [linear, pairwise]
    reward_model.pair_on: context
    proxy: [kmeans, learned]
    proxy.k: 5
figure:
  hide: [IPS, SNIPS, IIPS, PIPS]
