"""Write a full-size stand-in for Open Bandit's "all" campaign, in the release's layout.

Clicks and impressions per item are the full release's. Times, positions and user features are
random, so they say nothing about clicks.
"""

import argparse
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from cgope.experiments.environments.open_bandit_files import N_POSITIONS, SAMPLE, USER_FEATURES

COUNTS = SAMPLE.with_name("open_bandit_item_counts.csv")
CATEGORIES = (3, 5, 8, 8)  # of the user features: 20 one-hot columns, as in the paper
WEEK = 7 * 24 * 3600


def impressions(counts: pd.DataFrame) -> dict[str, np.ndarray]:
    """A row for each, with an item's clicks first."""
    sizes = counts["impressions"].to_numpy()
    place = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    clicked = place < np.repeat(counts["clicks"].to_numpy(), sizes)
    return {
        "item_id": np.repeat(counts["item_id"].to_numpy(), sizes),
        "click": clicked.astype("i1"),
    }


def with_contexts(log: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    rng, n = np.random.default_rng(0), len(log["click"])
    order = rng.permutation(n)
    columns = {name: values[order] for name, values in log.items()}
    columns["second"] = np.sort(rng.integers(WEEK, size=n))
    columns["position"] = rng.integers(1, N_POSITIONS + 1, n)
    for name, size in zip(USER_FEATURES, CATEGORIES, strict=True):
        columns[name] = rng.integers(size, size=n)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    for policy, counts in pd.read_csv(COUNTS).groupby("policy"):
        (folder := root / policy / "all").mkdir(parents=True, exist_ok=True)
        log = impressions(counts)
        # Of the Thompson sampler's log, only the totals are used.
        table = pa.table(with_contexts(log) if policy == "random" else log)
        pyarrow.csv.write_csv(table, folder / "all.csv")
        with zipfile.ZipFile(SAMPLE) as sample:
            sample.extract(f"{policy}/all/item_context.csv", root)


if __name__ == "__main__":
    main()
