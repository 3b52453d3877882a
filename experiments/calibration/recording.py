"""What the calibration study records of each log: the recommendation, its parts and its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from cgope import KMeans, Log, Nearest, Replay, Unavailable
from cgope.estimation import apply_estimators
from cgope.estimators import BUILT_IN
from cgope.proxies import Proxy
from cgope.rewards import RewardModel
from cgope.verdict.assess import Settings, assess
from cgope.verdict.compare import Recommendation
from cgope.verdict.diagnostics import assumption_free_bounds
from cgope.verdict.results import CONFIDENCE

VERDICTS = {"better": 1, "undecided": 0, "worse": -1}


@lru_cache(maxsize=1)
def _recommendation(target: Replay, own_model: bool = False) -> Recommendation:
    found = assess({"target": target}, Settings(own_model=own_model))["target"].recommended
    assert found is not None
    return found


def recommended(log: Log, target: Replay) -> float:
    """The value that `cgope evaluate` recommends, as an estimator for any sweep."""
    return _recommendation(target).value


def answer(log: Log, target: Replay, reward_range: Sequence[float]) -> dict[str, float]:
    """The interval and the verdict, the assumption-free width, and each reading."""
    best = _recommendation(target)
    bounds = assumption_free_bounds(target, (reward_range[0], reward_range[1]), CONFIDENCE)
    if bounds is None:
        raise Unavailable("an interval needs two events")
    record = {name: getattr(best, name) for name in ("low", "high", "lift_low", "lift_high")}
    record |= {"sampling": best.parts["value"].sampling, "model": best.parts["value"].model}
    record |= {"verdict": VERDICTS[best.verdict], "bounds_width": bounds[1] - bounds[0]}
    record |= {name: reading["value"] for name, reading in best.choice["readings"].items()}
    return {name: float(number) for name, number in record.items() if number is not None}


def with_predictions(log: Log, target: Replay) -> float:
    """The recommended value, given the cell's reward model as if it were the user's own."""
    return _recommendation(target, own_model=True).value


def rivals(
    log: Log, target: Replay, models: Mapping[str, RewardModel], clusters: Sequence[int]
) -> dict[str, float]:
    """Every built-in estimator under each of these models and K, and under the cell's own."""
    found = {}
    proxies: list[Proxy] = [Nearest(), *map(KMeans, clusters)]
    for model_name, model in {"default": target.reward_model, **models}.items():
        for proxy in proxies:
            estimates = apply_estimators(replace(target, reward_model=model, proxy=proxy), BUILT_IN)
            for name, one in estimates.items():
                label = [name, model_name] if name in ("DM", "DR", "IDR", "PDR") else [name]
                label += [f"K={proxy.k}"] if isinstance(proxy, KMeans) and name[0] == "P" else []
                found[" ".join(label)] = one.value
    return found
