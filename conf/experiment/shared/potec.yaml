# @package _global_
defaults:
  - /learner: default
  - /learners: comparison
n: 4000
repetitions: 20
reproduce_per_world: 2
figure:
  kind: values
