# @package _global_
defaults:
  - shared/open_bandit
  - override /environment: open_bandit
  - override /reward_model: logistic
  - override /proxy: kmeans20
  - _self_
title: "Table 2: PDR by the number of classes"
grid:
  classes:
    proxy.k: [5, 20, 40]
figure:
  hide: [IPS, SNIPS, DM, DR, IIPS, IDR, PIPS]
table:
  published:
    - { estimator: PDR, proxy.k: 5, mse: 8.91e-7, squared_bias: 8.70e-7, variance: 2.08e-8 }
    - { estimator: PDR, proxy.k: 20, mse: 5.03e-7, squared_bias: 4.57e-7, variance: 4.61e-8 }
    - { estimator: PDR, proxy.k: 40, mse: 6.72e-7, squared_bias: 6.05e-7, variance: 6.64e-8 }
