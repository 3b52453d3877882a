"""How far a log can speak for a target."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from .batches import in_batches
from .checks import Floats, Ints, Unavailable
from .inference import Estimate, effective_size
from .log import Log
from .proxies.kmeans import old_sets
from .replay import Replay
from .weights import is_old

WEIGHTS = {"plain": "weights", "intersection": "intersection_weights", "proxy": "proxy_weights"}
DISTANCE_SAMPLE = 2_000
# A mean that must be 1 clearly is not when it is this many standard errors away, and this far.
CLEAR_ERRORS, CLEAR_GAP = 4, 0.05
CLEAR_P = 1e-4

Diagnostics = dict[str, float | bool | None]


class LogFacts(NamedTuple):
    """What is the same for every target."""

    ever_logged: np.ndarray  # per item: was it ever a candidate with positive probability?
    ever_shown: np.ndarray
    propensities_agree: bool | None


def describe_log(log: Log, n_items: int) -> LogFacts:
    lists = log.candidates
    explored = lists.items if lists.probabilities is None else lists.items[lists.probabilities > 0]
    counts = np.bincount(log.items, minlength=n_items)
    return LogFacts(
        np.bincount(explored, minlength=n_items) > 0, counts > 0, _propensities_agree(log, counts)
    )


def diagnose(
    target: Replay, unclipped: Replay, facts: LogFacts, has_features: bool, seed: int
) -> Diagnostics:
    log, found = target.log, Diagnostics(target.diagnostics)

    def unseen(events: Ints) -> Floats:
        lists = target.candidates.take(events)
        flags = facts.ever_logged, facts.ever_shown
        return np.column_stack(
            [lists.sum(lists.probabilities * ~one[lists.items]) for one in flags]
        )

    masses = in_batches(unseen, [target.candidates]).mean(axis=0)
    found |= {"never_logged_mass": float(masses[0]), "never_shown_mass": float(masses[1])}
    agree = facts.propensities_agree
    for kind, attribute in WEIGHTS.items():
        names = [
            f"{name}_{kind}"
            for name in ("effective_sample_size", "mean_weight", "max_weight", "clipped_events")
        ]
        try:
            used, raw = getattr(target, attribute), getattr(unclipped, attribute)
        except Unavailable:
            found |= dict.fromkeys(names)
            continue
        found |= dict(
            zip(
                names,
                (
                    effective_size(used),
                    float(raw.mean()),
                    float(raw.max()),
                    int((raw > used).sum()),
                ),
                strict=True,
            )
        )
    if agree and log.candidates.probabilities is None:
        # A bare list asserts that its items could be shown. Without that, the weights lose mass.
        full = (
            unclipped.proxy_weights
            if has_features
            else unclipped.intersection_weights + target.support.empty
        )
        agree = _could_average_one(full, log)
    distances = _proxy_distances(target, seed) if has_features else None
    found |= dict(
        zip(("proxy_distance", "old_item_distance"), distances or (None, None), strict=True)
    )
    return found | {"model_r2": _held_out_r2(target), "propensities_agree": agree}


def _could_average_one(values: Floats, log: Log) -> bool:
    mean = replace(Estimate.mean_of(values), groups=log.groups)
    error = np.inf if mean.std_error is None else mean.std_error
    return bool(abs(mean.value - 1) <= max(CLEAR_ERRORS * error, CLEAR_GAP))


def _propensities_agree(log: Log, counts: Ints) -> bool | None:
    """Whether the shown items look like draws from the stated probabilities."""
    if log.propensities is None:
        return None
    logged = log.candidates
    if logged.probabilities is None:
        # Rarely shown items leave this mean below 1 in most honest logs, so only an excess counts.
        inverses = 1 / (log.propensities * old_sets(logged)[0])
        return bool(inverses.mean() <= 1) or _could_average_one(inverses, log)

    def expected_propensity(events: Ints) -> Floats:
        lists = logged.take(events)
        return lists.sum(lists.probabilities**2)

    if not _could_average_one(log.propensities / in_batches(expected_propensity, [logged]), log):
        return False
    uses = np.bincount(
        np.arange(len(log)) if logged.index is None else logged.index,
        minlength=len(logged.offsets) - 1,
    )
    mass = np.repeat(uses, np.diff(logged.offsets)) * logged.probabilities
    expected = np.bincount(logged.items, mass, minlength=len(counts))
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
    for event, count in zip(*np.unique(drawn, return_counts=True), strict=True):
        old, new = log.candidates.take(np.array([event])), target.candidates.take(np.array([event]))
        chances = new.probabilities * ~is_old(old, new)
        proxies = log.item_features[old.items[old.probabilities > 0]]
        for item in rng.choice(new.items, count, p=chances / chances.sum()):
            gaps = np.linalg.norm(proxies - log.item_features[item], axis=1)
            found.append((gaps.min(), gaps.mean()))
    nearest, average = np.mean(found, axis=0)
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
