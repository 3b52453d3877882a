"""The field's other estimators, against their twins."""

import re

import numpy as np
import pytest
import twins
from hypothesis import given, settings
from studies import read, sweep
from tables import evaluate, example
from worlds import as_arrays, random_world, run, seeds

import cgope
from cgope import cli, rivals
from cgope.proxies.catalogue import cluster

NAMES = ["SNDR", "Switch-DR", "DRos", "MIPS", "OffCEM", "Similarity"]


@settings(max_examples=30)
@given(seeds)
def test_each_agrees_with_its_twin(seed):
    events, features = random_world(seed, n=20)
    log, target, predictions = as_arrays(events, features)
    replay = cgope.Replay(log, target, cgope.Nearest(), predictions)
    found = {name: one.value for name, one in run(events, features, estimators=NAMES).items()}
    found |= {
        "MIPS": rivals.mips(log, replay, 3).value,
        "OffCEM": rivals.offcem(log, replay, 3).value,
    }
    expected = twins.rivals(events, features, cluster(features, 3, 0), rivals.THRESHOLDS)
    assert found == pytest.approx(expected)


def test_limiting_cases():
    events, features = random_world(0, n=30, new_items=False)
    log, target, predictions = as_arrays(events, features)
    replay, plain = cgope.Replay(log, target, cgope.Nearest(), predictions), run(events, features)
    assert rivals.switch_dr(log, replay, [np.inf]).value == pytest.approx(plain["DR"].value)
    assert rivals.dros(log, replay, [1e-12]).value == pytest.approx(plain["DM"].value)
    assert rivals.mips(log, replay, 12).value == pytest.approx(plain["IPS"].value)
    assert rivals.mips(log, replay, 1).value == pytest.approx(log.rewards.mean())
    with pytest.raises(cgope.InputError, match="thresholds"):
        rivals.switch_dr(log, replay, [])


def test_the_command_runs_them_only_when_they_are_named(tmp_path, capsys):
    named = evaluate(tmp_path, capsys, example(), f"--estimators={','.join(NAMES).lower()}")
    assert list(named["targets"][0]["estimates"]) == NAMES
    (usual,) = evaluate(tmp_path, capsys, example())["targets"]
    assert not set(NAMES) & {*usual["estimates"], *usual["skipped"]}


@pytest.mark.usefixtures("no_figures")
def test_a_sweep_takes_them(tmp_path):
    summary = read(sweep(tmp_path, "estimators=[paper,rivals]"))
    assert list(summary.estimator[8:]) == NAMES and summary.mse.gt(0).all()


def test_the_help_names_every_estimator(capsys):
    with pytest.raises(SystemExit):
        cli.main(["evaluate", "--help"])
    words = re.findall(r"[\w-]+", re.sub(r"-\s+", "-", capsys.readouterr().out))
    assert {*cgope.estimators.BUILT_IN, *cgope.estimators.ON_REQUEST} <= set(words)


@pytest.mark.parametrize("own", [cgope.estimators.ips, ["DR", cgope.estimators.ips]])
def test_a_function_without_a_name_is_refused(own):
    with pytest.raises(cgope.InputError, match="with their names"):
        cgope.evaluate(*example().values(), estimators=own)
