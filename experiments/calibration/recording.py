"""What the calibration study records of each log: the recommendation, its parts and its rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from cgope import Candidates, Estimate, InputError, KMeans, Log, Nearest, Replay, Unavailable
from cgope.data.log import with_candidates
from cgope.estimation import apply_estimators
from cgope.estimators import BUILT_IN, ips
from cgope.proxies import Proxy
from cgope.rewards import RewardModel
from cgope.verdict.assess import assess
from cgope.verdict.bounds import assumption_free_bounds, bound_terms
from cgope.verdict.checks.caution import SUSPICIONS
from cgope.verdict.positions import ESTIMATE
from cgope.verdict.results import TargetResult
from cgope.verdict.settings import Settings
from cgope.verdict.support import in_practice, showings_of, supported_by

from ..environments.slates import attention

VERDICTS = {"better": 1, "undecided": 0, "worse": -1}


@lru_cache(maxsize=1)
def _assessed(target: Replay, own_model: bool = False) -> TargetResult:
    """The verdict does not depend on which estimators are run beside it."""
    return assess({"target": target}, Settings({"IPS": ips}, own_model=own_model))["target"]


def recommended(log: Log, target: Replay) -> Estimate:
    """The value that `cgope evaluate` recommends, as an estimator for any sweep."""
    found = _assessed(target).blend
    assert found is not None
    return found


def answer(log: Log, target: Replay, reward_range: Sequence[float]) -> dict[str, float]:
    """The interval and the verdict, with the width of the bounds for rewards in this range."""
    showings = showings_of(
        log, log.candidates, max(log.candidates.n_items, target.candidates.n_items)
    )
    support = supported_by(replace(target, log=in_practice(log, showings.any_negligible)))
    limits = reward_range[0], reward_range[1]
    terms = bound_terms(log, support, limits, log.rewards.mean())
    means = [replace(Estimate.mean_of(one), groups=log.groups) for one in terms]
    if (bounds := assumption_free_bounds(means, limits, support.reach.mean())) is None:
        raise Unavailable("an interval needs two events")
    return _record(_assessed(target)) | {"bounds_width": bounds[1] - bounds[0]}


def without_scores(log: Log, target: Replay) -> dict[str, float]:
    """The interval and the verdict from both systems' probabilities alone."""
    return _record(_assessed(_unscored(target)))


def recommended_without_scores(log: Log, target: Replay) -> Estimate:
    """`recommended` on what the other estimators use: probabilities, and no scores."""
    return recommended(log, _unscored(target))


def _unscored(target: Replay) -> Replay:
    old, new = (
        Candidates(one.offsets, one.items, one.probabilities, index=one.index)
        for one in (target.log.candidates, target.candidates)
    )
    return replace(target, log=with_candidates(target.log, old), candidates=new)


def with_predictions(log: Log, target: Replay) -> float:
    """The recommended value, given the cell's reward model as if it were the user's own."""
    return _record(_assessed(target, own_model=True))["value"]


def without_position_weights(log: Log, target: Replay) -> dict[str, float]:
    """The interval and the verdict on slates, with each slot treated by itself."""
    return _record(_assessed(target))


def with_position_weights(log: Log, target: Replay, decay: float | None = None) -> dict[str, float]:
    """The same with the weights k ** -decay, or else with estimated ones."""
    slots = 1 if log.slates is None else len(log.slates.positions)
    if slots == 1:
        return _record(_assessed(target))
    weights = ESTIMATE if decay is None else attention(slots, decay).tolist()
    try:
        found = assess({"target": target}, Settings({"IPS": ips}, position_weights=weights))
    except InputError:
        if decay is not None:
            raise
        raise Unavailable("the log is not random enough to estimate position weights") from None
    return _record(found["target"])


def after_the_plan(log: Log, target: Replay) -> dict[str, float]:
    """The verdict against the old logger, and what the plan behind this log advised."""
    found = assess({"target": target}, Settings({"IPS": ips}, baseline="old"))
    free = {"assumption_free": found.comparisons[0].assumption_free}
    return _record(found["target"]) | {k: float(v) for k, v in (vars(log)["plan"] | free).items()}


def _record(result: TargetResult) -> dict[str, float]:
    best = result.recommended
    assert best is not None
    names, parts = ("value", "low", "high", "lift", "lift_low", "lift_high"), best.parts["value"]
    record = {name: getattr(best, name) for name in names} | {
        "sampling": parts.sampling,
        "model": parts.model,
        "below_extrapolation": parts.extrapolation_below,
        "above_extrapolation": parts.extrapolation_above,
        "verdict": VERDICTS[best.verdict],
        "false_alarm": any(one.code in SUSPICIONS for one in result.warnings),
    }
    record |= {name: reading["value"] for name, reading in best.choice["readings"].items()}
    return {name: float(number) for name, number in record.items() if number is not None}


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
