"""The text of REPRODUCTION.md."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..markup import markdown_table
from ..metrics import DRAWS, interval, ratio
from ..results import Results
from ..series import Series, describe
from .verdicts import (
    INCONCLUSIVE,
    MIN_REPETITIONS,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Finding,
    Judgement,
)

METHOD = f"""\
A claim is a set of comparisons. It is **reproduced** when every interval lies where the claim
puts it, **not reproduced** when one lies wholly outside, and **inconclusive** otherwise, or with
fewer than {MIN_REPETITIONS} repetitions. A trend must hold from end to end, with no step that
clearly turns back.

Intervals come from {DRAWS:,} paired bootstrap resamples of the repetitions and allow for the
error of the true value. Those of one claim hold together at 95% (Bonferroni). Bands in figures
are 95% at each point.

The paper does not give its coefficients, features, reward model or log sizes. A verdict says
whether the statement holds in our version of its environment, not whether its plots are right."""


@dataclass(frozen=True)
class Study:
    results: Results
    series: list[Series]
    link: str  # its folder, from the report's


@dataclass(frozen=True)
class Entry:
    claim: Claim
    judgement: Judgement
    by_model: dict[str, Judgement]


def report(entries: list[Entry], studies: dict[str, Study]) -> str:
    numbered = dict(enumerate(entries, 1))
    counts = Counter(entry.judgement.verdict for entry in entries)
    parts = [
        "# Reproduction",
        "Wang, Shi, Shabbeer and London, *Off-Policy Evaluation of Candidate Generators in "
        "Two-Stage Recommender Systems* (RecSys 2025). `cgope-reproduce` generates this page from "
        "the tables.",
        f"Of {len(entries)} claims, **{counts[REPRODUCED]} are reproduced, "
        f"{counts[NOT_REPRODUCED]} are not and {counts[INCONCLUSIVE]} are inconclusive**.",
        METHOD,
    ]
    for name, study in studies.items():
        own = {number: e for number, e in numbered.items() if e.claim.experiment == name}
        parts += _section(study, own)
        if name == "reward_models":
            parts += _verdicts_by_model(numbered)
        if name == "worlds":
            parts += _worlds(study)
    if entries:
        parts.append("## Every comparison")
    for number, entry in numbered.items():
        parts += _details(number, entry)
    return "\n\n".join(parts) + "\n"


def _section(study: Study, entries: dict[int, Entry]) -> Iterator[str]:
    config, name = study.results.config, study.results.name
    yield f"## {config['title'] or name}"
    yield f"![{name}]({study.link}/{name}.png)"
    changed = f" Overrides: `{' '.join(config['overrides'])}`." if config["overrides"] else ""
    yield (
        f"{config['repetitions']} repetitions a cell.{changed} [Table]({study.link}/summary.csv), "
        f"[settings]({study.link}/config.yaml), [PDF]({study.link}/{name}.pdf)."
    )
    rows = [
        [f"[{number}](#claim-{number})", e.claim.text, _verdict(e.judgement), _gist(e.judgement)]
        for number, e in entries.items()
    ]
    if rows:
        yield markdown_table(["#", "Claim", "Verdict", "Least favourable comparison"], rows)


def _verdict(judgement: Judgement) -> str:
    return f"**{NOT_REPRODUCED}**" if judgement.verdict == NOT_REPRODUCED else judgement.verdict


def _gist(judgement: Judgement) -> str:
    if judgement.reason:
        return judgement.reason
    findings = [f for f in judgement.findings if f.fails or not f.check.veto_only]

    def trouble(f: Finding) -> tuple[bool, bool, float]:
        return f.fails, not f.holds, max(f.value - f.check.below, f.check.above - f.value)

    worst = max(findings, key=trouble)
    held, failed = sum(f.holds for f in findings), sum(f.fails for f in findings)
    return f"{worst}; claimed {worst.expected}. Of {len(findings)}: {held} hold, {failed} fail."


def _verdicts_by_model(entries: dict[int, Entry]) -> Iterator[str]:
    entries = {number: entry for number, entry in entries.items() if entry.by_model}
    if not entries:
        return
    models = list(next(iter(entries.values())).by_model)
    yield (
        "The claims that involve a reward model, judged again under each. This study has fewer "
        "cells, so its linear column can differ from the verdicts above. `polynomial` is correctly "
        "specified."
    )
    rows = [
        [number, entry.claim.text, *(_verdict(entry.by_model[model]) for model in models)]
        for number, entry in entries.items()
    ]
    yield markdown_table(["#", "Claim", *models], rows)


def _worlds(study: Study) -> Iterator[str]:
    pairs = [("PIPS", "IIPS"), ("PDR", "DR"), ("PDR", "IDR")]
    rows = []
    for series in study.series:
        for one in series.outcomes:
            if all(name in one.estimates for pair in pairs for name in pair):
                ratios = [ratio(one.draws("mse", a), one.draws("mse", b)) for a, b in pairs]
                figures = ["{:.3g} [{:.3g}, {:.3g}]".format(*interval(r)) for r in ratios]
                where = describe({series.x: one.facts[series.x], **series.fixed})
                rows.append([where, f"{one.facts['overlap']:.1%}", *figures])
    if rows:
        yield "How the ranking depends on the draw of features and coefficients, as ratios of MSE:"
        yield markdown_table(["World", "Overlap", *(f"{a} / {b}" for a, b in pairs)], rows)


def _details(number: int, entry: Entry) -> Iterator[str]:
    yield f"### Claim {number}"
    yield f"{entry.claim.text} ({entry.claim.source}): {_verdict(entry.judgement)}."
    if entry.judgement.reason:
        yield f"({entry.judgement.reason})"
    rows = [
        [f.check.quantity, f.check.where, f.figure, f.expected, _outcome(f)]
        for f in entry.judgement.findings
    ]
    if rows:
        yield markdown_table(["Quantity", "Where", "Ours", "Claimed", "Outcome"], rows)


def _outcome(finding: Finding) -> str:
    return "holds" if finding.holds else "**fails**" if finding.fails else "unsettled"
