"""The verdict's main constants that were chosen and not derived, each with its reason.

docs/recommended.md has the formulas in which they appear.
"""

from typing import NamedTuple

# Support

NO_MASS = 1e-9  # an unsupported probability of mere rounding
# A logged probability below this many showings, had it been offered at every event, counts as 0.
NEGLIGIBLE_SHOWINGS = 0.01
# Weights are capped at n to this power, which keeps any one event from ruling the mean and still
# vanishes as a bias (Ionides 2008).
WEIGHT_CAP_POWER = 0.5

# The allowance for unsupported probability, in logits of its mean predicted reward


class Allowance(NamedTuple):
    worse: float
    better: float


# By the evidence on the level of new items. These and the five below were set on the design data of
# the calibration study, a little above the values with the least interval score there.
WITH_ONE_RANKER = Allowance(0.35, 0.25)
THROUGH_SHARED_ITEMS = Allowance(0.5, 0.45)
WITHOUT_LEVELS = Allowance(0.9, 0.5)
# The reward's slope per standard deviation of the level at which the level counts in full. A
# flatter one leaves more to what only the generators know, so it moves towards the last.
STRONG_SLOPE = 0.75
# For items that were logged for nobody, whose scores no outcome has checked.
UNSEEN = Allowance(0.2, 0.55)
# And for each standard deviation by which their level is worse than the shown items', up to the
# second figure. A ranker underrates how poor such items are; it was the largest error in the study.
UNSEEN_AND_POOR, MOST_POOR = 1.3, 1.5
POOR_IF_UNKNOWN = 0.5
# Standard deviations above the shown items' mean level, past which a gain is doubted in full: a
# default score or a boost for fresh items looks just like that. No design swap went this high.
PLAUSIBLE_LEVEL = 1.5
# The share of two signs that the old system left items out for a reason, and the most that they
# add. Either can overshoot, since the items may simply be fresh.
REJECTION_WEIGHT, MOST_FOR_REJECTION = 0.5, 1.0
# The share of the reading by rejection in the estimate, where there are no levels. More lowers the
# error behind trained generators, and raises it where the old one left items out by chance.
REJECTION_SHARE = 0.25
# Signs that the requests with new items are unlike the rest widen a side by what they exceed this
# share of it. The constants above were set on data with such small departures in them.
USUAL_FOR_REQUESTS = 0.5

# When scores count as one ranker's

# Of the spread of the shown items' scores: room for rounding, and for replay's small differences.
SCORE_TOLERANCE = 0.1
# Within requests, the squared correlation of the two systems' scores or log-probabilities. One
# softmax ranker gives 1 up to rounding; two that merely like the same items stay far below.
PROPORTIONAL = 0.98
MIN_COMPARISONS = 5  # of shared items; fewer can agree by chance
# Standard errors of the reward's slope in the level. Below it, the log does not bear the level out.
MIN_LEVEL_SLOPE = 3.0

# The models

SAMPLE_EVENTS = 50_000  # on which they are fitted; the implied weights bring in all the others
# Beyond the uniform sample, so many draws stand for a long list in a model's mean prediction. They
# add at most an eighth of its variance within lists, which the standard error includes.
DRAWS = 8
NEWTON_STEPS, EVIDENCE_STEPS = 6, 3  # more change no estimate by a tenth of its standard error
# Prior variances of a block's contribution to the logit. Each block starts at the first, and is
# drawn to the second as by half a coefficient, so that one without evidence stays a little unsure.
START_VARIANCE, RESTING_VARIANCE, RESTING_WEIGHT = 0.2, 1.2e-3, 0.5
MOST_VARIANCE = 1.0  # or else one click on an item shown once would be taken at face value
FREE_VARIANCE = 4.0  # of the constant and of the level's slope, which the data alone should set
# In the larger models, the prior standard deviation of that slope around its value alone, relative
# to it. Item effects would otherwise absorb what the level says between items.
SLOPE_DOUBT = 0.1
# These bound the model's columns at about 450, and so its time.
ITEMS_WITH_OWN_EFFECT, MAX_LINEAR, MAX_SECOND_ORDER = 100, 64, 12
SLOTS_WITH_OWN_EFFECT = 20

# Warnings that rule a verdict out

# Below these sizes the normal approximation behind the interval is poor.
MIN_REWARDED_EVENTS, MIN_EFFECTIVE_EVENTS, MIN_GROUPS = 100, 100, 30
MIN_EFFECTIVE_REWARDS = 50
# A departure must also be large enough to matter, since rounded probabilities cause small ones.
MIN_PROPENSITY_GAP, MIN_WEIGHT_GAP, MIN_CORRELATION = 0.05, 0.02, 0.02
# The uniform sample, on which the tests run. There the least correlation that matters is six
# standard errors.
TESTED_EVENTS = 100_000
# The share of a 0/1 reward's variance that nothing known beforehand is believed to explain.
TOO_GOOD = 0.9

# Several targets

# The targets are compared with each other at 95% once any of them differs from the baseline. Until
# then they need this, so that a run on equal systems has next to no second chance of a verdict.
UNPROMPTED_CONFIDENCE = 0.999

# Several loggers

# A context column tells them apart if they explain this share of its variance. So does one that
# is constant under some logger, as a day's flag is, with a chi-square above the second figure.
PERIOD_SHARE, PERIOD_EVIDENCE = 0.1, 20

# Exploring

DEFAULT_SHARE = 0.05
# An item is explored if the old system shows it less than this many times as often as a target.
NEW_BELOW = 1e-3
PLANNED_CANDIDATES = 400_000  # on which a plan's sizes are computed
# Times the least sizes for a verdict, which a log of the planned size may fall short of.
SPARE = 1.5

# Slates

# A logger is deterministic if it is due to depart from its usual item at fewer events than this,
# and at under this share of them. Such a log has next to no randomness to rest on.
MIN_RANDOM_EVENTS, MIN_RANDOM_SHARE = 100, 0.01
# The standard error of a position weight's logarithm, past which a linear error bar fails.
MAX_POSITION_ERROR = 0.25
# In that logarithm, the least contradiction that matters. No given weights are exact.
MIN_POSITION_GAP = 0.1
# The share of a target's slots that may repeat an item, for marginals that were simulated.
MAX_REPEATED = 0.01
