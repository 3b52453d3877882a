"""The checks of a log by itself, which run on its uniform sample."""

from typing import NamedTuple

import numpy as np

from ..data.log import Log, replacing, with_rewards
from . import leaks, pooling, positions, randomisation
from .checks.caution import Caution
from .parts import MAIN, Part
from .positions import PositionWeights
from .settings import Origin, Settings
from .support import Showings, in_practice, showings_of


class LogChecks(NamedTuple):
    drawn: Log  # as the tests of randomness need it: with each event's own logger
    propensities_agree: bool | None
    loggers_agree: list[bool | None]  # where there are several
    period_columns: list[int]  # of the context, as are the next
    leaked_columns: dict[str, set[int]]  # by reward, as are the next
    warnings: dict[str, list[Caution]]
    of_segments: dict[str, list[Caution]]  # by column


def check_log(
    sample: Part,
    log: Log,
    n_items: int,
    showings: Showings | None,
    weights: PositionWeights | None,
    about_weights: list[Caution],
    settings: Settings,
    origin: Origin,
) -> LogChecks:
    """`log` is the sample's, as shares of exposure under position weights. `showings` are that
    log's, if they are known."""
    given, tested, loggers_agree, of_period = sample.log, log, [], []
    if given.loggers is not None:
        of_period, tested = pooling.columns_of_the_period(given), pooling.as_drawn(given)
        loggers_agree, showings = pooling.agreements(given, tested, n_items), None
    showings, departures = showings or showings_of(tested, n_items), None
    if tested.propensities is not None and tested.candidates.probabilities is not None:
        departures = randomisation.of_items(tested)
    agree = randomisation.propensities_agree(tested, showings.expected, departures)
    if given.loggers is not None:
        agree = tested.propensities is not None and False not in loggers_agree

    def leaked(own: Log) -> set[int]:
        """Wrong propensities would fail every test of randomisation, whatever its subject."""
        after = leaks.columns_after_the_draw(own, n_items, departures) if agree else set()
        return leaks.telling_columns(own) | after

    raised, of_segments = {}, {}
    for reward, values in sample.rewards.items():
        own = about_weights
        if weights and reward != MAIN:
            own = positions.contradictions(with_rewards(given, values), np.array(weights.values))
        raised[reward] = [
            *own,
            *pooling.about_columns(of_period, origin.context_names),
        ]
    for column in settings.by:
        by_logger = given.loggers and pooling.columns_of_the_period(
            in_segments(sample, given, column)
        )
        after = leaked(in_segments(sample, tested, column))
        of_segments[column] = [*leaks.about_segments(column, bool(after), bool(by_logger))]
    return LogChecks(
        drawn=in_practice(tested, showings.any_negligible),
        propensities_agree=agree,
        loggers_agree=loggers_agree,
        period_columns=of_period,
        leaked_columns={k: leaked(with_rewards(tested, v)) for k, v in sample.rewards.items()},
        warnings=raised,
        of_segments=of_segments,
    )


def in_segments(sample: Part, log: Log, column: str) -> Log:
    """With a flag for each segment as its context, for the tests that a context must pass."""
    codes = sample.labels[column]
    return replacing(log, contexts=1.0 * (codes[:, None] == np.unique(codes)))
