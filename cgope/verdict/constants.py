"""The verdict's five fitted constants. `make constants` fits them all again.

docs/recommended.md has the formulas in which they appear.
"""

from typing import NamedTuple

PENALTY = 400.0  # on a column that is a family by itself, for a 0/1 reward


class Allowance(NamedTuple):
    """Standard deviations of the error in the unsupported items' mean reward, in logits."""

    fresh: float  # if the old generator retrieved none of them
    far: float  # for each logit between their predicted reward and the logged one
    unranked: float  # a factor on those two, if no source's rank is known
    blind: float  # if the score says nothing of this reward


ALLOWANCE = Allowance(fresh=0.21, far=0.1, unranked=1.6, blind=0.74)
