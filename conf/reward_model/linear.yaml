# Least squares on the context and item features. It misses the squares and the interactions.
defaults: [crossfit, _self_]
estimator:
  _target_: sklearn.linear_model.LinearRegression
