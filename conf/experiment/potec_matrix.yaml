# @package _global_
defaults:
  - shared/potec
  - override /environment: matrix
  - override /estimators: []
  - _self_
title: "POTEC on a fully observed table"
reproduce: false   # it needs environment.path
reproduce_per_world: null
learners:
  POTEC informed: { method: potec, informed: true }
environment:
  logged: popularity
  target: popularity       # the learners choose among this generator's candidates
  n_candidates: 1800
  logged_temperature: 1.0
grid:
  events:
    n: [4000, 16000]
