"""Off-policy evaluation of candidate generators in two-stage recommenders."""

import lazy_loader

# The names of __init__.pyi load on first use, so that --help waits for no heavy library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
