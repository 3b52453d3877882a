# @package _global_
# What Tables 1 to 5 have in common.
n: null   # as many events as the data has
figure:
  hide: [IPS, SNIPS, DM, IIPS, PIPS]
table:
  metrics: [mse, squared_bias, variance]
