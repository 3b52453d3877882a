"""The claims of the POTEC slides, and what is reported of the paper's experiments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from cgope.runtime.validation import Floats

from ..analysis.metrics import ratio
from ..analysis.series import Outcome, Series
from .comparisons import Checks, Quantity, both, draws, everywhere, trend, versus
from .verdicts import Check, Claim, Untestable

BASELINES = ("Regression", "IPS-PG", "DR-PG")
claim = partial(Claim, depends_on_model=False)
RESULTS, GRADIENT = "POTEC slides, results", "POTEC slides, gradient estimator"
PAIRWISE, ACCOUNTS = "POTEC slides, second stage", "POTEC, second-hand accounts of the paper"
FIRST_STAGE = "POTEC slides, first stage"

over_greedy = versus("value", "POTEC", "Two-step greedy")
over_logger = Quantity("value of POTEC / the logger", lambda o: draws(o, "value", "POTEC"))
over_baselines = [versus("value", "POTEC", name) for name in BASELINES]
beats_all = everywhere(over_logger, *over_baselines, above=1)


def variance(name: str, when: str) -> Quantity:
    def of(outcome: Outcome) -> Floats:
        if (column := f"variance.{name} {when}") not in outcome.measures:
            raise Untestable("the table has no gradient variances")
        return outcome.mean(outcome.measures[column])

    return Quantity(f"gradient variance of {name} at the {when} of training", of)


def variance_ratio(when: str) -> Quantity:
    top, bottom = variance("POTEC", when), variance("IPS-PG", when)
    name = f"gradient variance of POTEC / IPS-PG at the {when} of training"
    return Quantity(name, lambda o: ratio(top.of(o), bottom.of(o)))


def within(low: float, high: float, checks: Checks) -> Checks:
    """The checks on the cells whose x is in this range."""

    def some(curves: Sequence[Series]) -> Iterator[Check]:
        kept = [[o for o in one.outcomes if low <= o.facts[one.x] <= high] for one in curves]
        return checks([replace(s, outcomes=k) for s, k in zip(curves, kept, strict=True) if k])

    return some


CLAIMS = [
    claim(
        "POTEC beats the logger and all three baselines at every size of log",
        RESULTS,
        "potec_events",
        "events",
        beats_all,
    ),
    claim(
        "POTEC's value grows with the log",
        RESULTS,
        "potec_events",
        "events",
        trend(over_logger, rising=True),
    ),
    claim(
        "Training the first stage adds value",
        FIRST_STAGE,
        "potec_events",
        "events",
        everywhere(versus("value", "POTEC", "POTEC untrained"), above=1),
    ),
    claim(
        "POTEC beats the logger and all three baselines on users that are not in the log",
        RESULTS,
        "potec_fresh",
        "events",
        beats_all,
    ),
    claim(
        "The first stage beats showing the best item by POTEC's own two-step model",
        FIRST_STAGE,
        "potec_events",
        "events",
        everywhere(over_greedy, above=1),
    ),
    claim(
        "The first stage beats that greedy policy where the model cannot fit the clusters' effects",
        FIRST_STAGE,
        "potec_first_stage",
        "centres",
        within(1, 10, everywhere(over_greedy, above=1)),
    ),
    claim(
        "At 2,000 actions and more, POTEC beats the logger and all three baselines",
        RESULTS,
        "potec_actions",
        "actions",
        within(2000, float("inf"), beats_all),
    ),
    claim(
        "POTEC's lead over IPS-PG and DR-PG grows with the number of actions",
        RESULTS,
        "potec_actions",
        "actions",
        trend(*over_baselines[1:], rising=True),
    ),
    claim(
        "POTEC beats the logger and all three baselines whatever the number of clusters",
        ACCOUNTS,
        "potec_clusters",
        "clusters",
        beats_all,
    ),
    claim(
        "The variance of POTEC's gradient is below IPS-PG's",
        GRADIENT,
        "potec_clusters",
        "clusters",
        both(*(everywhere(variance_ratio(when), below=1) for when in ("start", "end"))),
    ),
    claim(
        "The variance of POTEC's gradient falls with fewer clusters",
        GRADIENT,
        "potec_clusters",
        "clusters",
        trend(variance("POTEC", "start"), variance("POTEC", "end"), rising=True),
    ),
    claim(
        "With up to half of the items in a random cluster, POTEC still beats them all",
        ACCOUNTS,
        "potec_noise",
        "noise",
        within(0, 0.5, beats_all),
    ),
    claim(
        "Regression on pairs alone gives a better policy than pointwise regression",
        PAIRWISE,
        "potec_pairwise",
        "events",
        everywhere(versus("value", "POTEC pairs only", "POTEC pointwise"), above=1),
    ),
    claim(
        "Correcting the pointwise regression by pairs gives a better policy",
        PAIRWISE,
        "potec_pairwise",
        "events",
        everywhere(versus("value", "POTEC", "POTEC pointwise"), above=1),
    ),
    claim(
        "POTEC beats the logger and all three baselines on real data",
        RESULTS,
        "potec_matrix",
        "events",
        beats_all,
    ),
    claim(
        "POTEC beats the logger and all three baselines on multi-label data",
        RESULTS,
        "potec_tags",
        "events",
        beats_all,
    ),
]
