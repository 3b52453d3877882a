# The same with a residual model that is not correctly specified in the synthetic world.
defaults: [learned, _self_]
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
  max_iter: 50
  learning_rate: 0.2
  max_leaf_nodes: 8
