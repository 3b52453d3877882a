"""Run a command's jobs, and write what they give."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cgope import InputError

from .jobs import Job
from .presenting import present
from .runner import Runner
from .storage import Checkpoints
from .tabulating import tabulate, truth_requests


def run(jobs: Sequence[Job]) -> None:
    """Jobs with equal runner settings share one pool, so a log that they share is drawn once."""
    by_runner: dict[Runner, list[Job]] = {}
    for job in jobs:
        by_runner.setdefault(_runner(job), []).append(job)
        _check_writable("output_dir", job.root)
    for runner in by_runner:
        _check_writable("runner.checkpoint_dir", runner.checkpoints.folder)
    for runner, its_jobs in by_runner.items():
        _run_together(runner, its_jobs)


def _run_together(runner: Runner, jobs: list[Job]) -> None:
    wanted = [(cell, job.config["repetitions"]) for job in jobs for cell in job.cells]
    finished = iter(runner.repeat(wanted))
    records = [[next(finished) for _ in job.cells] for job in jobs]
    pairs = list(zip(jobs, records, strict=True))
    known = iter(runner.truths([one for job, rows in pairs for one in truth_requests(job, rows)]))
    for job, rows in pairs:
        truths = [next(known) for _ in job.cells]
        results = tabulate(job, rows, truths)
        if moved := results.write(job.folder):
            print(f"Moved the results of other settings to {moved}", file=sys.stderr)
        present(job.folder)
        for warning in results.config["warnings"]:
            print(f"Warning: in {job.name}, {warning}", file=sys.stderr)
        print(f"Wrote {job.folder}")


def _runner(job: Job) -> Runner:
    settings = job.config["runner"]
    default = (job.root if job.config["output_dir"] else Path("outputs")) / ".checkpoints"
    folder = Path(str(settings["checkpoint_dir"] or default)).expanduser()
    return Runner(Checkpoints(folder), settings["backend"], settings["n_jobs"])


def _check_writable(key: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{key}: cannot write in {folder} ({error.strerror})") from None
