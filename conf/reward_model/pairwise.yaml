# Section 5.1: linear f from differences within the proxy's classes, then linear g on centroids.
_target_: cgope.Pairwise
estimator:
  _target_: sklearn.linear_model.Ridge
  alpha: 1.0
classes: ${proxy}
pair_on: class   # context, or class alone; the latter is safe only if the logger ignores the context
penalty: 1.0
folds: 3
seed: 0
scale: 1.0
