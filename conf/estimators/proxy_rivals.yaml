# PDR with the cell's proxy, and what learned proxies have to beat.
PDR: { _target_: cgope.estimators.pdr }
PDR nearest: { _target_: cgope.experiments.comparators.nearest_pdr }
DR: { _target_: cgope.estimators.dr }
DR corrected: { _target_: cgope.experiments.comparators.corrected_dr }
