"""The package as users get it: from a wheel and from git, in a new environment."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from pages import ROOT, blocks
from studies import SMALL_WORLD, arguments, read

pytestmark = pytest.mark.install


def run(*command, cwd=None):
    # A new install compiles every kernel again, and on logs this small optimising does not pay.
    environment = os.environ | {"NUMBA_OPT": "0"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the sources, so that building leaves nothing in the working tree."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("cgope", "conf", "experiments"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def commands(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", wheel)
    return folder / "bin"


def test_the_wheel_holds_every_source_under_one_name(wheel, source):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {
        str(Path(prefix, path.relative_to(source)))
        for name, prefix in (("cgope", ""), ("conf", "cgope"), ("experiments", "cgope"))
        for path in (source / name).rglob("*")
        if path.is_file()
    }


def reproduce(commands, folder, *overrides):
    quick = ["n=60", "repetitions=2", "runner.n_jobs=1", *SMALL_WORLD]
    printed = run(commands / "cgope-reproduce", *quick, *overrides, cwd=folder)
    (ledger,) = folder.glob("outputs/*/claims.csv")
    assert set(read(ledger.parent, "claims").verdict) == {"inconclusive"}
    assert (ledger.parent / "figure1/figure1.pdf").stat().st_size > 1000
    return printed


def test_reproduce_runs_in_an_empty_folder(commands, tmp_path):
    assert "pip install 'cgope[learn]'" in reproduce(commands, tmp_path)


def test_the_estimator_of_the_docs_reaches_tables_and_figures(commands, tmp_path):
    for text in blocks("docs/sweeps.md", "python") + blocks("docs/sweeps.md", "yaml"):
        name = re.search(r"# (my_conf/[\w/.]+)", text)[1]
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    own = ["--config-dir", "my_conf", "estimators=[paper,clipped]", "runner.n_jobs=2", "-m"]
    overrides = arguments("out", *own, "environment.eta0=1", experiment="figure1,figure2,noise")
    run(commands / "cgope-sweep", *overrides, cwd=tmp_path)
    labels = (
        "import sys, pathlib; from cgope.experiments import figures\n"
        "from cgope.experiments.analysis import results\n"
        "r = results.Results.read(pathlib.Path(sys.argv[1]))\n"
        "for axes in figures.KINDS[r.config['figure']['kind']](r).axes:\n"
        "    print(axes.get_title(), axes.get_legend_handles_labels()[1])"
    )
    for name in ("figure1", "figure2", "noise"):
        folder = tmp_path / "out" / name / "default"
        assert read(folder).query("estimator == 'ClippedPDR'").mse.gt(0).sum() > 0
        assert "ClippedPDR" in run(commands / "python", "-c", labels, folder, cwd=tmp_path)
    swept = read(tmp_path / "out/noise/default").query("estimator == 'ClippedPDR'")
    assert swept["environment.reward_std"].tolist() == [0, 0.1, 0.3, 1]


def test_an_install_from_git_reproduces(commands, source, tmp_path):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", *identity, "commit", "--no-gpg-sign", "-m", "Test", cwd=source)
    run(commands / "pip", "install", "--no-deps", "--force-reinstall", f"git+{source.as_uri()}")
    assert "pip install 'cgope[learn]'" not in reproduce(commands, tmp_path, "experiment=figure1")
