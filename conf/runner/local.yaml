backend: loky          # or dask
n_jobs: -1             # worker processes on this machine; -1 is one per core
address: null          # of a Dask scheduler; without it, dask starts a cluster on this machine
checkpoint_dir: null   # by default .checkpoints, in output_dir if that is given, else in outputs/
