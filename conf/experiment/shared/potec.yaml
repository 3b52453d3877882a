# @package _global_
defaults:
  - /learner: default
  - /learners: comparison
n: 4000
repetitions: 20
figure:
  kind: values
