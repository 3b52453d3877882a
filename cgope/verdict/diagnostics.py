"""How far a log can speak for a target."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from ..data.batches import batches, in_batches
from ..data.candidates import take
from ..data.log import Log
from ..data.ragged import is_old, means
from ..inference import Estimate, effective_size
from ..proxies.kmeans import old_sets
from ..replay import Replay
from ..runtime.validation import Floats, Ints, Unavailable, read_only

WEIGHTS: dict[str, Callable[[Replay], Floats]] = {
    "plain": lambda target: target.weights,
    "intersection": lambda target: target.intersection_weights,
    "proxy": lambda target: target.proxy_weights,
}
DISTANCE_SAMPLE = 2_000
# A mean that must be 1 clearly is not when it is this many standard errors away, and this far.
CLEAR_ERRORS, CLEAR_GAP = 4, 0.05
CLEAR_P = 1e-4


class WeightSummary(NamedTuple):
    """The mean and the maximum are before clipping."""

    effective_sample_size: float
    mean_weight: float
    max_weight: float
    clipped_events: int


@dataclass(frozen=True)
class Diagnostics:
    """docs/evaluate.md describes them. What the input cannot give is None, or not in `weights`."""

    new_action_mass: float | None = None
    overlap: float | None = None
    empty_intersection_rate: float | None = None
    never_logged_mass: float | None = None
    never_shown_mass: float | None = None
    weights: dict[str, WeightSummary] = field(default_factory=dict)  # by the keys of `WEIGHTS`
    proxy_distance: float | None = None
    old_item_distance: float | None = None
    model_r2: float | None = None
    propensities_agree: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, value in vars(self).items():
            flat |= self._weight_figures() if name == "weights" else {name: value}
        return flat

    def _weight_figures(self) -> dict[str, Any]:
        return {
            f"{name}_{kind}": getattr(self.weights.get(kind), name, None)
            for kind in WEIGHTS
            for name in WeightSummary._fields
        }


class LogFacts(NamedTuple):
    """What is the same for every target."""

    ever_logged: np.ndarray  # per item: was it ever a candidate with positive probability?
    ever_shown: np.ndarray
    propensities_agree: bool | None


def describe_log(log: Log, n_items: int) -> LogFacts:
    mass, squares = np.zeros(n_items), np.empty(len(log))
    for events in batches(np.arange(len(log)), [log.candidates]):
        lists = take(log.candidates, events)
        np.add.at(mass, lists.items, lists.probabilities)
        squares[events] = means(lists, lists.probabilities)
    counts = np.bincount(log.items, minlength=n_items)
    return LogFacts(mass > 0, counts > 0, _propensities_agree(log, counts, mass, squares))


def diagnose(target: Replay, unclipped: Replay, facts: LogFacts, seed: int) -> Diagnostics:
    log = target.log

    def unseen(events: Ints) -> Floats:
        lists = take(target.candidates, events)
        flags = facts.ever_logged, facts.ever_shown
        return np.column_stack(
            [means(lists, read_only(1.0 - one.take(lists.items))) for one in flags]
        )

    never_logged, never_shown = in_batches(unseen, [target.candidates]).mean(axis=0)
    summaries = {}
    for kind, weights_of in WEIGHTS.items():
        with suppress(Unavailable):
            used, raw = weights_of(target), weights_of(unclipped)
            summaries[kind] = WeightSummary(
                effective_size(used), float(raw.mean()), float(raw.max()), int((raw > used).sum())
            )
    agree = facts.propensities_agree
    if agree and log.candidates.probabilities is None:
        # A bare list asserts that its items could be shown. Without that, the weights lose mass.
        if log.item_features is None:
            agree = _could_average_one(unclipped.intersection_weights + target.support.empty, log)
        else:
            agree = _could_average_one(unclipped.proxy_weights, log)
    to_proxy, to_any = _proxy_distances(target, seed) or (None, None)
    support = target.diagnostics
    return Diagnostics(
        new_action_mass=support["new_action_mass"],
        overlap=support["overlap"],
        empty_intersection_rate=support["empty_intersection_rate"],
        never_logged_mass=float(never_logged),
        never_shown_mass=float(never_shown),
        weights=summaries,
        proxy_distance=to_proxy,
        old_item_distance=to_any,
        model_r2=_held_out_r2(target),
        propensities_agree=agree,
    )


def _could_average_one(values: Floats, log: Log) -> bool:
    mean = replace(Estimate.mean_of(values), groups=log.groups)
    error = np.inf if mean.std_error is None else mean.std_error
    return bool(abs(mean.value - 1) <= max(CLEAR_ERRORS * error, CLEAR_GAP))


def _propensities_agree(log: Log, counts: Ints, expected: Floats, squares: Floats) -> bool | None:
    """Whether the shown items look like draws from the stated probabilities.

    Those give each item's `expected` count, and in `squares` each event's expected propensity.
    """
    if log.propensities is None:
        return None
    logged = log.candidates
    if logged.probabilities is None:
        # Rarely shown items leave this mean below 1 in most honest logs, so only an excess counts.
        inverses = 1 / (log.propensities * old_sets(logged)[0])
        return bool(inverses.mean() <= 1) or _could_average_one(inverses, log)

    if not _could_average_one(log.propensities / squares, log):
        return False
    tested = expected >= 10
    # Pearson's statistic is conservative here, as a count's variance is below its mean. A logger
    # that is seeded per user repeats its draws, which at worst multiplies the variance by this.
    repeats = 1.0 if log.groups is None else float(np.bincount(log.groups)[log.groups].mean())
    statistic = (np.square(counts - expected)[tested] / expected[tested]).sum() / repeats
    return not tested.any() or bool(chdtrc(tested.sum(), statistic) > CLEAR_P)


def _proxy_distances(target: Replay, seed: int) -> tuple[float, float] | None:
    """From new items, drawn as the target shows them: to the nearest old item, and to any."""
    log, new_mass = target.log, target.support.new_mass
    if log.item_features is None or not new_mass.any():
        return None
    rng, found = np.random.default_rng(seed), []
    drawn = rng.choice(len(log), DISTANCE_SAMPLE, p=new_mass / new_mass.sum())
    lists, drawn = [log.candidates, target.candidates], np.sort(drawn)
    # Stretch by stretch, since lists on disk are read in whole pages.
    stretches = np.searchsorted(drawn, [run[0] for run in batches(np.arange(len(log)), lists)])
    near = np.split(drawn, np.setdiff1d(stretches, [0, len(drawn)]))
    for events in (
        run for some in near for run in batches(some, lists, log.item_features.shape[1])
    ):
        old, new = take(log.candidates, events), take(target.candidates, events)
        # In a race of exponential times at these rates, each item wins with its own chance.
        rates = new.probabilities * ~is_old(old, new) / rng.exponential(size=len(new.items))
        order = np.lexsort([rates, new.repeat(np.arange(len(events)))])
        items = old.repeat(new.items[order[new.offsets[1:] - 1]])
        gaps = np.linalg.norm(log.item_features[old.items] - log.item_features[items], axis=1)
        explored = old.probabilities > 0
        least = np.minimum.reduceat(np.where(explored, gaps, np.inf), old.offsets[:-1])
        found.append(np.column_stack([least, old.sum(gaps * explored) / old.sum(explored)]))
    nearest, average = np.concatenate(found).mean(axis=0)
    return float(nearest), float(average)


def _held_out_r2(target: Replay) -> float | None:
    rewards = target.log.rewards
    try:
        errors = rewards - target.predictions
    except Unavailable:
        return None
    return float(1 - np.mean(errors**2) / rewards.var()) if np.ptp(rewards) else None


def assumption_free_bounds(
    target: Replay, reward_range: tuple[float, float], confidence: float
) -> tuple[float, float] | None:
    """Manski's bounds: the old items' part with its sampling error, and new items at a limit."""
    log, (low, high) = target.log, reward_range
    try:
        weights = target.weights
    except Unavailable:
        return None
    # A weight's mean is the mass on old items, so centring the rewards only removes noise.
    new_mass, centre = target.support.new_mass, log.rewards.mean()
    old_part = weights * (log.rewards - centre) + (1 - new_mass) * centre
    least, most = (
        replace(Estimate.mean_of(terms), groups=log.groups, confidence=confidence)
        for terms in (old_part + new_mass * low, old_part + new_mass * high)
    )
    if least.ci_low is None or most.ci_high is None:
        return None
    return float(np.clip(least.ci_low, low, high)), float(np.clip(most.ci_high, low, high))
