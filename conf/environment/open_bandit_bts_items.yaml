# A reading of Open Bandit with the Thompson sampler's item file.
defaults: [open_bandit, _self_]
item_file: bts
