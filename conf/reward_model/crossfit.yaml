# The base of the pointwise models, which add an estimator.
_target_: cgope.CrossFit
estimator: ???
folds: 3     # 1 fits and scores on the same rows
seed: 0
scale: 1.0   # multiplies the predictions; the paper's misspecification is 0.7
