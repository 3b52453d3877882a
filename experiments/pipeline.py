"""Run a command's jobs, and write what they give."""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout

from cgope import InputError

from .analysis.results import write_csv
from .analysis.tabulating import tabulate, truth_requests
from .plan.jobs import Job
from .presenting import present
from .run.backends import connect
from .run.checkpoints import Checkpoints
from .run.scheduler import Runner


class Place(NamedTuple):
    """Where a job runs, and keeps its checkpoints."""

    backend: str
    n_jobs: int
    address: str | None
    checkpoints: Path


def run(jobs: Sequence[Job]) -> None:
    """Jobs with equal runner settings share one pool, so a log that they share is drawn once."""
    by_place: dict[Place, list[Job]] = {}
    for job in jobs:
        by_place.setdefault(_place(job), []).append(job)
        _check_writable("output_dir", job.root)
    for place in by_place:
        _check_writable("runner.checkpoint_dir", place.checkpoints)
    with ExitStack() as locks:
        for folder in dict.fromkeys((job.root / job.name).resolve() for job in jobs):
            locks.enter_context(_lock(folder))
        for place, its_jobs in by_place.items():
            with connect(place.backend, place.n_jobs, place.address) as execute:
                _run_together(Runner(Checkpoints(place.checkpoints), execute), its_jobs)
        _merge([job for job in jobs if job.subfolder])


def _lock(folder: Path) -> Any:
    """The operating system lets it go when this process ends, however it ends."""
    try:
        return FileLock(folder.with_name(f".{folder.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another run is writing to {folder}; wait for it, or choose another output_dir"
        ) from None


def _run_together(runner: Runner, jobs: list[Job]) -> None:
    finished = iter(runner.repeat([block for job in jobs for row in job.worlds for block in row]))
    records = [[[next(finished) for _ in row] for row in job.worlds] for job in jobs]
    pairs = list(zip(jobs, records, strict=True))
    known = iter(runner.truths([one for job, rows in pairs for one in truth_requests(job, rows)]))
    for job, rows in pairs:
        truths = [[next(known) for _ in row] for row in job.worlds]
        results = tabulate(job, rows, truths)
        if moved := results.write(job.folder):
            print(f"Moved the results of other settings to {moved}", file=sys.stderr)
        present(job.folder)
        for warning in results.config["warnings"]:
            print(f"Warning: in {job.name}, {warning}", file=sys.stderr)
        print(f"Wrote {job.folder}")


def _merge(jobs: list[Job]) -> None:
    """Put the summaries of an experiment's -m jobs in one table, beside its folder of jobs."""
    by_experiment: dict[Path, dict[str, pd.DataFrame]] = {}
    for job in jobs:
        summary = pd.read_csv(job.folder / "summary.csv", dtype=str, keep_default_na=False)
        by_experiment.setdefault(job.folder.parent, {})[job.subfolder] = summary
    for folder, summaries in by_experiment.items():
        merged = folder.with_name(f"{folder.name}_merged.csv")
        write_csv(merged, pd.concat(summaries, names=["job"]).reset_index("job"))
        print(f"Wrote {merged}")


def _place(job: Job) -> Place:
    settings = job.config["runner"]
    default = (job.root if job.config["output_dir"] else Path("outputs")) / ".checkpoints"
    folder = Path(str(settings["checkpoint_dir"] or default)).expanduser()
    return Place(settings["backend"], settings["n_jobs"], settings["address"], folder)


def _check_writable(key: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{key}: cannot write in {folder} ({error.strerror})") from None
