# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC where the clusters say nothing about the reward"
environment:
  cluster_effect: 0.0
grid:
  useless:
    n: [4000]
