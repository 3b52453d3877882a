# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC with given clusters, a share of them drawn at random"
learner:
  clusters: given
grid:
  noise:
    environment.cluster_noise: [0.0, 0.25, 0.5, 1.0]
