"""Argument checks, compilation, threads and safe writing: nothing statistical."""
