"""Reading the Open Bandit Dataset, from its folder or its zip."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cgope import InputError
from cgope.runtime.validation import Floats, Ints

SAMPLE = Path(__file__).parent.parent / "data" / "open_bandit_sample.zip"
N_POSITIONS = 3
USER_FEATURES = [f"user_feature_{i}" for i in range(4)]
ITEM_CATEGORIES = [f"item_feature_{i}" for i in (1, 2, 3)]
RANDOM_COLUMNS = ["item_id", "position", "click", *USER_FEATURES]
TS_COLUMNS = ["item_id", "click"]
ITEM_COLUMNS = ["item_id", "item_feature_0", *ITEM_CATEGORIES]
WHERE = (
    "Expected the Open Bandit Dataset as a folder or a zip that holds "
    "{random,bts}/CAMPAIGN/CAMPAIGN.csv and random/CAMPAIGN/item_context.csv. Get it from "
    "https://research.zozo.com/data.html"
)

Location = Path | zipfile.Path


@dataclass(frozen=True, eq=False)
class Campaign:
    """The uniform policy's log, and the Thompson sampler's totals."""

    items: np.ndarray
    positions: np.ndarray  # from 0
    clicks: np.ndarray
    users: np.ndarray  # (events, 4) category numbers, in the order of the categories' names
    item_features: Floats  # three category numbers and one real, as obp has them
    ts_clicks: int
    ts_events: int

    def contexts(self, rows: Ints) -> Floats:
        """The user features one-hot without each first category, as in obp; then the position."""
        codes = np.column_stack([self.users[rows], self.positions[rows]])
        sizes = [*self.users.max(axis=0), N_POSITIONS - 1]
        columns = np.repeat(np.arange(len(sizes)), sizes)
        levels = np.concatenate([np.arange(1, size + 1) for size in sizes])
        return np.ascontiguousarray(codes[:, columns] == levels, dtype=np.float64)


@cache
def prior(campaign: str) -> tuple[Floats, Floats]:
    """The Beta parameters of each item with which the Thompson sampler started."""
    with zipfile.ZipFile(SAMPLE) as archive:
        parameters = json.loads(archive.read("prior.json"))[campaign]
    return np.array(parameters["alpha"]), np.array(parameters["beta"])


@cache
def read_campaign(path: Path, campaign: str) -> Campaign:
    """One streaming pass over the columns that are needed."""
    n_items = len(prior(campaign)[0])
    with ExitStack() as stack:
        root = _root(path, campaign, stack)
        log = _frame(root / "random" / campaign / f"{campaign}.csv", RANDOM_COLUMNS, n_items)
        ts_clicks = ts_events = 0
        for batch in _batches(root / "bts" / campaign / f"{campaign}.csv", TS_COLUMNS, n_items):
            ts_clicks += int(batch["click"].to_numpy().sum())
            ts_events += len(batch)
    return Campaign(
        items=log["item_id"].to_numpy(),
        positions=log["position"].to_numpy() - 1,
        clicks=log["click"].to_numpy(),
        users=np.column_stack([_by_name(log[name]) for name in USER_FEATURES]),
        item_features=read_items(path, campaign, "random"),
        ts_clicks=ts_clicks,
        ts_events=ts_events,
    )


@cache
def read_items(path: Path, campaign: str, policy: str) -> Floats:
    """The two policies' item files hash the categories differently, and so number them so."""
    n_items = len(prior(campaign)[0])
    with ExitStack() as stack:
        file = _root(path, campaign, stack) / policy / campaign / "item_context.csv"
        if not file.exists():
            raise InputError(f"path: {path} has no {policy}/{campaign}/item_context.csv. {WHERE}")
        items = _frame(file, ITEM_COLUMNS, n_items).sort_values("item_id")
    if list(items["item_id"]) != list(range(n_items)):
        raise InputError(f"path: item_context.csv must list items 0 to {n_items - 1}. {WHERE}")
    categories = [_by_name(items[name]) for name in ITEM_CATEGORIES]
    return np.column_stack([*categories, items["item_feature_0"]])


def _by_name(values: pd.Series) -> np.ndarray:
    return values.cat.reorder_categories(sorted(values.cat.categories)).cat.codes.to_numpy()


def _root(path: Path, campaign: str, stack: ExitStack) -> Location:
    if not path.exists():
        raise InputError(f"path: {path} does not exist. {WHERE}")
    if not path.is_dir() and not zipfile.is_zipfile(path):
        raise InputError(f"path: {path} is neither a folder nor a whole zip. {WHERE}")
    top: Location = (
        path if path.is_dir() else zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
    )
    root = top / "open_bandit_dataset" if (top / "open_bandit_dataset").exists() else top
    for name in (
        f"random/{campaign}/{campaign}",
        f"random/{campaign}/item_context",
        f"bts/{campaign}/{campaign}",
    ):
        if not (root / f"{name}.csv").exists():
            raise InputError(f"path: {path} has no {name}.csv. {WHERE}")
    return root


def _frame(file: Location, columns: list[str], n_items: int) -> pd.DataFrame:
    return pa.Table.from_batches(_batches(file, columns, n_items)).to_pandas()


def _batches(file: Location, columns: list[str], n_items: int) -> Iterator[pa.RecordBatch]:
    ranges = {"item_id": (0, n_items - 1), "position": (1, N_POSITIONS), "click": (0, 1)}
    types = dict.fromkeys(USER_FEATURES + ITEM_CATEGORIES, pa.dictionary(pa.int32(), pa.string()))
    types |= dict.fromkeys(ranges, pa.int16()) | {"item_feature_0": pa.float64()}
    options = pyarrow.csv.ConvertOptions(
        include_columns=columns, column_types=types, null_values=[]
    )
    rows = 0
    try:
        with file.open("rb") as stream:
            for batch in pyarrow.csv.open_csv(stream, convert_options=options):
                for name in ranges.keys() & set(columns):
                    values, (low, high) = batch[name].to_numpy(), ranges[name]
                    if (bad := (values < low) | (values > high)).any():
                        raise InputError(
                            f"path: {file} has {name} {values[bad][0]} in row "
                            f"{rows + bad.argmax() + 1}, outside {low} to {high}. {WHERE}"
                        )
                rows += len(batch)
                yield batch
    except (pa.ArrowException, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"path: {file} is not a comma-separated file with the columns {', '.join(columns)} "
            f"({str(error)[:200]}). {WHERE}"
        ) from None
    if not rows:
        raise InputError(f"path: {file} has no rows. {WHERE}")
