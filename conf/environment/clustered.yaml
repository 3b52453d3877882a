# POTEC's synthetic study, as far as it is known. A click has the probability
# sigmoid(cluster effect + residual effect + hidden effect - 1), and every item is a candidate.
_target_: cgope.experiments.environments.clustered.Clustered

# From accounts of the paper
n_items: 2000
n_clusters: 30
context_dim: 10

# Our choices
n_users: 125          # contexts must repeat for pairs to exist
item_dim: 5
item_spread: 0.3      # an item's features are its cluster's standard normal centre plus this noise
cluster_effect: 1.0   # its spread; per cluster a constant, slopes, products and jumps in the context
residual_effect: 0.5  # its spread; linear in the item's offset from the centre, with slopes by context
hidden_effect: 0.25   # the spread of an item effect that no feature shows
logger_skill: 0.25    # the logger is a softmax of this multiple of the true logit,
logger_noise: 0.5     # plus normal noise per user and item
cluster_noise: 0.0    # the share of items whose given cluster is drawn at random
n_centres: null       # if fewer than the clusters, these share centres, and features cannot tell them apart
fresh_users: 0        # if any, policies are scored on this many users that no log has
seed: 0
