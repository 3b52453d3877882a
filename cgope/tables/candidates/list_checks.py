"""What can be wrong within a list of candidates: found block by block, and reported at the end."""

import numpy as np

from ...runtime.validation import Floats, Ints
from ..invalid_requests import Faults
from .stored import ListTable

ROUNDING_TOLERANCE = 0.02
NO_ID = "a candidate without an id"
DUPLICATE = "duplicate candidate"
NEGATIVE = "negative probability"

# By cause, the lists that have such a fault and the item that has it, in order of list.
Flaws = dict[str, tuple[Ints, Ints]]


def find_flaws(keys: Ints, width: int, items: np.ndarray, values: dict[str, Floats]) -> Flaws:
    """`keys` rise: a candidate's is its list times `width`, plus its item, plus 1."""
    faulty = {NO_ID: items < 0, DUPLICATE: np.append(False, keys[1:] == keys[:-1])}
    faulty |= {f"missing or infinite {role}": ~np.isfinite(v) for role, v in values.items()}
    if "probability" in values:
        faulty[NEGATIVE] = values["probability"] < 0
    return {
        cause: _first_in_lists(keys[rows], width) for cause, rows in faulty.items() if rows.any()
    }


def _first_in_lists(keys: Ints, width: int) -> tuple[Ints, Ints]:
    numbers, first = np.unique(keys // width, return_index=True)
    return numbers, keys[first] % width - 1


def report_flaws(lists: ListTable, flaws: list[Flaws], faults: Faults) -> None:
    def check(cause: str, role: str, message: str) -> None:
        if not (found := [block[cause] for block in flaws if cause in block]):
            return
        numbers, items = map(np.concatenate, zip(*found, strict=True))

        def explain(number: int) -> str:
            item = items[np.searchsorted(numbers, number)]
            place, value = lists.find(role, number, item, copy=int(cause == DUPLICATE))
            return place + message.format(item=lists.name(item), value=value)

        lists.flag(faults, cause, np.bincount(numbers, minlength=len(lists.totals)) > 0, explain)

    check(NO_ID, "item_id", " is empty; fill it in")
    check(DUPLICATE, "item_id", ": duplicate candidate {item!r}; list each item once")
    for role in lists.shown:
        message = " of item {item!r} is missing or infinite; give every candidate one"
        check(f"missing or infinite {role}", role, f": the {role}{message}")
    message = ": the probability is {value:g}; if it is a log-probability, exponentiate it"
    check(NEGATIVE, "probability", message)

    def explain_sum(number: int) -> str:
        place, _ = lists.find("probability", number, lists.items_of(number)[0])
        total = lists.totals[number]
        fix = "list every item that can be shown, with its final probability"
        if abs(total - 100) < 5:
            fix = "they look like percentages, so divide them by 100"
        return (
            f"{place}: the probabilities of this row's list sum to {total:.6g}, not to 1 within "
            f"{ROUNDING_TOLERANCE}; {fix}"
        )

    unsound = np.abs(lists.totals - 1) > ROUNDING_TOLERANCE + 1e-9
    lists.flag(faults, "probabilities that do not sum to 1", unsound, explain_sum)
