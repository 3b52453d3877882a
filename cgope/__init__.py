"""Off-policy evaluation of candidate generators in two-stage recommenders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .commands.evaluate import evaluate
    from .commands.learn import learn
    from .data.candidates import Candidates
    from .data.log import Log
    from .estimation import Estimates, estimate
    from .inference import Estimate
    from .learning.learner import PolicyLearner
    from .obp import from_obp
    from .proxies.classes import Classes
    from .proxies.kmeans import KMeans
    from .proxies.nearest import Nearest
    from .replay import Replay
    from .report.learned import Learned
    from .report.result import Evaluation
    from .rewards.crossfit import CrossFit
    from .rewards.given import Predictions
    from .rewards.pairwise import Pairwise
    from .runtime.validation import InputError, Unavailable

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
    "Candidates": "data.candidates",
    "Classes": "proxies.classes",
    "CrossFit": "rewards.crossfit",
    "Estimate": "inference",
    "Estimates": "estimation",
    "Evaluation": "report.result",
    "InputError": "runtime.validation",
    "KMeans": "proxies.kmeans",
    "Learned": "report.learned",
    "Log": "data.log",
    "Nearest": "proxies.nearest",
    "Pairwise": "rewards.pairwise",
    "PolicyLearner": "learning.learner",
    "Predictions": "rewards.given",
    "Replay": "replay",
    "Unavailable": "runtime.validation",
    "estimate": "estimation",
    "evaluate": "commands.evaluate",
    "from_obp": "obp",
    "learn": "commands.learn",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'cgope' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
