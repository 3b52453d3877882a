# @package _global_
title: The same comparisons under three reward models
reproduce_per_world: 5
grid:
  size:
    n: [500, 2000, 4000]
    reward_model: [linear, polynomial, boosted]
  overlap:
    environment.eta0: [0.05, 0.2, 0.5, 2.0]
    environment.eta1: ${environment.eta0}
    reward_model.scale: [1.0, 0.7]
    reward_model: [linear, polynomial, boosted]
  classes:
    proxy.k: [1, 5, 20, 50]
    reward_model: [linear, polynomial, boosted]
figure:
  columns: reward_model
  hide: [IPS, SNIPS, IIPS, PIPS]
