# @package _global_
title: "Figure 3: error against the number of classes"
reproduce_per_world: 5
grid:
  classes:
    proxy.k: [1, 2, 5, 10, 20, 30, 40, 50]
figure:
  hide: [IPS, SNIPS, DM, IIPS]
