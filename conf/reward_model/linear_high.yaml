# The linear model, with every prediction 3% too high.
defaults: [linear_low, _self_]
estimator:
  func: { _args_: [1.03] }
