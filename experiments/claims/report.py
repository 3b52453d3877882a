"""The text of REPRODUCTION.md."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from ..analysis.markup import markdown_table
from ..analysis.metrics import DRAWS, MIN_WORLDS
from ..analysis.results import Results
from ..analysis.series import Series
from ..analysis.typesetting import caption, text_rows
from . import extras
from .leaderboard import leaderboard
from .verdicts import (
    INCONCLUSIVE,
    MIN_REPETITIONS,
    NOT_REPRODUCED,
    REPRODUCED,
    Finding,
    Judgement,
    together,
)

EXTRAS = {
    "figure1": extras.ratios,
    "figure2": extras.with_plain_rivals,
    "worlds": extras.ratios,
    "generators": extras.generators,
    "proxies": extras.proxies,
    "proxies_swaps": extras.proxies,
    "proxies_pairwise": extras.pairwise,
}
METHOD = f"""\
A claim is a set of comparisons. It is **reproduced** when every interval lies where the claim
puts it, **not reproduced** when one lies wholly outside, and **inconclusive** otherwise, or with
fewer than {MIN_REPETITIONS} repetitions. A trend must hold from end to end, with no step that
clearly turns back.

A simulated study draws several worlds, and needs {MIN_WORLDS} for a verdict. Bias and variance
are those within a world, pooled over the worlds; the absolute bias is a root mean square.
Intervals come from {DRAWS:,} paired bootstrap resamples of whole worlds, or in one world of the
repetitions, and allow for the error of the true value. On Open Bandit they also allow for the
sampling error of the one log that every repetition resamples. Those of one claim hold together
at 95% (Bonferroni). Bands in figures are the same intervals at 95% for each point.

The RecSys paper does not give its synthetic coefficients, features, reward model or log sizes,
nor every detail of its Open Bandit protocol. Our protocol there was the closest to the paper's
figures of four that we tried, so agreement with them is no independent confirmation. For POTEC
we had the slides, which give no numbers. A verdict says whether the statement holds in our
version of the study, on the data named, and not whether a paper's own numbers are right."""
READINGS = """\
A *reading* is another way to fill in what the paper leaves open. Each changes one choice, and the
claims are judged again under it ([table](readings.csv)). A claim that one reading confirms and
another refutes is **inconclusive**. The synthetic readings have fewer cells than the main study,
and the column `Fewer cells` shows what that does alone. `make studies` runs the readings that
`make reproduce` does not; without them, the verdicts rest on fewer."""


@dataclass(frozen=True)
class Entry:
    number: int
    text: str
    source: str
    judgement: Judgement
    by_reading: dict[str, str]  # the verdicts, if there is any reading beside the main study
    effect: str


@dataclass(frozen=True)
class Study:
    results: Results
    series: list[Series]
    link: str  # its folder, from the report's
    entries: list[Entry]


def report(studies: list[Study]) -> str:
    entries = [entry for study in studies for entry in study.entries]
    by_data: dict[str, list[Study]] = {}
    for study in studies:
        subject = "Learning" if study.results.config.get("learners") else "Evaluation"
        by_data.setdefault(f"{subject}, on data: {study.results.dataset}", []).append(study)
    verdicts = [REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE]
    counts = []
    for dataset, own in by_data.items():
        if found := _counted([entry for study in own for entry in study.entries]):
            counts.append([dataset, *(found[verdict] for verdict in verdicts)])
    parts = [
        "# Reproduction",
        "Evaluation: Wang, Shi, Shabbeer and London, *Off-Policy Evaluation of Candidate "
        "Generators in Two-Stage Recommender Systems* (RecSys 2025). Learning: Saito, Yao and "
        "Joachims, *POTEC* (ICLR 2025). `cgope-reproduce` generates this page from the tables.",
        markdown_table(["Claims", *verdicts], counts),
        *_effects(entries),
        METHOD,
        *_readings(entries),
        *leaderboard([study.results for study in studies]),
    ]
    for dataset, own in by_data.items():
        parts.append(f"## {dataset}")
        for study in own:
            parts += _section(study)
    if entries:
        parts.append("## Every comparison")
    for entry in entries:
        parts += _details(entry)
    return "\n\n".join(parts) + "\n"


def _section(study: Study) -> Iterator[str]:
    config, name, link = study.results.config, study.results.name, quote(study.link)
    yield f"### {config['title'] or name}"
    if config["table"]["metrics"]:
        yield markdown_table(*text_rows(study.results))
        yield caption(study.results)
    else:
        yield f"![{name}]({link}/{name}.png)"
        if study.results.departures:
            yield study.results.departures
    worlds = study.results.cells.get("worlds", [1])[0]
    spread = f", in {worlds:.0f} worlds" if worlds > 1 else ""
    yield (
        f"{config['repetitions']} repetitions a cell{spread}. [Summary]({link}/summary.csv), "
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


def _counted(entries: list[Entry]) -> Counter[str]:
    effects: dict[str | int, list[str]] = {}
    for entry in entries:
        effects.setdefault(entry.effect or entry.number, []).append(entry.judgement.verdict)
    return Counter(map(together, effects.values()))


def _effects(entries: list[Entry]) -> Iterator[str]:
    numbers: dict[str, list[str]] = {}
    for entry in (entry for entry in entries if entry.effect):
        numbers.setdefault(entry.effect, []).append(str(entry.number))
    if numbers:
        groups = "; ".join(f"{', '.join(own)} ({effect})" for effect, own in numbers.items())
        yield (
            f"Claims that measure one effect count once above, as the claim that they all hold: "
            f"{groups}."
        )


def _readings(entries: list[Entry]) -> Iterator[str]:
    if any(entry.by_reading for entry in entries):
        yield "## What the verdicts depend on"
        yield READINGS
        yield "![Claims by readings](readings.png)"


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
