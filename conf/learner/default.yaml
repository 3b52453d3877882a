# What every entry of `learners` shares. help(cgope.PolicyLearner) describes the keys.
_target_: cgope.PolicyLearner
clusters: 30            # a number to learn, or `given` for the environment's labels
cluster_by: features
second_stage: pairwise
unreachable: mask
hidden: [32, 32]
learning_rates: [0.003, 0.02]
steps: 400
seed: 0
