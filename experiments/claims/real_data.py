"""The statements of Section 6.2 of the RecSys paper, and the one that opens it, in our words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cgope.rewards.pairwise import NO_PAIRS

from ..analysis.choices import correct_by_pair, correct_overall
from ..analysis.metrics import mean_draws, ratio
from ..analysis.series import Series, describe
from .comparisons import Checks, Quantity, at_start, between, both, error, everywhere, trend, versus
from .verdicts import Check, Claim, Untestable

OLD = Quantity("absolute bias of PIPS on old items", lambda o: o.part_bias("old"))
NEW = Quantity("absolute bias of PIPS on new items", lambda o: o.part_bias("new"))
DOUBLY_ROBUST = versus("mse", "PDR", "DR"), versus("mse", "PDR", "IDR")


def _table(number: int, block: str, text: str, checks: Checks) -> Claim:
    source = f"Wang et al. 2025, Section 6.2.2, Table {number}"
    return Claim(
        text, source, f"table{number}", block, checks, depends_on_model=False, void_if=NO_PAIRS
    )


def _least_at_20(quantity: Quantity) -> Checks:
    return both(between(quantity, 20, 5, below=1), between(quantity, 20, 40, below=1))


def _pairwise(metric: str, **limits: Any) -> Checks:
    return between(error(metric, "PDR"), "pairwise", "logistic", **limits)


def _metrics_reverse_a_pair(curves: Sequence[Series]) -> Iterator[Check]:
    pairs = [correct for series in curves for *_, correct in correct_by_pair(series)]
    for name in curves[0].outcomes[0].measures if pairs else ():
        shares = [mean_draws(correct[name].to_numpy()) for correct in pairs]
        worst = np.min(shares, axis=0)
        yield Check(f"share of logs where {name} is right", "its worst pair", worst, below=0.5)


def _pdr_chooses_better(curves: Sequence[Series]) -> Iterator[Check]:
    for series in curves:
        if (correct := correct_overall(series)) is None:
            continue
        if "PDR" not in correct:
            raise Untestable("the table has no PDR")
        for name in series.outcomes[0].measures:
            gain = mean_draws((correct["PDR"] - correct[name]).to_numpy())
            quantity = f"share of pairs ordered rightly, PDR less {name}"
            yield Check(quantity, describe(series.fixed), gain, above=0)


CLAIMS = [
    _table(1, "all", "PDR has a lower MSE than DR", everywhere(DOUBLY_ROBUST[0], below=1)),
    _table(1, "all", "PDR has a lower MSE than IDR", everywhere(DOUBLY_ROBUST[1], below=1)),
    _table(
        2,
        "classes",
        "Fewer classes lower PDR's variance",
        trend(error("variance", "PDR"), rising=True),
    ),
    _table(
        2,
        "classes",
        "PDR's bias is least at a moderate K (20, against 5 and 40)",
        _least_at_20(error("bias", "PDR")),
    ),
    _table(
        3,
        "classes",
        "PIPS's bias on old items grows with coarser classes (K = 5 against 20; at 40 it is 0 by "
        "construction)",
        between(OLD, 5, 20, above=1),
    ),
    _table(
        3,
        "classes",
        "PIPS's bias on new items exceeds that on old items",
        everywhere(
            Quantity(
                "absolute bias of PIPS, old / new items", lambda o: ratio(OLD.of(o), NEW.of(o))
            ),
            below=1,
        ),
    ),
    _table(
        3,
        "classes",
        "PIPS's bias on new items is least at a moderate K (20, against 5 and 40)",
        _least_at_20(NEW),
    ),
    _table(
        4,
        "kept",
        "PDR has a lower MSE than DR and IDR at every overlap",
        everywhere(*DOUBLY_ROBUST, below=1),
    ),
    _table(
        4,
        "kept",
        "DR has the highest MSE at every overlap",
        everywhere(DOUBLY_ROBUST[0], versus("mse", "IDR", "DR"), below=1),
    ),
    _table(
        4,
        "kept",
        "PDR's advantage over IDR is greater at 30% overlap than at 90%",
        both(at_start(DOUBLY_ROBUST[1], below=1), between(DOUBLY_ROBUST[1], 0.3, 0.9, below=1)),
    ),
    _table(
        5,
        "models",
        "The pairwise model lowers PDR's MSE and bias",
        both(_pairwise("mse", below=1), _pairwise("bias", below=1)),
    ),
    _table(
        5,
        "models",
        "PDR's variance is about the same under both models (within a quarter)",
        _pairwise("variance", above=0.8, below=1.25),
    ),
    Claim(
        "Retrieval metrics can mislead (each puts some pair of generators in the wrong order on "
        "most logs)",
        "Wang et al. 2025, Section 1",
        "generators",
        "targets",
        _metrics_reverse_a_pair,
        depends_on_model=False,
    ),
    Claim(
        "Off-policy evaluation is the better guide (PDR orders more pairs rightly than each "
        "retrieval metric, under every logger)",
        "Wang et al. 2025, Section 1",
        "generators",
        "targets",
        _pdr_chooses_better,
        depends_on_model=False,
    ),
]
