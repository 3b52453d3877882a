"""Off-policy evaluation of candidate generators in two-stage recommenders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .candidates import Candidates
    from .checks import InputError, Unavailable
    from .estimation import Estimates, estimate
    from .evaluation import evaluate
    from .inference import Estimate
    from .learning.job import learn
    from .learning.learner import PolicyLearner
    from .learning.result import Learned
    from .log import Log
    from .obp import from_obp
    from .proxies.classes import Classes
    from .proxies.kmeans import KMeans
    from .proxies.nearest import Nearest
    from .replay import Replay
    from .report.result import Evaluation
    from .rewards.crossfit import CrossFit
    from .rewards.given import Predictions
    from .rewards.pairwise import Pairwise

__all__ = [
    "Candidates",
    "Classes",
    "CrossFit",
    "Estimate",
    "Estimates",
    "Evaluation",
    "InputError",
    "KMeans",
    "Learned",
    "Log",
    "Nearest",
    "Pairwise",
    "PolicyLearner",
    "Predictions",
    "Replay",
    "Unavailable",
    "estimate",
    "evaluate",
    "from_obp",
    "learn",
]

# Names load on first use, so that a command's --help does not wait for numba and scikit-learn.
_MODULES = {
    "Candidates": "candidates",
    "Classes": "proxies.classes",
    "CrossFit": "rewards.crossfit",
    "Estimate": "inference",
    "Estimates": "estimation",
    "Evaluation": "report.result",
    "InputError": "checks",
    "KMeans": "proxies.kmeans",
    "Learned": "learning.result",
    "Log": "log",
    "Nearest": "proxies.nearest",
    "Pairwise": "rewards.pairwise",
    "PolicyLearner": "learning.learner",
    "Predictions": "rewards.given",
    "Replay": "replay",
    "Unavailable": "checks",
    "estimate": "estimation",
    "evaluate": "evaluation",
    "from_obp": "obp",
    "learn": "learning.job",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cgope' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
