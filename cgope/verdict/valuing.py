"""From one system's totals to its estimates, its diagnostics and its warnings."""

from dataclasses import replace

from ..estimators import BUILT_IN, meaning
from ..runtime.validation import InputError
from . import leaks, pooling, slate_checks, warnings
from .appraisal import Appraisal, Modelled, appraise, observed
from .bounds import assumption_free_bounds
from .checks.caution import Caution, causes
from .cuts import WHOLE, events_of
from .diagnostics import Diagnostics
from .estimates import finished
from .findings import Scope
from .interval import UNLIMITED, within
from .model.blend import blend
from .results import TargetResult
from .study import Study
from .totals import SystemTotals
from .tuning import NO_MASS


def valued(scope: Scope, name: str, of_log: list[Caution]) -> tuple[TargetResult, Appraisal]:
    study, totals = scope.findings.studies[name], scope.findings.totals.systems[name][scope.key]
    settings, value, column = scope.settings, totals.rewards[scope.reward], scope.key[0]
    estimates, skipped = finished(value.estimates, scope.units)
    measured, bounds = _diagnostics(scope, study, totals), None
    reach = totals.reach / scope.log.slots
    if settings.weighted:
        side, further = _appraisal(scope, study, totals, measured)
    elif estimates:
        (direct,) = estimates.values()
        side, further = observed(direct, scope.sampled, UNLIMITED), [*warnings.about_weights(None)]
    else:
        raise InputError(f"DM cannot be computed: {next(iter(skipped.values()))}")
    empty, if_filled = round(scope.n - totals.filled), scope.mean * max(1 - reach, 0)
    is_gain = if_filled > 0 if settings.minimize else if_filled < 0
    if empty and is_gain:  # Showing nothing must not win.
        side = replace(side, uncertain=replace(side.uncertain, if_filled=if_filled))
    if value.bounds and settings.reward_range:
        means = [scope.units.mean(one) for one in value.bounds]
        bounds = assumption_free_bounds(means, settings.reward_range, reach)
    unasked = {one: "not among --estimators" for one in BUILT_IN if one not in settings.estimators}
    result = TargetResult(
        name=name,
        estimates=estimates,
        meanings={one: meaning(settings.estimators[one]) for one in estimates},
        skipped=unasked | skipped,
        measured=measured,
        blend=side.uncertain.estimate if settings.weighted else None,
        bounds=bounds,
        weight_counts=totals.weight_counts.tolist() if settings.weighted else [],
        warnings=causes(
            [
                *scope.findings.origin.target_warnings.get(name, ()),
                *of_log,
                *scope.findings.traps.about(name, scope.reward),
                *further,
                *slate_checks.about_empty(empty, scope.n, scope.log.n_requests < scope.n, is_gain),
                *study.warnings[scope.reward],
                *leaks.about_segments(column, column in study.leaked_segments, False),
                *warnings.about_target(
                    measured, blame_is_placed=bool(scope.facts.checks.loggers_agree)
                ),
            ]
        ),
    )
    return result, side


def _diagnostics(scope: Scope, study: Study, totals: SystemTotals) -> Diagnostics:
    error, squares, r2 = totals.rewards[scope.reward].squared_error, scope.rewards.squares, None
    spread = squares - scope.n * (scope.mean - scope.landmarks.median) ** 2
    if error is not None and spread > 1e-12 * squares:
        r2 = 1 - error / spread
    measured = replace(study.measured, model_r2=r2)
    if not scope.findings.origin.has_logged_lists:
        return Diagnostics(
            never_shown_mass=measured.never_shown_mass,
            model_r2=r2,
            propensities_agree=measured.propensities_agree,
            ranker_scores=measured.ranker_scores,
        )
    measured = totals.figures.added_to(measured, scope.n, scope.log.slots)
    return replace(measured, unsupported_mass=totals.mass.mean * scope.n / scope.log.slots)


def _appraisal(
    scope: Scope, study: Study, totals: SystemTotals, measured: Diagnostics
) -> tuple[Appraisal, list[Caution]]:
    rule, models, by_cut = study.modelling[scope.reward]
    sample, sums = scope.facts.sample, totals.rewards[scope.reward].blend
    assert sums is not None
    readings, events, evidence = by_cut.get(scope.key), scope.events, rule.design.evidence
    if readings is None:  # The sample says too little of this segment, so the whole stands in.
        readings, events = by_cut[WHOLE], events_of(sample.part, WHOLE)
        readings = readings._replace(solved=0 * readings.solved)
    found = blend(sums, scope.units, totals.mass.mean, models, readings, sample.log)
    modelled = Modelled(
        view=study.view,
        reward=scope.reward,
        events=events,
        mass=totals.mass,
        blend=found,
        evidence=evidence,
        proxy=readings.proxy,
        on_unsupported=within(models.scale.reward(found.on_unsupported), scope.limits),
    )
    filled, minimize = totals.filled / scope.n, scope.settings.minimize
    side = appraise(modelled, readings, models.scale, scope.limits, filled, minimize)
    if side.unsupported < NO_MASS and not totals.unlike_the_logger:
        side = replace(scope.logged, modelled=modelled)
    thin = warnings.about_weights(found.effective_events)
    if scope.key not in by_cut:
        thin = warnings.about_sample(len(scope.events), scope.n)
    return side, [
        *thin,
        *pooling.about_balance(found.unbalanced),
        *warnings.about_evidence(measured, evidence, scope.deterministic),
    ]
