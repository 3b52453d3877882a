"""Run release 0.1 on the logs of a finished calibration_swaps folder, and write its release.csv.

It needs the git history. `make figures` then puts the release beside today's method.
"""

import argparse
import io
import json
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cgope.experiments.analysis.results import Results, write_csv
from cgope.experiments.calibration.recording import VERDICTS
from cgope.experiments.calibration.swaps import RELEASE_FILE
from cgope.experiments.plan.jobs import plan
from cgope.experiments.run.repetition import generators

from cgope import Candidates, Log
from cgope.data.candidates import take

RELEASE = "c814886"
SERVER = """
import json, pickle, sys, cgope
while sys.stdin.buffer.peek(1):
    options = dict(context="x", group="user", keys=dict(logged="user", target="user"))
    result = cgope.evaluate(*pickle.load(sys.stdin.buffer), estimators="IPS", **options)
    print(json.dumps(result.to_dict()["comparisons"][0]), flush=True)
"""


def tables(log: Log, target: Candidates) -> list[dict[str, Any]]:
    """The release reads only differences within a list, so probabilities say all that scores do."""
    assert log.groups is not None and log.item_features is not None
    users, first = np.unique(log.groups, return_index=True)

    def listed(candidates: Candidates) -> dict[str, Any]:
        lists = take(candidates, first)
        return {
            "user": lists.repeat(users),
            "item_id": lists.items,
            "probability": lists.probabilities,
        }

    events = {"request_id": np.arange(len(log)), "user": log.groups, "item_id": log.items}
    items = {"item_id": np.arange(len(log.item_features)), "v": log.item_features}
    return [
        events | {"reward": log.rewards, "x": log.contexts},
        listed(log.candidates),
        listed(target),
        items,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    config = Results.read(folder).config
    texts = [f"experiment={config['experiment']}", *config["overrides"]]
    (job,) = plan(texts, multirun=False, config_dirs=[], everything=False)
    source = subprocess.check_output(
        ["git", "archive", RELEASE, "cgope"], cwd=Path(__file__).parents[1]
    )
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(fileobj=io.BytesIO(source)) as archive:
            archive.extractall(scratch, filter="data")
        with subprocess.Popen(
            [sys.executable, "-c", SERVER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": scratch},
        ) as release:
            assert release.stdin and release.stdout
            for number, cell in enumerate(job.cells):
                for repetition in range(config["repetitions"]):
                    for_log, for_target = generators(cell, repetition)
                    log = cell.environment.sample_log(cell.n, for_log)
                    pickle.dump(
                        tables(log, cell.environment.sample_target(log, for_target)), release.stdin
                    )
                    release.stdin.flush()
                    found = json.loads(release.stdout.readline())
                    found["verdict"] = VERDICTS[found["verdict"]]
                    kept = {
                        f"release.{k}": found[k]
                        for k in ("lift", "lift_low", "lift_high", "verdict")
                    }
                    rows.append({"cell": number, "repetition": repetition} | kept)
    write_csv(folder / RELEASE_FILE, pd.DataFrame(rows))
    print(f"Wrote {folder / RELEASE_FILE}")


if __name__ == "__main__":
    main()
