defaults:
  - _self_
  - environment: synthetic
  - estimators: [paper]
  - reward_model: linear
  - proxy: kmeans
  - runner: local
  - experiment: null

n: 2000            # events in a log
repetitions: 100   # logs per cell
seed: 0            # of the logs; the world has its own, environment.seed
output_dir: null   # by default, a folder under outputs/ named after the overrides

# The rest is set by each experiment.
title: ""
reproduce: true    # whether cgope-reproduce runs it
grid: {}           # named blocks; a block's cells are the product of its keys' values
figure:
  kind: curves     # curves or ratios
  columns: null    # for curves: a swept key with an MSE panel per value; null for the three metrics
  hide: []         # estimators that the tables have and the figure leaves out
