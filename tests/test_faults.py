"""A run that meets trouble ends in the right table or a clear error."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from cgope.experiments import cli, running
from studies import arguments, read, sweep

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize("doomed", ["1.json", "estimates.csv", "summary.csv"])
def test_a_full_disk(tmp_path, monkeypatch, capsys, doomed):
    expected = read(sweep(tmp_path / "whole", "repetitions=4"))
    sweep(tmp_path / "cut", "repetitions=1")
    replace = Path.replace

    def failing(scratch, path):
        if path.name == doomed and "replaced" not in path.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(scratch, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        assert cli.sweep(arguments(tmp_path / "cut", "repetitions=4")) == 1
    assert "No space left on device" in capsys.readouterr().err
    folder = tmp_path / "cut/figure1"
    if (folder / "summary.csv").exists():
        assert (
            f"repetitions: {read(folder).repetitions[0]}\n" in (folder / "config.yaml").read_text()
        )
    assert read(sweep(tmp_path / "cut", "repetitions=4")).equals(expected)


calls = []


def fails_once(log, target):
    calls.append(1)
    return 1 / (len(calls) != 3)


def test_a_repetition_that_raises(tmp_path, capsys):
    texts = arguments(tmp_path, "+estimators.Mine._target_=test_faults.fails_once")
    assert cli.sweep(texts) == 1
    message = capsys.readouterr().err
    assert (
        "repetition 2" in message and "ZeroDivisionError" in message and "in fails_once" in message
    )
    assert not (tmp_path / "figure1").exists()
    assert cli.sweep(texts) == 0
    assert (len(calls), set(read(tmp_path / "figure1").repetitions)) == (4, {3})


def test_a_second_run_in_the_same_folder_is_refused(tmp_path, monkeypatch, capsys):
    tabulate, statuses = running.tabulate, []

    def meanwhile(*work):
        monkeypatch.setattr(running, "tabulate", tabulate)
        statuses.append(cli.sweep(arguments(tmp_path, "seed=1")))
        statuses.append(cli.sweep(arguments(tmp_path, experiment="figure3")))
        return tabulate(*work)

    monkeypatch.setattr(running, "tabulate", meanwhile)
    sweep(tmp_path)
    assert statuses == [2, 0]
    assert "another run is writing" in capsys.readouterr().err


def test_kernels_run_where_no_cache_can_be_written():
    code = "import cgope; print(cgope.Candidates.from_lists([[4, 2]]).n_items)"
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    assert subprocess.check_output([sys.executable, "-c", code], env=nowhere, text=True) == "5\n"
