backend: loky
n_jobs: -1             # worker processes; -1 is one per core
checkpoint_dir: null   # by default .checkpoints, in output_dir if that is given, else in outputs/
