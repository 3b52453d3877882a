# @package _global_
title: "Figure 1: error against the size of the log"
reproduce_per_world: 5
grid:
  size:
    n: [250, 500, 1000, 2000, 4000, 8000, 16000]
