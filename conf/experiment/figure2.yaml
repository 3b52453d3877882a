# @package _global_
title: "Figure 2: PDR against DR and IDR as the overlap changes"
reproduce_per_world: 5
estimators:
  Log mean: { _target_: cgope.experiments.comparators.log_mean }
grid:
  overlap:
    environment.eta0: [0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0, 2.0]
    environment.eta1: ${environment.eta0}
    reward_model.scale: [1.0, 0.7]
figure:
  kind: ratios
  hide: [IPS, SNIPS, DM, IIPS, PIPS, Log mean]
