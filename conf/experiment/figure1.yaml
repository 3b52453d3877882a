# @package _global_
title: "Figure 1: error against the size of the log"
grid:
  size:
    n: [250, 500, 1000, 2000, 4000, 8000, 16000]
