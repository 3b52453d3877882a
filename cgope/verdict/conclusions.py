"""From each target's appraisal to the comparisons and recommendations of a report."""

from dataclasses import replace
from itertools import combinations

from ..report.result import TargetResult
from .compare import Appraisal, Comparison, compare, recommend
from .interval import Uncertain
from .warnings import BLOCKING


def conclude(
    targets: list[TargetResult],
    appraisals: dict[str, Appraisal],
    baseline: str,
    minimize: bool,
) -> tuple[list[TargetResult], list[Comparison]]:
    """Each target against the baseline, then each against those that were given before it.

    A target without an appraisal gets no recommendation, and is compared by DM.
    """
    blocked = {t.name for t in targets if any(w.code in BLOCKING for w in t.warnings)}
    sides = {
        t.name: Appraisal(Uncertain(t.estimates["DM"], t.estimates["DM"]), 0)
        for t in targets
        if t.name not in appraisals
    } | appraisals

    def against(name: str, base: str) -> Comparison:
        return compare(
            (name, base), sides[name], sides[base], minimize, bool({name, base} & blocked)
        )

    first = {target.name: against(target.name, baseline) for target in targets}
    targets = [
        replace(t, recommended=recommend(sides[t.name], sides[baseline], first[t.name]))
        if t.name in appraisals
        else t
        for t in targets
    ]
    others = [name for name in first if name != baseline]
    among = [against(name, base) for base, name in combinations(others, 2)]
    return targets, [first[name] for name in others] + among
