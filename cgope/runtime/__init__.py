"""Argument checks, compilation, threads, Dask and files on disk: nothing statistical."""
