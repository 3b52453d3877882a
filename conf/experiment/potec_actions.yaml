# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC against the number of actions"
grid:
  actions:
    environment.n_items: [500, 2000, 5000, 10000]
