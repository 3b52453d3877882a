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
per_world: null    # if set, every so many repetitions the world is drawn anew, with the next seed
output_dir: null   # by default, a folder under outputs/ named after the overrides

# The rest is set by each experiment.
title: ""
reproduce: true    # whether cgope-reproduce runs it
reproduce_per_world: null   # its per_world there, unless that or environment.seed is given
grid: {}           # named blocks; a block's cells are the product of its keys' values
estimators: {}     # filled by the group of that name
learner: null      # in a study of policy learning, the settings that its learners share,
learners: {}       # and each learner's own; the true value of its policy takes an estimate's place
measures: {}       # callables like estimators, whose values are recorded but estimate nothing
figure:
  kind: curves     # curves, ratios, ranking, choices between the first key's values, calibration, swaps,
                   # everyday, slates, plans, values, or module.function of your own
  numerator: PDR   # for ratios: the estimator that is divided by each other one that is shown
  columns: null    # for curves: a swept key with an MSE panel per value; null for the three metrics
  hide: []         # estimators that summary.csv has, and the figure and typeset table leave out
table:
  metrics: []      # if any, they are typeset as <experiment>.csv, .md and .tex
  published: []    # a paper's figures, each with the estimator and swept values that it is for
