# @package _global_
title: The same comparisons with score noise that is fixed for each item
reproduce: false   # `make studies` runs it
per_world: 5
grid:
  size:
    n: [500, 2000, 4000]
    environment.noise: [item]
  overlap:
    environment.eta0: [0.05, 0.2, 0.5, 2.0]
    environment.eta1: ${environment.eta0}
    reward_model.scale: [1.0, 0.7]
    environment.noise: [item]
  classes:
    proxy.k: [1, 5, 20, 50]
    environment.noise: [item]
figure:
  columns: environment.noise
  hide: [IPS, SNIPS, IIPS, PIPS]
