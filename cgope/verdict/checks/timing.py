"""Signs that time is confounded with what is compared."""

from collections.abc import Iterator

import numpy as np

from ...data.mixture import Loggers, concurrent_counts
from ...data.visits import N_PERIODS
from ...runtime.totals import sums_by
from ...runtime.validation import Floats, Ints
from .caution import Caution, percent
from .significance import N_BUCKETS, is_positive

ALL, FAVOURED, AVOIDED = range(3)
EARLY, LATE = 0, 1
NEWEST = N_PERIODS // np.array([2, 4, 8, 32])  # the stretches that are tested, in periods
MIN_EXPECTED = 10  # rewards in such a stretch
FALL, COLLAPSE = 0.8, 0.5  # of a rate


def tally_periods(buckets: Ints, periods: Ints, rewards: Floats, weights: Floats) -> Floats:
    """(buckets, periods, ALL to AVOIDED, 2): the weight of the events, and of those with a reward.

    `weights` are those with which a target's value counts the events.
    """
    cells, size = buckets * (N_PERIODS + 1) + periods + 1, N_BUCKETS * (N_PERIODS + 1)
    kinds = np.ones(len(weights)), weights * (weights >= 1), np.maximum(1 - weights, 0)
    sums = [sums_by(cells, kind * own, size) for kind in kinds for own in (1, rewards != 0)]
    return np.stack(sums, axis=1).reshape(N_BUCKETS, -1, 3, 2)[:, 1:]


def late_rewards(tally: Floats) -> Caution | None:
    """The newest requests earn less than any before: all by far, or some items more than others.

    A weekend has happened before, and a slow decline touches all items alike.
    """
    for length in NEWEST:
        ends = np.stack([tally[:, : N_PERIODS // 2].sum(1), tally[:, -length:].sum(1)], axis=1)
        for kind in _at_their_lowest(tally.sum(axis=0), ends.sum(axis=0), length):
            if _has_collapsed(ends) if kind == ALL else _has_fallen_more(ends, kind):
                return _about_late_rewards(kind, ends.sum(axis=0), tally[..., ALL, 0].sum())
    return None


def _rates(sums: Floats) -> Floats:
    return sums[..., 1] / np.maximum(sums[..., 0], 1e-300)


def _at_their_lowest(by_period: Floats, ends: Floats, length: int) -> Iterator[int]:
    """The kinds whose rate is well below that of each earlier stretch of this length."""
    windows = np.lib.stride_tricks.sliding_window_view(by_period[:-length], length, axis=0)
    earlier, rates = windows.sum(axis=-1), _rates(ends)
    for kind in ALL, FAVOURED, AVOIDED:
        sizes = earlier[:, kind, 0]
        lowest = _rates(earlier[sizes >= sizes.max() / 2, kind]).min()
        expected = rates[EARLY, kind] * ends[LATE, kind, 0]
        if expected >= MIN_EXPECTED and rates[LATE, kind] < FALL * lowest:
            yield kind


def _has_collapsed(ends: Floats) -> bool:
    early, late = _rates(ends.sum(axis=0))[:, ALL]
    is_clear = is_positive(lambda sums: _rates(sums)[..., ALL] @ [FALL, -1], ends)
    return is_clear and late < COLLAPSE * early


def _has_fallen_more(ends: Floats, kind: int) -> bool:
    """Than the opposite kind: both by a difference and by a factor."""
    other = FAVOURED + AVOIDED - kind

    def by_difference(sums: Floats) -> Floats:
        return (_rates(sums)[..., kind] - _rates(sums)[..., other]) @ [1, -1]

    def by_factor(sums: Floats) -> Floats:
        early, late = np.moveaxis(_rates(sums), -2, 0)
        return early[..., kind] * late[..., other] - late[..., kind] * early[..., other]

    return is_positive(by_difference, ends) and is_positive(by_factor, ends)


def _about_late_rewards(kind: int, ends: Floats, n_events: float) -> Caution:
    items = ["all items", "the items that the target favours", "the items that it avoids"][kind]
    early, late = _rates(ends)[:, kind]
    return Caution(
        "late_rewards",
        f"In the newest {percent(ends[LATE, ALL, 0] / n_events)} of the log, {items} earn a reward "
        f"only {percent(late / early)} as often as in its first half. If rewards arrive late, as "
        "purchases and returns do, these are incomplete, and slow items look worse than they are. "
        "Export only requests that are older than the longest delay, or count each request's "
        "rewards within one fixed time that has passed for all.",
    )


def tally_loggers(loggers: Loggers, periods: Ints) -> Floats:
    """(periods, loggers): their events."""
    width = len(loggers.names)
    cells = (periods + 1) * width + loggers.of_event
    return sums_by(cells, np.ones(len(cells)), (N_PERIODS + 1) * width).reshape(-1, width)[1:]


def ramped_split(by_period: Floats, loggers: Loggers) -> Caution | None:
    """For loggers that ran side by side. Mixing them by their shares at each time mends a ramp,
    as long as each ran throughout and has a list at the others' requests."""
    counts = concurrent_counts(by_period)[by_period.any(axis=1)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    if absent := [name for name, own in zip(loggers.names, counts.T, strict=True) if not own.all()]:
        finding = (
            f"In part of the log's time the logger {absent[0]} had no traffic, so the loggers did "
            "not run side by side, and a change over time would look like a lift. Export only the "
            "time in which all of them ran, or leave out --side-by-side."
        )
    elif len(set(loggers.pools)) > 1 and (shares.max(axis=0) > 2 * shares.min(axis=0)).any():
        finding = (
            "The loggers' shares of the traffic change over time, as in a ramped test, so a change "
            "over time would look like a lift. Replay each logger on all the requests, which "
            "allows for that, or export only a time in which the split was steady."
        )
    else:
        return None
    return Caution("ramped_split", finding)
