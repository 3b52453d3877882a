# @package _global_
defaults:
  - shared/calibration
  - override /estimators: [recommended]
  - override /reward_model: default
  - override /environment: stress
  - override /proxy: nearest
  - _self_
title: The recommended estimate and its interval, in worlds that are hard for it
# A block is one setting. All were seen while the method was designed, those named held_out too.
grid:
  paper: { environment.seed: 0 }
  waves: { environment.seed: 1, environment.shape: waves }
  held_out_steps: { environment.seed: 2, environment.shape: steps }
  cold: { environment.seed: 3, environment.shape: waves, environment.cold_share: 0.3 }
  cold_region:
    { environment.seed: 4, environment.shape: steps, environment.cold_share: 0.4, environment.cold_by: region }
  held_out_cold_hidden:
    { environment.seed: 5, environment.cold_share: 0.5, environment.hidden_quality: 0.7 }
  worse: { environment.seed: 6, environment.eta0: 0.2, environment.eta1: 1.0 }
  worse_weak_features:
    { environment.seed: 7, environment.eta0: 0.2, environment.eta1: 1.0, environment.visible_features: 4 }
  held_out_worse_misled:
    { environment.seed: 8, environment.shape: waves, environment.eta0: 0.3, environment.misled1: 1.5 }
  weak_features: { environment.seed: 9, environment.visible_features: 3 }
  rare_clicks: { environment.seed: 10, environment.click_rate: 0.05, n: 10000 }
  held_out_noisy_features: { environment.seed: 11, environment.feature_noise: 0.4 }
  peaked_logger: { environment.seed: 12, environment.logged_temperature: 0.02 }
  greedy_target: { environment.seed: 13, environment.target_temperature: 0.0 }
  held_out_greedy_clicks:
    { environment.seed: 14, environment.shape: waves, environment.target_temperature: 0.0, environment.click_rate: 0.1, n: 10000 }
  low_overlap: { environment.seed: 15, environment.eta0: 2.0, environment.eta1: 2.0 }
  high_overlap: { environment.seed: 16, environment.eta0: 0.05, environment.eta1: 0.05 }
  held_out_peaked_ranker:
    { environment.seed: 17, environment.shape: steps, environment.misled0: 1.0, environment.misled1: 0.5, environment.ranker_noise: 0.5, environment.logged_temperature: 0.04, environment.target_temperature: 0.04 }
  bare_list: { environment.seed: 18, environment.shape: waves, environment.bare: true }
  small_log: { environment.seed: 19, environment.shape: waves, n: 500 }
  held_out_bare_worse:
    { environment.seed: 20, environment.bare: true, environment.hidden_quality: 0.5, environment.eta0: 0.3, environment.eta1: 0.8 }
  shared_ranker:
    { environment.seed: 21, environment.hidden_quality: 0.7, environment.eta0: 0.1, environment.eta1: 0.1, environment.misled0: 1.0, environment.misled1: 0.7, environment.ranker_noise: 0.7, environment.logged_temperature: 0.2, environment.target_temperature: 0.1 }
  # Not counted: it breaks the interval's assumption on purpose.
  defeat_stale_items: { environment.seed: 22, environment.cold_share: 0.5, environment.cold_penalty: 0.4 }
  defeat_dead_items: { environment.seed: 22, environment.cold_share: 0.5, environment.cold_penalty: 1.0 }
