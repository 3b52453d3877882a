# The paper's synthetic world on a finite pool of requests, so that its values are exact. With these
# defaults it is Section 6.1.1's; each further key adds a trouble. An item's quality for a request
# lies in [0, 1], and each generator keeps the best items by its own flawed copy of it.
_target_: cgope.experiments.environments.stress.Stress

n_requests: 10000
n_items: 1000
n_candidates: 50
item_dim: 10
context_dim: 3
seed: 0

shape: polynomial     # of the quality; waves and steps put 64% of its variance in sines or jumps
hidden_quality: 0.0   # the spread of an item effect that no feature shows, relative to the rest
visible_features: 10  # how many item features the log holds
feature_noise: 0.0    # the standard deviation of the error in each
reward_std: 0.1       # the reward is the quality plus normal noise, or
click_rate: null      # if set, a click with probability click_rate * quality^2

eta0: 0.5             # the old generator adds Uniform(0, eta0) to each quality, afresh per request
eta1: 0.2
misled0: 0.0          # and this multiple of an unrelated quality function, the same every time
misled1: 0.0
ranker_noise: null    # if set, one ranker follows both, misled by this much; else they rank themselves
logged_temperature: 1.0
target_temperature: 1.0

cold_share: 0.0       # of the items are never retrieved by the old generator
cold_by: chance       # or region: those highest in the first two features
cold_penalty: 0.0     # the share of their reward that cold items lose, unknown to every system
bare: false           # log only the shown item's propensity
