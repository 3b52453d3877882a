# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - override /learners: regressions
  - _self_
title: "POTEC with pairwise and with pointwise regression"
grid:
  events:
    n: [1000, 4000, 8000]
