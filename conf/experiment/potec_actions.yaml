# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC against the number of actions"
learners:   # an ablation: weights of its own for each item, and no item features
  IPS-PG per item: { method: ips-pg }
  DR-PG per item: { method: dr-pg }
grid:
  actions:
    environment.n_items: [500, 2000, 5000, 10000]
