# A reading of Open Bandit with the categories numbered at random.
defaults: [open_bandit, _self_]
categories: shuffled
