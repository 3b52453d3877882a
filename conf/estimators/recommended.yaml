# The value that `cgope evaluate` recommends. It does not depend on the cell's proxy or reward model.
Recommended: { _target_: cgope.experiments.calibration.recording.recommended }
