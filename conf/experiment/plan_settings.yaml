# @package _global_
defaults:
  - shared/plan
  - override /estimators: [pips]
  - override /environment: stress
  - override /proxy: nearest
  - override /reward_model: default
  - _self_
title: Following a plan, in the calibration's hardest settings
repetitions: 20
environment:
  _target_: cgope.experiments.environments.rounds.PlannedStress
  rounds: { least_change: 0.02 }
grid:
  stale_items:
    environment.rounds.drift: &drift [0.0, 0.2]
    environment.seed: 22
    environment.cold_share: 0.5
    environment.cold_penalty: 0.4
  dead_items:
    { environment.rounds.drift: *drift, environment.seed: 22, environment.cold_share: 0.5, environment.cold_penalty: 1.0 }
  cold_hidden:
    { environment.rounds.drift: *drift, environment.seed: 5, environment.cold_share: 0.5, environment.hidden_quality: 0.7 }
  worse_misled:
    { environment.rounds.drift: *drift, environment.seed: 8, environment.shape: waves, environment.eta0: 0.3, environment.misled1: 1.5 }
  peaked_logger:
    { environment.rounds.drift: *drift, environment.seed: 12, environment.logged_temperature: 0.02 }
  greedy_clicks:
    { environment.rounds.drift: *drift, environment.seed: 14, environment.shape: waves, environment.target_temperature: 0.0, environment.click_rate: 0.1, n: 10000 }
