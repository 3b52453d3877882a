"""The limits of the expected reward."""

import numpy as np

from ..data.log import Log
from ..rewards.default import is_binary
from ..runtime.validation import InputError, check_number


def checked_range(given: tuple[float, float] | None, log: Log) -> tuple[float, float] | None:
    """The limits of the expected reward; 0 and 1 for a binary one, unless they are given."""
    if given is None:
        return (0.0, 1.0) if is_binary(log.rewards) else None
    if np.shape(given) != (2,):
        raise InputError(f"--reward-range takes two numbers, not {given!r}")
    check_number("The low end of --reward-range", given[0])
    check_number("The high end of --reward-range", given[1], given[0])
    if not given[0] <= log.rewards.mean() <= given[1]:
        raise InputError(f"--reward-range must hold the mean logged reward, {log.rewards.mean():g}")
    return float(given[0]), float(given[1])


def value_limits(reward_range: tuple[float, float] | None, log: Log) -> tuple[float, float]:
    """Without a range, a value is at least taken to have the sign that every reward has."""
    low, high = log.rewards.min(), log.rewards.max()
    return reward_range or (0.0 if low >= 0 else -np.inf, 0.0 if high <= 0 else np.inf)
