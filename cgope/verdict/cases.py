"""One reward in the log or a segment: every system's value, and the warnings about the log."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import pooling, warnings
from .appraisal import Appraisal, observed
from .checks.caution import Caution
from .cuts import WHOLE, Key
from .findings import Findings, Scope
from .results import LOGGED, Assessment
from .valuing import valued

OF_THE_BASELINE = "few_effective_events", "unlinked_loggers"


class Case(NamedTuple):
    found: Assessment  # as yet without comparisons
    sides: dict[str, Appraisal]  # of the log, the targets and the baseline


def case_of(findings: Findings, reward: str, key: Key = WHOLE) -> Case:
    scope, facts = Scope(findings, reward, key), findings.facts
    settings, rewards, loggers = scope.settings, scope.rewards, facts.sample.log.loggers
    groups = facts.census.groups.count if key == WHOLE else np.count_nonzero(scope.log.sizes)
    groups, summaries = min(int(groups), scope.log.n_requests), []
    effective = rewards.distances**2 / (rewards.squares or 1)
    raised = [
        *findings.origin.warnings,
        *warnings.about_log(scope.landmarks.usual, rewards.unusual, effective, groups),
        *facts.checks.warnings[reward],
        *facts.checks.of_segments.get(key[0], ()),
    ]
    if loggers is not None and rewards.by_logger is not None:
        summaries = pooling.summaries(loggers, rewards.by_logger, facts.checks.loggers_agree)
        raised += pooling.about_loggers(
            loggers, summaries, settings.baseline, settings.side_by_side
        )
    sides, results, of_baseline = {LOGGED: scope.logged}, [], []
    for name in findings.studies:
        result, sides[name] = valued(scope, name, raised)
        if name in facts.sample.part.targets:
            results.append(result)
        else:
            of_baseline = [one for one in result.warnings if one.code in OF_THE_BASELINE]
    if settings.baseline not in sides:
        sides[settings.baseline], of_baseline = _own_mean(scope)
    found = Assessment(
        n_events=scope.n,
        n_groups=groups,
        logged=scope.logged.uncertain.estimate,
        targets=[
            replace(one, warnings=list(dict.fromkeys(one.warnings + of_baseline)))
            for one in results
        ],
        comparisons=[],
        baseline=settings.baseline,
        minimize=settings.minimize,
        reward_range=settings.reward_range,
        n_requests=int(scope.log.n_requests),
        deterministic_logger=scope.deterministic,
        position_weights=facts.position_weights,
        loggers=summaries,
    )
    return Case(found, sides)


def _own_mean(scope: Scope) -> tuple[Appraisal, list[Caution]]:
    """Of a baseline whose table lacks the other loggers' requests."""
    loggers = scope.facts.sample.log.loggers
    assert scope.rewards.of_baseline is not None and loggers is not None
    sizes, terms = scope.rewards.of_baseline
    raised = [*warnings.about_weights(sizes.sum())]
    if not sizes.any():
        return scope.logged, raised
    mean = scope.units._replace(sizes=sizes).mean(terms)
    own = loggers.of_event[scope.events] == loggers.names.index(scope.settings.baseline)
    sampled = own * (scope.sampled - mean.value) * scope.n / sizes.sum()
    return observed(mean, sampled, scope.limits), raised
