"""The allowance for a system's unsupported probability, whose reward is only extrapolated."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..runtime.validation import Floats
from .constants import ALLOWANCE, Allowance

Z = 1.96
FULL_SLOPE = 0.25  # logits per standard deviation, at which a score counts as telling


class Extrapolation(NamedTuple):
    """How far the unsupported probability lies from what the log has shown.

    Each field may also be an array, with an entry per run.
    """

    size: float  # that probability, times the range of the rewards
    h: float  # its mean prediction, from 0 to 1
    logged: float  # the mean logged reward, on that scale
    unit: float  # as in `Scale`
    fresh: float  # the share that its request's logged list lacks
    unranked: float  # and that which the sources' ranks do not tie to the shown items
    slope: float  # the least that the reward's slope in the score plausibly is, in logits
    unrelated: float  # 1 if there are scores, and the reward shows no sign of following them
    untied: float  # the share of the new items that no shared item puts on the scores' scale


def allowance(of: Extrapolation, constants: Allowance = ALLOWANCE) -> tuple[Floats, Floats]:
    """Standard errors for the bias of the value: below the estimate, and above."""
    h = np.clip(of.h, 1e-9, 1 - 1e-9)
    far = np.abs(logit(h) - logit(of.logged)) / of.unit
    sighted = np.minimum(of.slope / of.unit / FULL_SLOPE, 1) * (1 - of.untied)
    blind = (1 - sighted) * (1 + of.unrelated)
    factor = 1 + (constants.unranked - 1) * of.unranked
    selection = factor * np.hypot(constants.fresh * of.fresh, constants.far * far)
    shift = Z * of.unit * np.hypot(selection, constants.blind * blind)
    return of.size * (h - expit(logit(h) - shift)) / Z, of.size * (expit(logit(h) + shift) - h) / Z
