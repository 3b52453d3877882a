"""A small simulated shop, in the tables that `cgope evaluate` reads."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from ..runtime.validation import Floats, InputError, Ints
from ..runtime.writing import write_text

N_USERS, N_REQUESTS, N_ITEMS, N_RECENT, N_CANDIDATES = 2_000, 8_000, 300, 30, 12
CATEGORIES = np.array(["books", "garden", "shoes", "toys"])


def example_tables() -> dict[str, pd.DataFrame]:
    """The old generator retrieves well-rated items. The new one adds taste and recent items."""
    rng = np.random.default_rng(0)
    category = rng.integers(len(CATEGORIES), size=N_ITEMS)
    price, rating = rng.lognormal(3, 0.6, N_ITEMS).round(2), rng.uniform(2.5, 5, N_ITEMS).round(1)
    item_ids = np.array([f"sku-{number:04d}" for number in range(N_ITEMS)])
    taste, age = rng.integers(len(CATEGORIES), size=N_USERS), rng.integers(18, 75, N_USERS)
    users, mobile = rng.integers(N_USERS, size=N_REQUESTS), rng.random(N_REQUESTS) < 0.6
    request_ids = np.array([f"r{number:05d}" for number in range(N_REQUESTS)])

    liked = taste[users, None] == category
    appeal = 0.7 * (rating - 4) - 0.5 * (np.log(price) - 3) + 0.9 * liked
    ranker = appeal + rng.normal(0, 0.3, appeal.shape)
    established = np.arange(N_ITEMS) < N_ITEMS - N_RECENT
    shared = rating + rng.normal(0, 0.35, appeal.shape)
    old = _top(np.where(established, shared, -np.inf))
    new = _top(shared + 0.45 * liked - 0.15 * np.log(price))

    def policy(items: Ints, temperature: float) -> Floats:
        return softmax(np.take_along_axis(ranker, items, axis=1) / temperature, axis=1)

    def table(items: Ints, probabilities: Floats) -> pd.DataFrame:
        columns = {
            "request_id": request_ids.repeat(N_CANDIDATES),
            "item_id": item_ids[items.ravel()],
        }
        scores = np.take_along_axis(ranker, items, axis=1).ravel().round(4)
        return pd.DataFrame(
            columns | {"probability": probabilities.ravel().round(7), "score": scores}
        )

    exploring, rows = policy(old, 2.0), np.arange(N_REQUESTS)
    picks = (np.log(exploring) + rng.gumbel(size=old.shape)).argmax(axis=1)
    shown = old[rows, picks]
    keenness = rng.normal(0, 0.4, N_USERS)[users] - 0.3 * mobile - 0.01 * (age[users] - 40)
    events = {
        "request_id": request_ids,
        "user_id": [f"u{user:04d}" for user in users],
        "item_id": item_ids[shown],
        "reward": (rng.random(N_REQUESTS) < expit(appeal[rows, shown] + keenness - 2.4)).astype(
            int
        ),
        "propensity": exploring[rows, picks].round(7),
        "device": np.where(mobile, "mobile", "desktop"),
        "age": pd.Series(age[users], dtype="Int64").mask(users % 10 == 0),
        "interest": CATEGORIES[taste[users]],
    }
    items = {
        "item_id": item_ids,
        "category": CATEGORIES[category],
        "price": price,
        "rating": rating,
    }
    requests = pd.DataFrame(events).loc[
        N_REQUESTS * 3 // 4 :, ["request_id", "device", "age", "interest"]
    ]
    return {
        "events": pd.DataFrame(events),
        "logged": table(old, exploring),
        "production": table(old, policy(old, 0.7)),
        "new": table(new, policy(new, 0.7)),
        "items": pd.DataFrame(items),
        "requests": requests,
    }


def _top(scores: Floats) -> Ints:
    return np.argsort(-scores)[:, :N_CANDIDATES]


def write_example(folder: Path) -> str:
    """Write the tables, and return the command that evaluates them."""
    texts = {
        folder / f"{name}.csv": table.to_csv(index=False, lineterminator="\n")
        for name, table in example_tables().items()
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError(f"{path} exists and is not the example's; choose another folder")
    for path, text in texts.items():
        write_text(path, text)
    events, logged, production, new, items, _ = (shlex.quote(str(path)) for path in texts)
    report = shlex.quote(str(folder / "report.html"))
    return (
        f"cgope evaluate --events {events} --logged {logged} --items {items} \\\n"
        f"    --target {production} --target {new} \\\n"
        f"    --context device,age,interest --group user_id --html {report}"
    )
