# A reading of Open Bandit with one-hot categories.
defaults: [open_bandit, _self_]
categories: one_hot
