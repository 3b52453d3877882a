# Correctly specified: least squares on the terms of the synthetic reward.
defaults: [crossfit, _self_]
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_:
    - _target_: sklearn.preprocessing.FunctionTransformer
      func:
        _target_: cgope.experiments.environments.synthetic.reward_basis
        _partial_: true
        context_dim: ${environment.context_dim}
    - _target_: sklearn.linear_model.LinearRegression
