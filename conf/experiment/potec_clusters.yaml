# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC against the number of clusters that it learns, in a world with 30"
grid:
  clusters:
    learner.clusters: [3, 10, 30, 100, 300]
measures:
  variance:
    _target_: cgope.experiments.learning.gradients.variances
    learner: ${learner}
