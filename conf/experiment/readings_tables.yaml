# @package _global_
defaults:
  - shared/open_bandit
  - override /environment: open_bandit
  - override /reward_model: logistic
  - override /proxy: kmeans20
  - _self_
title: Tables 1 to 5 under other codings, the other item file and the other truth
reproduce: false   # `make studies` runs it
repetitions: 20
measures:
  bias_old: { _target_: cgope.experiments.measures.bias_old }
grid:
  all:
    proxy.k: [20]
    environment: &readings
      [open_bandit_one_hot, open_bandit_shuffled, open_bandit_bts_items, open_bandit_target_truth]
  classes:
    proxy.k: [5, 20, 40]
    environment: *readings
  kept:
    environment.keep: [0.3, 0.5, 0.7, 0.9]
    environment.selection: random
    environment: *readings
  models:
    reward_model: [logistic, pairwise]
    environment: *readings
figure:
  columns: environment
table:
  metrics: []
