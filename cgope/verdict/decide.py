"""The verdicts of several comparisons, which hold together, and the order of the targets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..inference import Estimate
from .cases import Case
from .compare import Comparison, compare, difference_of, recommend
from .interval import Uncertain
from .joint import level_of_each
from .relative import relative
from .results import CONFIDENCE, Assessment, TargetResult
from .tuning import UNPROMPTED_CONFIDENCE

Pair = tuple[str, str]


def decide(case: Case) -> Assessment:
    """Each target against the baseline, then each against those that were given before it."""
    lifts = _lifts(case)
    found = _against_the_baseline(case, lifts, _level([(case, lifts)], CONFIDENCE))
    pairs = [(name, base) for base, name in combinations(_rivals(found), 2)]
    among = {pair: difference_of(*(case.sides[name] for name in pair)) for pair in pairs}
    any_verdict = any(one.verdict != "undecided" for one in found.comparisons)
    level = _level([(case, among)], CONFIDENCE if any_verdict else UNPROMPTED_CONFIDENCE)
    comparisons = found.comparisons + [
        _compare(case, pair, among[pair].at(level)) for pair in pairs
    ]
    best = found.ranking[0]
    told_apart = {
        frozenset((one.target, one.baseline)) for one in comparisons if one.verdict != "undecided"
    }
    tied = [
        name
        for name in found.ranking[1:]
        if frozenset((name, best)) not in told_apart and not _is_blocked(case, (name, best))
    ]
    return replace(found, comparisons=comparisons, tied_with_best=tied)


def decide_segments(cases: Mapping[str, Mapping[str, Case]]) -> dict[str, dict[str, Assessment]]:
    """By column and value. All their lifts over the baseline are one family, and so are the
    differences of those from the rest of their column."""
    lifts = {
        column: [(case, _lifts(case)) for case in own.values()] for column, own in cases.items()
    }
    gaps = {column: _from_the_rest(own) for column, own in lifts.items()}
    level, gap_level = (
        _level([one for own in family.values() for one in own], CONFIDENCE)
        for family in (lifts, gaps)
    )

    def decided(case: Case, own: dict[Pair, Uncertain], gap: dict[Pair, Uncertain]) -> Assessment:
        found = _against_the_baseline(case, own, level)
        targets = [
            _marked(one, gap.get((one.name, found.baseline)), gap_level) for one in found.targets
        ]
        return replace(found, targets=targets)

    return {
        column: {
            value: decided(case, own, gap)
            for value, (case, own), (_, gap) in zip(
                cases[column], lifts[column], gaps[column], strict=True
            )
        }
        for column in cases
    }


def _rivals(found: Assessment) -> list[str]:
    return [one.name for one in found.targets if one.name != found.baseline]


def _is_blocked(case: Case, pair: Pair) -> bool:
    found = case.found
    is_weak = found.baseline in pair and found.has_weak_baseline
    return is_weak or any(one.blocked for one in found.targets if one.name in pair)


def _lifts(case: Case) -> dict[Pair, Uncertain]:
    baseline, sides = case.found.baseline, case.sides
    return {
        (t.name, baseline): difference_of(sides[t.name], sides[baseline])
        for t in case.found.targets
    }


def _level(family: Sequence[tuple[Case, Mapping[Pair, Uncertain]]], together: float) -> float:
    """What cannot get a verdict costs nothing, and the targets' order changes no digit."""
    members = [
        own[pair].estimate if pair[0] <= pair[1] else _negated(own[pair].estimate)
        for case, own in family
        for pair in sorted(own, key=sorted)
        if not _is_blocked(case, pair)
    ]
    return level_of_each(members, together)


def _negated(estimate: Estimate) -> Estimate:
    return estimate - estimate - estimate


def _compare(case: Case, pair: Pair, difference: Uncertain) -> Comparison:
    target, baseline = (case.sides[name] for name in pair)
    return compare(pair, target, baseline, difference, case.found.minimize, _is_blocked(case, pair))


def _against_the_baseline(case: Case, lifts: Mapping[Pair, Uncertain], level: float) -> Assessment:
    found, sides, targets, comparisons = case.found, case.sides, [], {}
    baseline = sides[found.baseline]
    for target in found.targets:
        pair, side = (target.name, found.baseline), sides[target.name]
        comparisons[target.name] = comparison = _compare(case, pair, lifts[pair].at(level))
        if side.modelled is not None:
            best = recommend(side, baseline, comparison, found.n_events / found.n_requests)
            share = relative(comparison.lift, lifts[pair].at(level), baseline.uncertain)
            target = replace(target, recommended=replace(best, relative_lift=share))
        targets.append(target)
    sign = 1 if found.minimize else -1
    order = sorted(targets, key=lambda one: (one.blocked, sign * comparisons[one.name].lift.value))
    return replace(
        found,
        targets=targets,
        comparisons=[comparisons[name] for name in _rivals(found)],
        confidence_each=level,
        ranking=[one.name for one in order],
    )


def _from_the_rest(
    segments: Sequence[tuple[Case, Mapping[Pair, Uncertain]]],
) -> list[tuple[Case, dict[Pair, Uncertain]]]:
    """Each segment's lifts less those of the others together, if any of those can be judged."""
    sizes, found = np.array([case.found.n_events for case, _ in segments]), []
    for number, (case, lifts) in enumerate(segments):
        factors = -sizes / max(sizes.sum() - sizes[number], 1)
        factors[number] = 1
        gaps = {
            pair: Uncertain.combined([own[pair] for _, own in segments], factors)
            for pair in lifts
            if any(not _is_blocked(other, pair) for other, _ in segments if other is not case)
            and not _is_blocked(case, pair)
        }
        found.append((case, gaps))
    return found


def _marked(target: TargetResult, gap: Uncertain | None, level: float) -> TargetResult:
    if gap is None or (found := gap.at(level).interval()).low is None or found.high is None:
        return target
    is_clear = found.low * found.high > 0 and abs(found.value) > 1e-12
    return replace(target, unlike_the_rest=found if is_clear else None)
