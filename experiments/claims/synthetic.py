"""The empirical statements of Section 6.1 of the RecSys paper, in our words.

Where the paper gives no number, the claim's text states our reading.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from cgope.runtime.validation import Floats

from ..analysis.metrics import ratio
from ..analysis.series import Outcome, Series, describe
from .comparisons import (
    Checks,
    Quantity,
    at_start,
    both,
    draws,
    error,
    everywhere,
    measured,
    only,
    trend,
    versus,
)
from .verdicts import Check, Claim

SCALE = "reward_model.scale"
WEIGHTED, MODELLED = ("IPS", "IIPS", "PIPS"), ("DR", "IDR", "PDR")
OF_DR, OF_IDR = "the bias that new items give DR", "the bias that new items give IDR"
OF_SCALING = "the bias that scaling gives DR"
unscaled, scaled = partial(only, SCALE, 1.0), partial(only, SCALE, 0.7)


def _spread(outcome: Outcome, estimators: Sequence[str]) -> Floats:
    return np.ptp([draws(outcome, "variance", name) for name in estimators], axis=0)


def _bias_share(estimator: str) -> Quantity:
    return Quantity(
        f"squared bias / MSE of {estimator}",
        lambda o: ratio(draws(o, "bias", estimator) ** 2, draws(o, "mse", estimator)),
    )


def _bias_gain_less_variance_gain(rival: str) -> Quantity:
    def of(o: Outcome) -> Floats:
        bias = draws(o, "bias", rival) ** 2 - draws(o, "bias", "PDR") ** 2
        variance = draws(o, "variance", rival) - draws(o, "variance", "PDR")
        return ratio(bias - np.maximum(variance, 0), draws(o, "mse", rival))

    return Quantity(f"PDR's saving in squared bias less any in variance, over MSE of {rival}", of)


def _growing_advantage(*ratios: Quantity) -> Checks:
    """The ratios are below 1 at the lowest overlap, and rise from there."""
    return both(at_start(*ratios, below=1), trend(*ratios, rising=True))


def _gap(o: Outcome, rival: str) -> Floats:
    return np.abs(np.log(ratio(draws(o, "mse", "PDR"), draws(o, "mse", rival))))


def _under_scaling(name: str, of: Callable[[Outcome, Outcome], Floats], **limits: Any) -> Checks:
    """A quantity of two cells that differ in scale alone, 0.7 and then 1, within the limits."""

    def checks(curves: Sequence[Series]) -> Iterator[Check]:
        for bent in curves:
            for plain in curves:
                if bent.fixed.get(SCALE) == 0.7 and plain.fixed == bent.fixed | {SCALE: 1.0}:
                    rest = {key: value for key, value in bent.fixed.items() if key != SCALE}
                    for pair in zip(bent.outcomes, plain.outcomes, strict=True):
                        where = describe({bent.x: pair[0].facts[bent.x], **rest})
                        yield Check(name, where, of(*pair), **limits)

    return checks


def _harm(estimator: str, bent: Outcome, plain: Outcome) -> Floats:
    return draws(bent, "mse", estimator) - draws(plain, "mse", estimator)


def _harm_against_dr(estimator: str) -> Checks:
    return _under_scaling(
        f"MSE that scaling adds, {estimator} / DR",
        lambda *pair: ratio(_harm(estimator, *pair), _harm("DR", *pair)),
        below=1,
    )


def _figure(number: int, block: str) -> Callable[..., Claim]:
    def claim(
        text: str, checks: Checks, section: str = "6.1.2", model: bool = True, effect: str = ""
    ) -> Claim:
        source = f"Wang et al. 2025, Section {section}, Figure {number}"
        return Claim(text, source, f"figure{number}", block, checks, model, effect=effect)

    return claim


size, overlap, classes = _figure(1, "size"), _figure(2, "overlap"), _figure(3, "classes")
comparable = everywhere(
    versus("mse", "PDR", "DR"),
    versus("mse", "PDR", "IDR"),
    versus("mse", "IDR", "DR"),
    above=0.5,
    below=2,
)

CLAIMS = [
    size(
        "The candidate sets overlap by about 30.6% at eta0 = 0.5, eta1 = 0.2 (within one point). "
        "The environment was designed to match this, so it is no independent test",
        everywhere(measured("overlap"), above=0.296, below=0.316),
        model=False,
    ),
    size(
        "PIPS has a lower MSE than IPS",
        everywhere(versus("mse", "PIPS", "IPS"), below=1),
        model=False,
    ),
    size(
        "PIPS has a lower MSE than IIPS",
        everywhere(versus("mse", "PIPS", "IIPS"), below=1),
        model=False,
    ),
    size(
        "PIPS has a lower variance than IIPS",
        everywhere(versus("variance", "PIPS", "IIPS"), below=1),
        model=False,
    ),
    size(
        "PIPS is less biased than IIPS",
        everywhere(versus("bias", "PIPS", "IIPS"), below=1),
        model=False,
    ),
    size(
        "IPS has a lower variance than PIPS, and pays for it in bias",
        both(
            everywhere(versus("variance", "IPS", "PIPS"), below=1),
            everywhere(versus("bias", "IPS", "PIPS"), above=1),
        ),
        model=False,
    ),
    size(
        "IIPS has a lower MSE than IPS",
        everywhere(versus("mse", "IIPS", "IPS"), below=1),
        section="3",
        model=False,
    ),
    size(
        "IDR has a lower variance than IIPS",
        everywhere(versus("variance", "IDR", "IIPS"), below=1),
        section="3",
    ),
    size(
        "DR, IDR and PDR have comparable MSE (within a factor of 2)",
        comparable,
    ),
    size(
        "A reward model lowers the bias of all three weightings",
        everywhere(*map(partial(versus, "bias"), MODELLED, WEIGHTED), below=1),
    ),
    size(
        "With a reward model the variances keep their order: DR below PDR below IDR",
        everywhere(versus("variance", "DR", "PDR"), versus("variance", "PDR", "IDR"), below=1),
    ),
    size(
        "With a reward model the variances lie much closer together (under half the range)",
        everywhere(
            Quantity(
                "range of the variances with a model / without",
                lambda o: ratio(_spread(o, MODELLED), _spread(o, WEIGHTED)),
            ),
            below=0.5,
        ),
    ),
    size(
        "Squared bias is most of the MSE of DR, IDR and PDR",
        everywhere(*map(_bias_share, MODELLED), above=0.5),
    ),
    overlap(
        "DR grows more biased as the overlap falls",
        unscaled(trend(error("bias", "DR"), rising=False)),
        effect=OF_DR,
    ),
    overlap(
        "IDR grows more biased as the overlap falls",
        unscaled(trend(error("bias", "IDR"), rising=False)),
        effect=OF_IDR,
    ),
    overlap(
        "PDR has a lower MSE than DR at every overlap",
        unscaled(everywhere(versus("mse", "PDR", "DR"), below=1)),
        effect=OF_DR,
    ),
    overlap(
        "PDR has a lower MSE than IDR at every overlap",
        unscaled(everywhere(versus("mse", "PDR", "IDR"), below=1)),
        effect=OF_IDR,
    ),
    overlap(
        "PDR's advantage in MSE over DR grows as the overlap falls",
        unscaled(_growing_advantage(versus("mse", "PDR", "DR"))),
        effect=OF_DR,
    ),
    overlap(
        "PDR's advantage in MSE over IDR grows as the overlap falls",
        unscaled(_growing_advantage(versus("mse", "PDR", "IDR"))),
        effect=OF_IDR,
    ),
    overlap(
        "At the lowest overlap PDR gains on DR mainly through a lower bias",
        unscaled(at_start(_bias_gain_less_variance_gain("DR"), above=0)),
        effect=OF_DR,
    ),
    overlap(
        "At the lowest overlap PDR gains on IDR mainly through a lower bias",
        unscaled(at_start(_bias_gain_less_variance_gain("IDR"), above=0)),
        effect=OF_IDR,
    ),
    overlap(
        "Scaling the model by 0.7 harms DR (its MSE more than doubles)",
        _under_scaling(
            "MSE of DR, scaled / unscaled",
            lambda bent, plain: ratio(draws(bent, "mse", "DR"), draws(plain, "mse", "DR")),
            above=2,
        ),
        effect=OF_SCALING,
    ),
    overlap(
        "PDR and IDR are robust to the scaling (it adds less to their MSE than to DR's)",
        both(_harm_against_dr("PDR"), _harm_against_dr("IDR")),
        effect=OF_SCALING,
    ),
    overlap(
        "With the scaled model PDR beats DR in MSE and in bias",
        scaled(everywhere(versus("mse", "PDR", "DR"), versus("bias", "PDR", "DR"), below=1)),
        effect=OF_SCALING,
    ),
    overlap(
        "With the scaled model PDR's advantage over DR, in MSE and in bias, grows as the overlap "
        "falls",
        scaled(_growing_advantage(versus("mse", "PDR", "DR"), versus("bias", "PDR", "DR"))),
        effect=OF_SCALING,
    ),
    overlap(
        "With the scaled model PDR's MSE is much closer to IDR's than to DR's (under half as far, "
        "in logarithms)",
        scaled(
            everywhere(
                Quantity(
                    "distance from PDR to IDR / to DR",
                    lambda o: ratio(_gap(o, "IDR"), _gap(o, "DR")),
                ),
                below=0.5,
            )
        ),
    ),
    overlap(
        "With the scaled model PDR has a lower MSE than IDR",
        scaled(everywhere(versus("mse", "PDR", "IDR"), below=1)),
    ),
    classes("More classes lower PDR's bias", trend(error("bias", "PDR"), rising=False)),
    classes("More classes raise PDR's variance", trend(error("variance", "PDR"), rising=True)),
    Claim(
        "With an accurate reward model DR, IDR and PDR have comparable MSE (the correctly "
        "specified model, within a factor of 2)",
        "Wang et al. 2025, Section 6.1.2",
        "reward_models",
        "size",
        only(
            "reward_model",
            "polynomial",
            comparable,
        ),
        depends_on_model=False,
    ),
]
