# @package _global_
defaults:
  - shared/open_bandit
  - override /environment: open_bandit
  - override /reward_model: logistic
  - override /proxy: kmeans20
  - _self_
title: "Table 1: DR, IDR and PDR"
table:
  published:
    - { estimator: DR, mse: 1.72e-6, squared_bias: 6.66e-7, variance: 1.05e-6 }
    - { estimator: IDR, mse: 5.57e-7, squared_bias: 5.04e-7, variance: 5.35e-8 }
    - { estimator: PDR, mse: 4.93e-7, squared_bias: 4.58e-7, variance: 3.44e-8 }
