"""Who interacted with what: read or generated, then split into each user's history and future."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cgope import InputError
from cgope.runtime.validation import Ints
from cgope.tables.table import Table

from .matrix_files import sorted_ids

MIN_INTERACTIONS, HISTORY_SHARE = 6, 0.6
TASTES, NICHES, NICHES_PER_USER = 12, 100, 3


class Interactions(NamedTuple):
    """Two (users, items) tables of 0 and 1, with the users in random order."""

    history: sparse.csr_array
    future: sparse.csr_array


@cache
def read_pairs(path: str, user: str, item: str) -> sparse.csr_array:
    """Users and items are in the order of their ids as text, so the rows' order cannot matter."""
    table = Table.read(path, "path", [user, item], ".")
    users, items = (
        sorted_ids(table, table.require(name, f"Name the right one with environment.{key}"))
        for key, name in {"user": user, "item": item}.items()
    )
    return _table(users.codes, items.codes, (len(users.labels), len(items.labels)))


def generated_pairs(n_users: int, n_items: int, seed: int) -> sparse.csr_array:
    """Users choose by an item's popularity, by broad tastes, and within a few narrow niches."""
    rng = np.random.default_rng([seed, 0])
    tastes = rng.standard_normal((n_users, TASTES)) @ rng.standard_normal((TASTES, n_items))
    followed = rng.random((n_users, NICHES)) < NICHES_PER_USER / NICHES
    in_niche = followed[:, rng.integers(NICHES, size=n_items)]
    appeal = rng.standard_normal(n_items) + 1.2 * tastes / np.sqrt(TASTES) + 2.5 * in_niche
    order = np.argsort(-appeal - rng.gumbel(size=appeal.shape), kind="stable")
    counts = MIN_INTERACTIONS + rng.lognormal(2.8, 0.7, n_users)
    users, places = np.nonzero(np.arange(n_items) < np.minimum(counts, n_items / 4)[:, None])
    return _table(users, order[users, places], (n_users, n_items))


def split(pairs: sparse.csr_array, n_users: int, n_items: int, seed: int) -> Interactions:
    """Of the most common items, and of users who have enough interactions with those."""
    rng = np.random.default_rng([seed, 1])
    pairs = pairs[:, np.argsort(-pairs.sum(axis=0), kind="stable")[:n_items]]
    active = np.flatnonzero(pairs.sum(axis=1) >= MIN_INTERACTIONS)
    if not len(active):
        raise InputError(f"path has no user with {MIN_INTERACTIONS} interactions")
    pairs = pairs[rng.permutation(active)[:n_users]].sorted_indices()
    counts = np.diff(pairs.indptr)
    users = np.arange(len(counts)).repeat(counts)
    items = pairs.indices[np.lexsort((rng.random(len(users)), users))]
    is_past = np.arange(len(users)) - pairs.indptr[users] < np.round(HISTORY_SHARE * counts)[users]
    return Interactions(
        *(_table(users[part], items[part], pairs.shape) for part in (is_past, ~is_past))
    )


def _table(users: Ints, items: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """A pair that is repeated counts once."""
    return sparse.csr_array((np.ones(len(users)), (users, items)), shape).sign()
