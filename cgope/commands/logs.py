"""A user's log as the parts that the verdict runs over: in one piece, or in partitions."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

from tqdm import tqdm

from ..data.log import replacing
from ..proxies.kmeans import KMeans
from ..proxies.nearest import Nearest
from ..replay import Replay
from ..rewards.default import DefaultModel
from ..runtime import cluster
from ..runtime.threads import cores
from ..runtime.totals import added
from ..runtime.validation import InputError
from ..tables.checked import Checked, Partition, read_partition
from ..tables.inputs import Inputs, assemble, read_inputs
from ..tables.items import Items
from ..tables.options import InputOptions
from ..tables.partitions import line_up, outline
from ..tables.survey import Survey, Whole, settle, survey
from ..verdict.parts import MAIN, Census, InMemory, Part

LOCAL = "local"
SECONDS_BETWEEN_LINES = 10  # of progress

T = TypeVar("T")
Map = Callable[[Callable[[Partition], Any], Sequence[Partition]], Iterator[Any]]
Progress = Callable[[str], None]


class Method(NamedTuple):
    """Of the estimators."""

    seed: int = 0
    clusters: int | None = None
    reward_model: Any = None

    def part(self, inputs: Inputs, number: int = 0) -> Part:
        if self.clusters is not None and inputs.log.candidates.probabilities is None:
            raise InputError(
                "--clusters needs a probability column in the logged table, since a class's "
                "propensity is the sum over its items; add it, or leave out --clusters to use the "
                "nearest old item"
            )
        proxy = Nearest() if self.clusters is None else KMeans(self.clusters, seed=self.seed)
        # The verdict builds on a user's own model, and no seed may move a verdict.
        model = DefaultModel(self.seed if self.reward_model is None else 0, self.reward_model)
        # Copies of one replay share its fitted model.
        first = Replay(inputs.log, next(iter(inputs.targets.values())), proxy, model)
        targets = {
            name: replace(first, candidates=lists, reward_model=inputs.predictions.get(name, model))
            for name, lists in inputs.targets.items()
        }
        return Part(
            targets, inputs.metrics, inputs.labels, inputs.shown_scores, number, inputs.visits
        )


class OnePiece(InMemory):
    """It is read once."""

    def __init__(self, inputs: Inputs, method: Method) -> None:
        super().__init__(method.part(inputs))
        self.whole, self.method, self._inputs = inputs.whole, method, inputs

    def inputs(self) -> Iterator[Inputs]:
        yield self._inputs


class Partitioned:
    """Each pass reads every partition again, so neither memory nor disk ever holds them all."""

    def __init__(
        self,
        partitions: Sequence[Partition],
        items: Items | None,
        options: InputOptions,
        weighted: bool,
        method: Method,
        run: Map,
        progress: Progress,
    ) -> None:
        self._partitions, self._run, self._progress, self.method = partitions, run, progress, method
        slots, headers = self._total(partial(outline, options), "Listing")
        options = replace(options, slots=slots, in_partitions=headers)
        listing = items.listing if items else None
        self._read = partial(read_partition, items=listing, options=options, weighted=weighted)
        found, self.census = self._total(partial(_surveyed, self._read, options), "Checking")
        self.whole = settle(found, items, options)
        self.item_features = self.whole.item_features

    def inputs(self) -> Iterator[Inputs]:
        return (assemble(self._read(one), self.whole) for one in self._partitions)

    def total(self, compute: Callable[[Part], T], step: str) -> T:
        given = self._read, self.whole, self.method, self.census.n_events, compute
        return self._total(partial(_computed, *given), step)

    def _total(self, compute: Callable[[Partition], T], step: str) -> T:
        results = self._run(compute, self._partitions)
        return reduce(added, _reported(results, len(self._partitions), step, self._progress))


Logs = OnePiece | Partitioned


def _surveyed(
    read: Callable[[Partition], Checked], options: InputOptions, partition: Partition
) -> tuple[Survey, Census]:
    checked = read(partition)
    events, rows = checked.events, checked.rows
    rewards = {MAIN: events.rewards[rows], **checked.metrics}
    return survey(checked, options), Census.of(
        checked.group_keys(), events.requests.codes[rows], rewards
    )


def _computed(
    read: Callable[[Partition], Checked],
    whole: Whole,
    method: Method,
    n_events: int,
    compute: Callable[[Part], T],
    partition: Partition,
) -> T:
    checked = read(partition)
    inputs, keys = assemble(checked, whole), checked.group_keys()
    del checked
    log = replacing(inputs.log, _n_whole=n_events, _part=partition.number, _keys=keys)
    inputs = replace(inputs, log=log)
    return compute(method.part(inputs, partition.number))


def _reported(results: Iterator[T], count: int, step: str, progress: Progress) -> Iterator[T]:
    started = last = time.monotonic()
    for done, result in enumerate(results, 1):
        if done in (1, count) or time.monotonic() - last > SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            left = tqdm.format_interval((last - started) * (count - done) / done)
            progress(f"{step}: {done:,} of {count:,} partitions, {left} left in this pass")
        yield result


@contextmanager
def opened(
    whole: Partition,
    items: Any,
    options: InputOptions,
    weighted: bool,
    method: Method,
    partition_by: Sequence[str],
    scheduler: str | None,
    progress: Progress,
) -> Iterator[Logs]:
    if scheduler is not None:
        if not (partition_by and isinstance(scheduler, str)):
            raise InputError(f"--scheduler takes an address or {LOCAL}, and needs --partition-by")
        cluster.require_dask("--scheduler")
    partitions, options = (
        line_up(whole, partition_by, options) if partition_by else ([whole], options)
    )
    described = Items.read(items, options)
    if len(partitions) == 1:
        yield OnePiece(read_inputs(partitions[0], described, options, weighted), method)
    elif scheduler is None:
        yield Partitioned(partitions, described, options, weighted, method, map, progress)
    else:
        workers = min(cores(), len(partitions))
        with cluster.connected(
            None if scheduler == LOCAL else scheduler, workers, "--scheduler"
        ) as client:
            run = partial(cluster.on_cluster, client)
            yield Partitioned(partitions, described, options, weighted, method, run, progress)
