# Section 6.2.1: logistic regression on min-max scaled features, for clicks.
defaults: [crossfit, _self_]
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: sklearn.preprocessing.MinMaxScaler
    - _target_: cgope.experiments.merged_rows.MergedLogisticRegression
      C: 1.0
      solver: newton-cholesky
      tol: 1.0e-8   # gradients are tiny when clicks are rare
