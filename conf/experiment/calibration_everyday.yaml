# @package _global_
defaults:
  - override /estimators: [recommended]
  - override /environment: everyday
  - override /proxy: nearest
  - override /reward_model: default
  - _self_
title: The verdict on everyday changes to the retrieval sources
reproduce: false   # `make calibrate` runs it on generated data, and `make calibrate-real` on real data
n: 20000           # events: 4,000 slates of five
repetitions: 1
environment:
  seed: 1          # the method was designed on the split of seed 0
estimators:
  Recommended: { decay: "${environment.decay}", ranks: true }
measures:
  answer:
    _target_: cgope.experiments.calibration.recording.with_position_weights
    decay: ${environment.decay}
    ranks: true
  scores:
    _target_: cgope.experiments.calibration.recording.with_position_weights
    decay: ${environment.decay}
figure:
  kind: everyday
grid:
  three_sources:
    environment.ranker: &rankers [all_sources, production, own_model]
    environment.logged: popularity+stale_factors+item_neighbours
    environment.change:
      - add linear
      - add niche_neighbours
      - add similar_users
      - drop item_neighbours
      - drop popularity
      - swap item_neighbours for similar_users
      - retrain
      - deepen
      - shallow
  two_weak_sources:
    environment.ranker: *rankers
    environment.logged: popularity+stale_factors
    environment.change:
      - add item_neighbours
      - add linear
      - add niche_neighbours
      - drop stale_factors
      - swap popularity for similar_users
      - retrain
      - deepen
      - shallow
  two_strong_sources:
    environment.ranker: *rankers
    environment.logged: factors+similar_users
    environment.change:
      - add popularity
      - add linear
      - drop factors
      - swap similar_users for niche_neighbours
      - swap factors for item_neighbours
      - deepen
      - shallow
  softmax:
    environment.temperature: 0.5
    environment.ranker: [production, own_model]
    environment.change: &changes [add linear, drop item_neighbours, retrain, deepen]
  deep_lists_long_slates:
    environment.depth: 40
    environment.slots: 10
    environment.change: *changes
  short_lists_short_slates:
    environment.depth: 6
    environment.slots: 2
    environment.change: *changes
  other_log_sizes:
    n: [5000, 60000]
    environment.change: *changes
