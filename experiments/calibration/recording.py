"""What the calibration study records of each log: the recommendation, its parts and its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from cgope import Estimate, KMeans, Log, Nearest, Replay, Unavailable
from cgope.estimation import apply_estimators
from cgope.estimators import BUILT_IN
from cgope.proxies import Proxy
from cgope.report.result import CONFIDENCE
from cgope.rewards import RewardModel
from cgope.verdict import warnings
from cgope.verdict.compare import Appraisal, appraise, compare, observed
from cgope.verdict.diagnostics import assumption_free_bounds
from cgope.verdict.interval import allowances
from cgope.verdict.reward_range import checked_range, value_limits

VERDICTS = {"better": 1, "undecided": 0, "worse": -1}


@lru_cache(maxsize=1)
def _appraisal(target: Replay) -> Appraisal:
    return appraise(target, target.log.item_features, CONFIDENCE, _limits(target.log))


def _limits(log: Log) -> tuple[float, float]:
    return value_limits(checked_range(None, log), log)


def recommended(log: Log, target: Replay) -> Estimate:
    """The value that `cgope evaluate` recommends, as an estimator for any sweep."""
    return _appraisal(target).uncertain.estimate


def answer(log: Log, target: Replay, reward_range: Sequence[float]) -> dict[str, float]:
    """The interval and the verdict, the assumption-free width, and each step towards the blend."""
    found = _appraisal(target)
    raised = [*warnings.about_log(log, {}), *warnings.about_weights(found.effective_events)]
    blocked = any(one.code in warnings.BLOCKING for one in raised)
    comparison = compare(("", ""), found, observed(log, CONFIDENCE), False, blocked)
    value, lift = found.uncertain.interval(), comparison.lift
    bounds = assumption_free_bounds(target, (reward_range[0], reward_range[1]), CONFIDENCE)
    ends = {"low": value.low, "high": value.high, "lift_low": lift.low, "lift_high": lift.high}
    if bounds is None:
        raise Unavailable("an interval needs two events")
    record = ends | {"sampling": value.sampling, "model": value.model}
    record |= {"verdict": VERDICTS[comparison.verdict], "bounds_width": bounds[1] - bounds[0]}
    if (blend := found.blend) is not None:
        record["clusters"] = found.choice["clusters"] or 0
        for name, reading in blend.readings.items():
            record |= {name: reading.value, f"{name}_uncorrected": reading.uncorrected}
        for cause, sides in allowances(blend, log.rewards.mean(), minimize=False).items():
            record |= {f"below_{cause}": sides[0], f"above_{cause}": sides[1]}
    return {name: float(number) for name, number in record.items() if number is not None}


def with_predictions(log: Log, target: Replay) -> float:
    """The recommended value, given the cell's reward model as if it were the user's own."""
    return appraise(
        target, log.item_features, CONFIDENCE, _limits(log), own_model=True
    ).uncertain.estimate.value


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
                label = [name, *[model_name] * (name in ("DM", "DR", "IDR", "PDR"))]
                label += [f"K={proxy.k}"] if isinstance(proxy, KMeans) and name[0] == "P" else []
                found[" ".join(label)] = one.value
    return found
