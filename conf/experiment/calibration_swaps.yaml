# @package _global_
defaults:
  - override /estimators: [recommended]
  - override /environment: swap
  - override /proxy: nearest
  - override /reward_model: default
  - _self_
title: The verdict when one trained generator is swapped for another
reproduce: false   # `make calibrate` runs it on simulated data, and `make calibrate-real` on real data
n: 8000
repetitions: 2
environment:
  seed: 1          # the method was designed on the split of seed 0
measures:
  answer: { _target_: cgope.experiments.calibration.recording.answer }
  probabilities: { _target_: cgope.experiments.calibration.recording.without_scores }
figure:
  kind: swaps
grid:
  popularity:
    environment.target: [neighbours, factors, content]
    environment.logged: popularity
    <<: &systems
      environment.target_candidates: [3, 10]
      environment.ranker: [all_items, old_items, without_old_score]
      environment.ranker_model: [trees, linear]
  neighbours:
    environment.target: [popularity, factors, content]
    environment.logged: neighbours
    <<: *systems
  factors:
    environment.target: [popularity, neighbours, content]
    environment.logged: factors
    <<: *systems
  content:
    environment.target: [popularity, neighbours, factors]
    environment.logged: content
    <<: *systems
