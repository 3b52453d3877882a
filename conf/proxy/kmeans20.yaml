# The Open Bandit tables' default.
defaults: [kmeans, _self_]
k: 20
