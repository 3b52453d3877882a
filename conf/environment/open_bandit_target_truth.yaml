# A reading of Open Bandit whose truth is the value of the target itself.
defaults: [open_bandit, _self_]
truth_from: uniform_log
