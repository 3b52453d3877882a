# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - override /learners: first_stage
  - _self_
title: "POTEC where clusters share centres, so that its regressor cannot fit their effects"
learner:
  clusters: given
grid:
  centres:
    environment.n_centres: [3, 10, 30]
