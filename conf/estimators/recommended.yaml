# The value that `cgope evaluate` recommends. Set proxy=nearest to let it choose its proxy. It uses
# the cell's reward model only where no item is new.
Recommended: { _target_: cgope.experiments.calibration.recording.recommended }
