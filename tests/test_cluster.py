"""Sweeps on Dask, against a real scheduler and worker processes on loopback."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cgope.experiments import backends, cli
from studies import arguments, sweep

pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("no_figures")
BIN = Path(sys.executable).parent
MINE = """\
import time

def slow_mean(log, target):
    time.sleep(0.1)
    return log.rewards.mean()
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and two workers whose folder is not the command's."""
    folder, processes = tmp_path / "elsewhere", []
    folder.mkdir()

    def start(*words):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        processes.append(
            subprocess.Popen([BIN / "dask", *words, *local], cwd=folder, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port=0", "--scheduler-file=found.json")
        wait_for(
            lambda: (
                (folder / "found.json").exists()
                and (folder / "found.json").read_text().endswith("}")
            )
        )
        address = json.loads((folder / "found.json").read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads=1", "--no-nanny", "--local-directory=.")
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_sweep_with_the_users_own_code_survives_a_killed_worker(tmp_path, cluster, monkeypatch):
    address, workers = cluster
    monkeypatch.chdir(tmp_path)
    Path("only_here.py").write_text(MINE)
    overrides = ["repetitions=20", "proxy.k=[2,8]", "+estimators.Mine._target_=only_here.slow_mean"]
    remote = arguments("remote", *overrides, "runner.backend=dask", f"runner.address={address}")
    command = subprocess.Popen([BIN / "cgope-sweep", *remote])
    wait_for(
        lambda: len(list(tmp_path.glob("remote/.checkpoints/*/*.json"))) >= 8 or command.poll()
    )
    assert command.poll() is None
    workers[0].kill()
    assert command.wait(120) == 0
    local = sweep(tmp_path / "local", *overrides)
    for table in ("summary.csv", "estimates.csv", "cells.csv"):
        assert (tmp_path / "remote/figure1" / table).read_bytes() == (local / table).read_bytes()


def test_without_an_address_it_starts_its_own_cluster(tmp_path):
    own = sweep(tmp_path / "own", "runner.backend=dask") / "summary.csv"
    assert own.read_bytes() == (sweep(tmp_path / "local") / "summary.csv").read_bytes()


def test_its_own_workers_leave_ctrl_c_to_the_command():
    with backends.connect("dask", 1, None) as execute:
        handlers = execute.args[0].run(signal.getsignal, signal.SIGINT)
    assert list(handlers.values()) == [signal.SIG_IGN]


def test_an_address_needs_the_backend(tmp_path, capsys):
    assert cli.sweep(arguments(tmp_path, "runner.address=tcp://127.0.0.1:1")) == 2
    assert "with runner.backend=dask" in capsys.readouterr().err
