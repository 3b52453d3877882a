"""The one path from arrays to a verdict. The commands and the calibration study all take it.

The log is summarised, the models are fitted on its samples, and each part then gives its totals.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ..replay import Replay
from ..runtime.totals import added
from .appraisal import Appraisal
from .cases import Case, case_of
from .checks.traps import Traps
from .compare import Comparison
from .cuts import WHOLE
from .decide import decide, decide_segments
from .facts import describe
from .findings import Findings
from .parts import MAIN, InMemory, Part, Parts
from .results import LOGGED, Assessment, TargetResult
from .reward_range import checked_range
from .settings import FROM_ARRAYS, Origin, Settings
from .sizing import Sizing
from .split import Split, split
from .study import study
from .totals import Job, totals_of
from .tuning import DEFAULT_SHARE


class Workings(NamedTuple):
    """What a plan builds on."""

    sample: Part  # a uniform one
    sides: dict[str, Appraisal]  # of the log, each target and the baseline

    def sizing(self, baseline: str) -> Sizing:
        policies = {name: one.candidates for name, one in self.sample.targets.items()}
        return Sizing(self.sample.log, policies, self.sides, baseline)


def assess(targets: Mapping[str, Replay], settings: Settings) -> Assessment:
    """Judge targets that are replayed over one log."""
    return assess_parts(InMemory(Part(targets)), settings)[0]


def assess_parts(
    parts: Parts,
    settings: Settings,
    origin: Origin = FROM_ARRAYS,
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[Assessment, Workings]:
    findings = _gather(parts, settings, origin, progress)
    main = case_of(findings, MAIN)
    cases: dict[str, dict[str, Case]] = {column: {} for column in settings.by}
    for column, code in findings.facts.tallies.sizes:
        if (column, code) != WHOLE:
            cases[column][origin.labels[column][code]] = case_of(findings, MAIN, (column, code))
    workings = Workings(findings.facts.sample.part, main.sides)
    found = replace(
        _explained(decide(main), findings, workings),
        metrics={name: decide(case_of(findings, name)) for name in settings.metrics},
        segments=decide_segments(cases),
    )
    return found, workings


def _gather(
    parts: Parts, settings: Settings, origin: Origin, progress: Callable[[str], None]
) -> Findings:
    spreads = parts.census.spreads
    by_reward = {
        reward: replace(own, reward_range=checked_range(own.reward_range, spreads[reward]))
        for reward, own in settings.by_reward.items()
    }
    facts, studies = describe(parts, settings, origin), {}
    for number, name in enumerate(facts.sample.replays, 1):
        progress(f"Estimating {name} ({number} of {len(facts.sample.replays)})")
        studies[name] = study(name, facts, settings, origin)
    job = Job(
        census=parts.census,
        sizes=facts.tallies.sizes,
        shared=facts.sample.shared,
        settings=by_reward,
        appeals={reward: facts.usual_appeal(reward) for reward in by_reward},
        landmarks=facts.landmarks,
        rules={
            name: {k: one.rule for k, one in own.modelling.items()} for name, own in studies.items()
        },
    )
    totals = parts.total(partial(totals_of, job), "Estimating")
    is_certain = settings.weighted and facts.is_deterministic()
    traps = Traps(totals.traps, facts.sample.part.log, is_certain, settings.side_by_side)
    return Findings(facts, studies, totals, by_reward, origin, traps)


def _explained(found: Assessment, findings: Findings, workings: Workings) -> Assessment:
    """With the split of each lift, and the size of any exploration that is advised."""
    sizing = cache(workings.sizing)

    def sized(one: Comparison) -> Comparison:
        if one.advice is None or one.advice.action != "explore" or not one.advice.lift:
            return one
        size = sizing(one.baseline).size(DEFAULT_SHARE, one.advice.lift)
        advice = replace(one.advice, exploring_events=size.exploring_events, requests=size.requests)
        return replace(one, advice=advice)

    found = replace(found, comparisons=list(map(sized, found.comparisons)))

    def explained(target: TargetResult) -> TargetResult:
        name, best, comparison = target.name, target.recommended, found.lift_of(target.name)
        if best is None or comparison is None:
            return target
        best = replace(
            best, advice=comparison.advice, split=_split(findings, name, found.baseline, best.lift)
        )
        return replace(target, recommended=best)

    return replace(found, targets=list(map(explained, found.targets)))


def _split(findings: Findings, name: str, baseline: str, lift: float) -> Split | None:
    totals, studies, facts = findings.totals, findings.studies, findings.facts
    if name not in totals.earnings:
        return None
    ours, theirs = totals.earnings[name]
    ours, reach = added(ours, studies[name].earnings[baseline]), facts.tallies.slots
    if baseline != LOGGED:
        theirs, reach = (
            added(theirs, studies[baseline].earnings[name]),
            totals.systems[baseline][WHOLE].reach,
        )
    emptied = (reach - totals.systems[name][WHOLE].reach) / facts.census.n_events
    return split(lift, ours, theirs, emptied * facts.usual_appeal(MAIN), findings.origin.item_name)
