# @package _global_
title: The setting of Figure 1 in other draws of the world
grid:
  worlds:
    environment.seed: [0, 1, 2, 3, 4, 5]
