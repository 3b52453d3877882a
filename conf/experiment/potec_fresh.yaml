# @package _global_
defaults:
  - shared/potec
  - override /environment: clustered
  - override /estimators: []
  - _self_
title: "POTEC on users that are not in the log"
environment:
  fresh_users: 250
grid:
  events:
    n: [1000, 2000, 4000, 8000]
