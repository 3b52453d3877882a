# @package _global_
reproduce: false   # `make calibrate` runs the synthetic settings
repetitions: 20
seed: 1            # the constants are fitted on the logs of seed 0
measures:
  answer:
    _target_: cgope.experiments.calibration.recording.answer
    reward_range: [0, 1]
  with_predictions: { _target_: cgope.experiments.calibration.recording.with_predictions }
  rival:
    _target_: cgope.experiments.calibration.recording.rivals
    clusters: [5, 20]
    models:
      linear:
        _target_: cgope.CrossFit
        estimator: { _target_: sklearn.linear_model.LinearRegression }
figure:
  kind: calibration
