"""What is to be said of tables that could be read: doubts, adjustments and unused parts."""

import numpy as np

from ..runtime.totals import Most
from .candidates import suspicions
from .candidates.masks import ABSENT
from .checked import Checked
from .invalid_requests import N_BUCKETS, Losses
from .options import InputOptions
from .visitors import TIME_FIX, holds_dates, keys_of

# By table and code, a warning's message. Of several partitions, the first to have one prevails.
Suspicions = dict[str, dict[str, str]]
# A note's words and how its figure is written, with that figure, which adds up across partitions.
Notes = dict[tuple[str, str], float]


def suspicions_of(checked: Checked, options: InputOptions) -> Suspicions:
    events, of_events = checked.events, {}
    column = events.roles.found.get("time")
    if column and checked.times is None and holds_dates(events.table, column):
        of_events["unread_time"] = (
            f"The dates in the column {column!r} cannot be read without guessing, so nothing "
            f"tested for late rewards or a ramped split; {TIME_FIX}."
        )
    return {"events": of_events} | {
        name: dict(
            [
                *suspicions.about_scores(name, one, checked.events),
                *suspicions.about_positions(
                    name, one, checked.events, options.has_position_weights
                ),
            ]
        )
        for name, one in checked.lists.items()
    }


def gaps_in(checked: Checked, options: InputOptions) -> dict[str, suspicions.Gaps]:
    """For each ranking that is valued, or else for the events."""
    lists, loggers = checked.lists, checked.partition.loggers
    # A deterministic ranking that fits the events shows that their gaps are missing events.
    explained = any(
        one.is_ranking and one.policy.temperature == 0 for k, one in lists.items() if k in loggers
    )
    valued = [
        k
        for k, one in lists.items()
        if one.is_ranking and (k not in loggers or options.without_each)
    ]
    if not (checked.slates and checked.events.has_slates):
        return {}
    names = valued if valued and not explained else ["events"]
    return dict.fromkeys(names, suspicions.Gaps.of(checked.slates))


def losses_of(checked: Checked) -> Losses:
    events, lists = checked.events, checked.lists
    dropped = np.ones(len(events), np.int64)
    dropped[checked.rows] = 0
    buckets = np.append(keys_of(events.items.labels) % N_BUCKETS, 0).astype(np.int64)
    cells, known = N_BUCKETS * dropped + buckets[events.items.codes], np.isfinite(events.rewards)
    sizes = np.abs(events.rewards[known])
    joins = [lists[name].join for name in checked.partition.loggers if name in lists]
    return Losses(
        n_requests=len(events.requests.labels),
        n_events=len(events),
        without_outcome=int(
            (~np.isfinite([events.rewards, *events.metrics.values()])).any(0).sum()
        ),
        by_item=np.bincount(cells[events.items.codes >= 0], minlength=2 * N_BUCKETS).reshape(2, -1),
        rewards=np.column_stack([np.bincount(dropped[known], sizes**k, 2) for k in range(3)]),
        without_reward=int((events.rewards[checked.rows] == 0).sum()),
        logged_rows=sum(one.n_rows for one in joins if one.is_by_request),
        unmatched_rows=sum(one.unmatched_rows for one in joins if one.is_by_request),
    )


def notes_on(checked: Checked, options: InputOptions) -> Notes:
    events, lists, rows, notes = checked.events, checked.lists, checked.rows, Notes()

    def note(text: str, form: str = "", figure: float = 0) -> None:
        if figure or not form:
            notes[text, form] = figure

    if "request_id" not in events.roles.found:
        note(
            "The events have no request id, so each row counts as a request. If several rows can "
            "belong to one, name its column with --column events.request_id=NAME."
        )
    padding = len(events.roles.table) - len(events)
    note(
        "Rows of the events that were padding for empty slots, and were not used",
        ": {:,}.",
        padding,
    )
    if options.has_gate and not events.users:
        note(
            "The events have no user_id, so nothing allowed for users who return. Name yours with "
            "--column user_id=NAME."
        )
    if options.has_gate and "time" not in events.roles.found:
        note(
            "The events have no time, so nothing tested for late rewards or a ramped split. Name "
            "yours, or a date, with --column time=NAME."
        )
    if (column := events.roles.found.get("time")) and checked.times is None:
        note(
            f"The column {column!r} was not read as the time of the request, so nothing tested for "
            "late rewards or a ramped split. Give it as a number, or as in 2026-03-01T12:00Z."
        )
    if "logged" in lists and not (lists["logged"].shown or checked.settled["logged"].shows_one):
        note(
            "The logged table has no probability column, so each item that it lists counts as old."
        )
    for name, one in lists.items():
        if one.is_ranking:
            kind = "in order" if one.policy.temperature == 0 else "by Plackett-Luce sampling"
            note(f"The {one.policy.role}s of {name} fill each request's slots {kind}.")
        if one.policy.role != "probability" and "probability" in checked.tables[name].found:
            note(f"The probability column of {name} was not used.")
        if one.lacks_scores(rows):
            note(
                f"The scores of {name} were not used, since some of its candidates have no number "
                "there."
            )
        # Each partition reads those rows of a shared table that its own events use.
        tally, form = (Most if name in options.shared else float), ": {:,.0f}."
        if name in options.shared and one.join.key:
            form = ": at least {:,.0f}."
        note(ABSENT.format(name), form, tally(one.join.masks.count))
        if name not in options.shared:
            note(
                f"Rows of {name} that belong to no event, and were not used",
                ": {:,}.",
                one.join.unused_rows,
            )
        if (gap := np.abs(one.totals[one.used_by(rows)] - 1).max()) > 1e-6:
            text = f"The probabilities of {name} were renormalised; their sums were off by up to"
            note(text, " {:.2g}.", Most(gap))
        if one.sources:
            text = f"Candidates of {name} that have no source, and are never removed"
            note(text, form, tally(one.sources.unnamed))
            if one.policy.role == "probability":
                note(
                    "A removal is taken to share its items' probability among the others in "
                    "proportion, as a softmax does."
                )
    if events.predictions is None and "prediction" in events.roles.found:
        note("The events have a prediction column, which is used only with --predictions.")
    return notes


def worded(notes: Notes) -> list[str]:
    return [text + form.format(figure) for (text, form), figure in notes.items()]
