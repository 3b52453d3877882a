PIPS: { _target_: cgope.estimators.pips }
