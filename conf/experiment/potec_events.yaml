# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC against the size of the log"
grid:
  events:
    n: [1000, 2000, 4000, 8000]
