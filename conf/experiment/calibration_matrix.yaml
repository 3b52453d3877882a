# @package _global_
defaults:
  - shared/calibration
  - override /estimators: [recommended]
  - override /reward_model: default
  - override /proxy: nearest
  - override /environment: matrix
  - _self_
title: The recommended estimate and its interval, on a fully observed table
n: 10000
environment:
  seed: 1          # the method was designed on the split of seed 0
grid:
  popularity_to_factorisation:
    { environment.logged: popularity, environment.target: factorisation, environment.target_temperature: 4.0 }
  held_out_neighbours_to_cold:
    { environment.logged: neighbours, environment.target: cold, environment.target_temperature: 4.0 }
  factorisation_to_neighbours:
    { environment.logged: factorisation, environment.target: neighbours, environment.target_temperature: 4.0 }
  factorisation_to_cold:
    { environment.logged: factorisation, environment.target: cold, environment.target_temperature: 1.0 }
  held_out_popularity_to_neighbours:
    { environment.logged: popularity, environment.target: neighbours, environment.target_temperature: 1.0 }
