# The model of `cgope evaluate`: linear or logistic, then context-by-item products, then trees.
_target_: cgope.rewards.default.DefaultModel
seed: 0
scale: 1.0
