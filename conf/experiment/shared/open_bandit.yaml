# @package _global_
# What Tables 1 to 5 have in common.
n: null   # as many events as the data has
runner:
  n_jobs: 2   # a worker needs about 1.5 GB on the full release
figure:
  hide: [IPS, SNIPS, DM, IIPS, PIPS]
table:
  metrics: [mse, squared_bias, variance]
