# Gradient-boosted trees, kept small for the sake of run time and not tuned.
defaults: [crossfit, _self_]
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
  max_iter: 50
  learning_rate: 0.2
  max_leaf_nodes: 8
