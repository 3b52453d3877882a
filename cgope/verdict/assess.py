"""The one path from arrays to a verdict. The commands and the calibration study all take it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from ..estimation import apply_estimators
from ..estimators import BUILT_IN, Estimator, dm, meaning
from ..replay import Replay, model_is_fitted
from ..runtime.validation import InputError
from . import diagnostics, warnings
from .compare import Appraisal, Comparison, appraise, compare, observed, recommend
from .diagnostics import Diagnostics, LogFacts
from .interval import Uncertain
from .results import CONFIDENCE, LOGGED, Assessment, TargetResult
from .reward_range import checked_range, value_limits
from .warnings import Caution


@dataclass(frozen=True)
class Settings:
    """`cgope.evaluate` describes the fields that it shares."""

    estimators: Mapping[str, Estimator] = field(default_factory=lambda: BUILT_IN)
    max_weight: float | None = None
    reward_range: tuple[float, float] | None = None
    baseline: str = LOGGED
    minimize: bool = False
    seed: int = 0
    own_model: bool = False  # the reward model is the user's, and the recommended value may use it
    has_logged_lists: bool = True  # without them, nothing says which items were old

    @property
    def weighted(self) -> bool:
        """DM alone needs no propensities, and gives no recommended value."""
        return list(self.estimators.values()) != [dm]


def assess(
    targets: Mapping[str, Replay],
    settings: Settings,
    about_input: Sequence[Caution] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Assessment:
    """Judge targets that are replayed over one log. `about_input` are the reader's warnings."""
    log = next(iter(targets.values())).log
    settings = replace(settings, reward_range=checked_range(settings.reward_range, log))
    n_items = max(log.candidates.n_items, *(one.candidates.n_items for one in targets.values()))
    facts = diagnostics.describe_log(log, n_items)
    general = [*about_input, *warnings.about_log(log)]
    results, appraisals = [], {LOGGED: observed(log, CONFIDENCE)}
    for number, (name, target) in enumerate(targets.items(), 1):
        progress(f"Estimating {name} ({number} of {len(targets)})")
        result, appraisals[name] = _examine(name, target, facts, general, settings)
        results.append(result)
    results, comparisons = _conclude(results, appraisals, settings)
    return Assessment(
        n_events=len(log),
        n_groups=len(log) if log.groups is None else int(log.groups.max()) + 1,
        logged=appraisals[LOGGED].uncertain.estimate,
        targets=results,
        comparisons=comparisons,
        baseline=settings.baseline,
        minimize=settings.minimize,
        reward_range=settings.reward_range,
    )


def _examine(
    name: str, target: Replay, facts: LogFacts, general: list[Caution], settings: Settings
) -> tuple[TargetResult, Appraisal]:
    """One target by itself: its estimates, diagnostics, warnings and value."""
    clipped = replace(target, max_weight=settings.max_weight)
    estimates = apply_estimators(clipped, settings.estimators, CONFIDENCE)
    if not model_is_fitted(target):  # No estimator asked for it, so it is not worth its time.
        target, clipped = (replace(one, reward_model=None) for one in (target, clipped))
    measured = diagnostics.diagnose(clipped, target, facts, settings.seed)
    if not settings.has_logged_lists:
        measured = Diagnostics(
            never_shown_mass=measured.never_shown_mass, model_r2=measured.model_r2
        )
    reward_range = settings.reward_range
    if settings.weighted:
        limits = value_limits(reward_range, target.log)
        options = {"minimize": settings.minimize, "own_model": settings.own_model}
        appraisal = appraise(target, CONFIDENCE, limits, **options)
    elif estimates:
        (direct,) = estimates.values()
        appraisal = Appraisal(Uncertain(direct, direct), None)
    else:
        raise InputError(f"DM cannot be computed: {next(iter(estimates.skipped.values()))}")
    unasked = {one: "not among --estimators" for one in BUILT_IN if one not in settings.estimators}
    result = TargetResult(
        name=name,
        estimates=dict(estimates),
        meanings={one: meaning(settings.estimators[one]) for one in estimates},
        skipped=unasked | estimates.skipped,
        measured=measured,
        bounds=reward_range
        and diagnostics.assumption_free_bounds(target, reward_range, CONFIDENCE),
        warnings=[
            *general,
            *warnings.about_weights(appraisal.effective_events),
            *warnings.about_target(measured),
        ],
    )
    return result, appraisal


def _conclude(
    targets: list[TargetResult], sides: dict[str, Appraisal], settings: Settings
) -> tuple[list[TargetResult], list[Comparison]]:
    """Each target against the baseline, then each against those that were given before it."""
    baseline, blocked = settings.baseline, {one.name for one in targets if one.blocked}

    def against(name: str, base: str) -> Comparison:
        is_blocked = bool({name, base} & blocked)
        return compare((name, base), sides[name], sides[base], settings.minimize, is_blocked)

    first = {target.name: against(target.name, baseline) for target in targets}
    if settings.weighted:
        targets = [
            replace(t, recommended=recommend(sides[t.name], sides[baseline], first[t.name]))
            for t in targets
        ]
    others = [name for name in first if name != baseline]
    among = [against(name, base) for base, name in combinations(others, 2)]
    return targets, [first[name] for name in others] + among
