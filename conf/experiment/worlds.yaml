# @package _global_
title: The setting of Figure 1 in six worlds, one by one
grid:
  worlds:
    environment.seed: [0, 1, 2, 3, 4, 5]
