# Classes learned from the reward model's residuals. docs/methods.md has the method.
_target_: cgope.LearnedProxies
estimator: null   # of the residuals; null is a quadratic ridge regression
k: null           # null chooses by the estimated MSE
folds: 3
seed: 0
