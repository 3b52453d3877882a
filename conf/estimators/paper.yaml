# A name in the tables, and a callable (log, target) -> Estimate or float.
IPS: { _target_: cgope.estimators.ips }
SNIPS: { _target_: cgope.estimators.snips }
DM: { _target_: cgope.estimators.dm }
DR: { _target_: cgope.estimators.dr }
IIPS: { _target_: cgope.estimators.iips }
IDR: { _target_: cgope.estimators.idr }
PIPS: { _target_: cgope.estimators.pips }
PDR: { _target_: cgope.estimators.pdr }
