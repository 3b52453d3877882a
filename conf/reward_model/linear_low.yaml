# The linear model, with every prediction 3% too low.
defaults: [crossfit, _self_]
estimator:
  _target_: sklearn.compose.TransformedTargetRegressor
  func: { _target_: numpy.multiply, _partial_: true, _args_: [0.97] }
  inverse_func: { _target_: numpy.positive, _partial_: true }
  check_inverse: false
