format_version: 1
experiment: calibration
overrides:
- n=80
- repetitions=3
- environment.n_items=60
- environment.n_candidates=8
- environment.n_requests=200
- ~grid
- +grid={paper:{environment.seed:0},held_out_waves:{environment.shape:waves}}
'n': 80
repetitions: 3
seed: 0
title: The recommended estimate and its interval, in worlds that are hard for it
reproduce: false
estimators:
  Recommended:
    _target_: cgope.experiments.calibration.recording.recommended
learner: null
learners: {}
measures:
  answer:
    _target_: cgope.experiments.calibration.recording.answer
    reward_range:
    - 0
    - 1
  with_predictions:
    _target_: cgope.experiments.calibration.recording.with_predictions
  rival:
    _target_: cgope.experiments.calibration.recording.rivals
    clusters:
    - 5
    - 20
    models:
      linear:
        _target_: cgope.CrossFit
        estimator:
          _target_: sklearn.linear_model.LinearRegression
figure:
  kind: calibration
  columns: null
  hide: []
table:
  metrics: []
  published: []
environment:
  _target_: cgope.experiments.environments.stress.Stress
  n_requests: 200
  n_items: 60
  n_candidates: 8
  item_dim: 10
  context_dim: 3
  seed: 0
  shape: polynomial
  hidden_quality: 0.0
  visible_features: 10
  feature_noise: 0.0
  reward_std: 0.1
  click_rate: null
  eta0: 0.5
  eta1: 0.2
  misled0: 0.0
  misled1: 0.0
  ranker_noise: null
  logged_temperature: 1.0
  target_temperature: 1.0
  cold_share: 0.0
  cold_by: chance
  cold_penalty: 0.0
  bare: false
reward_model:
  _target_: cgope.rewards.default.DefaultModel
  seed: 0
  scale: 1.0
proxy:
  _target_: cgope.Nearest
grid:
  paper:
    environment.seed:
    - 0
  held_out_waves:
    environment.shape:
    - waves
warnings: []
versions:
  python: 3.11.7
  cgope: 0.1.0
  numpy: 2.4.6
  scipy: 1.17.1
  pandas: 3.1.2
  scikit-learn: 1.9.1
  numba: 0.68.1
  hydra-core: 1.3.8
  joblib: 1.6.0
  jax: 0.10.2
  optax: 0.2.9
