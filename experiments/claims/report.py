"""The text of REPRODUCTION.md."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from ..analysis.markup import markdown_table
from ..analysis.metrics import DRAWS
from ..analysis.results import Results
from ..analysis.series import Series
from ..analysis.typesetting import caption, text_rows
from . import extras
from .verdicts import (
    INCONCLUSIVE,
    MIN_REPETITIONS,
    NOT_REPRODUCED,
    REPRODUCED,
    Finding,
    Judgement,
)

EXTRAS = {"worlds": extras.worlds, "generators": extras.generators}
METHOD = f"""\
A claim is a set of comparisons. It is **reproduced** when every interval lies where the claim
puts it, **not reproduced** when one lies wholly outside, and **inconclusive** otherwise, or with
fewer than {MIN_REPETITIONS} repetitions. A trend must hold from end to end, with no step that
clearly turns back.

Intervals come from {DRAWS:,} paired bootstrap resamples of the repetitions and allow for the
error of the true value. On Open Bandit they also allow for the sampling error of the one log that
every repetition resamples. Those of one claim hold together at 95% (Bonferroni). Bands in figures
are the same intervals at 95% for each point.

The RecSys paper does not give its synthetic coefficients, features, reward model or log sizes, nor
every detail of its Open Bandit protocol. For POTEC we had the slides, which give no numbers. A
verdict says whether the statement holds in our version of the study, on the data named, and not
whether a paper's own numbers are right."""


@dataclass(frozen=True)
class Entry:
    number: int
    text: str
    source: str
    judgement: Judgement
    by_model: dict[str, Judgement]


@dataclass(frozen=True)
class Study:
    results: Results
    dataset: str
    series: list[Series]
    link: str  # its folder, from the report's
    entries: list[Entry]


def report(studies: list[Study]) -> str:
    entries = [entry for study in studies for entry in study.entries]
    by_data: dict[str, list[Study]] = {}
    for study in studies:
        subject = "Learning" if study.results.config.get("learners") else "Evaluation"
        by_data.setdefault(f"{subject}, on data: {study.dataset}", []).append(study)
    verdicts = [REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE]
    counts = []
    for dataset, own in by_data.items():
        found = Counter(entry.judgement.verdict for study in own for entry in study.entries)
        counts.append([dataset, *(found[verdict] for verdict in verdicts)])
    parts = [
        "# Reproduction",
        "Evaluation: Wang, Shi, Shabbeer and London, *Off-Policy Evaluation of Candidate "
        "Generators in Two-Stage Recommender Systems* (RecSys 2025). Learning: Saito, Yao and "
        "Joachims, *POTEC* (ICLR 2025). `cgope-reproduce` generates this page from the tables.",
        markdown_table(["Claims", *verdicts], counts),
        METHOD,
    ]
    for dataset, own in by_data.items():
        parts.append(f"## {dataset}")
        for study in own:
            parts += _section(study, entries)
    if entries:
        parts.append("## Every comparison")
    for entry in entries:
        parts += _details(entry)
    return "\n\n".join(parts) + "\n"


def _section(study: Study, all_entries: list[Entry]) -> Iterator[str]:
    config, name, link = study.results.config, study.results.name, quote(study.link)
    yield f"### {config['title'] or name}"
    if config["table"]["metrics"]:
        yield markdown_table(*text_rows(study.results))
        yield caption(study.results)
    else:
        yield f"![{name}]({link}/{name}.png)"
        if study.results.departures:
            yield study.results.departures
    yield (
        f"{config['repetitions']} repetitions a cell. [Summary]({link}/summary.csv), "
        f"[settings]({link}/config.yaml), [figure]({link}/{name}.pdf)."
    )
    if name in EXTRAS:
        yield from EXTRAS[name](study.series)
    if config.get("learners"):
        yield from extras.values(study.series)
    rows = [
        [f"[{e.number}](#claim-{e.number})", e.text, _verdict(e.judgement), _gist(e.judgement)]
        for e in study.entries
    ]
    if rows:
        yield markdown_table(["#", "Claim", "Verdict", "Least favourable comparison"], rows)
    if name == "reward_models":
        yield from _verdicts_by_model([entry for entry in all_entries if entry.by_model])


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


def _verdicts_by_model(entries: list[Entry]) -> Iterator[str]:
    if not entries:
        return
    models = list(entries[0].by_model)
    yield (
        "The claims that involve a reward model, judged again under each. This study has fewer "
        "cells, so its linear column can differ from the verdicts above. `polynomial` is correctly "
        "specified."
    )
    rows = [
        [entry.number, entry.text, *(_verdict(entry.by_model[model]) for model in models)]
        for entry in entries
    ]
    yield markdown_table(["#", "Claim", *models], rows)


def _details(entry: Entry) -> Iterator[str]:
    yield f"### Claim {entry.number}"
    yield f"{entry.text} ({entry.source}): {_verdict(entry.judgement)}."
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
