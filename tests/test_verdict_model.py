"""The models behind the recommended value, against their dense twin."""

import dense_twin as twin
import numpy as np
import pytest
from cgope.verdict.facts import describe
from cgope.verdict.model.basis import Basis, item_tables
from cgope.verdict.model.sample import Sample
from cgope.verdict.model.scale import Scale
from cgope.verdict.study import study
from hypothesis import given, settings
from scipy.special import expit, logit
from worlds import seeds

import cgope
from cgope.data.log import with_candidates
from cgope.verdict import levels, sampling, support, tuning
from cgope.verdict.assess import Settings, assess
from cgope.verdict.cuts import WHOLE
from cgope.verdict.model import posterior
from cgope.verdict.parts import MAIN, InMemory, Part
from cgope.verdict.settings import FROM_ARRAYS

QUICK = Settings({"IPS": cgope.estimators.ips})


def studied(target):
    facts = describe(InMemory(Part({"target": target})), QUICK, FROM_ARRAYS)
    return facts, study("target", facts, QUICK, FROM_ARRAYS)


def recommended(target):
    return assess({"target": target}, QUICK)["target"].recommended


@settings(max_examples=5)
@given(seeds)
def test_support_and_rows(seed):
    world = twin.random_dense(seed)
    target = world.replay()
    (facts, own), events = studied(target), np.arange(len(world.shown))
    found, where = own.view.support, support.whereabouts(target, facts.tallies.showings, events)
    weights, unsupported = twin.support(world)
    assert found.weights == pytest.approx(weights)
    assert found.unsupported == pytest.approx(unsupported.sum(axis=1))
    assert where.by_item == pytest.approx(unsupported.mean(axis=0))
    assert where.never_logged == pytest.approx(world.target[:, -1].mean())
    each = (world.target - unsupported) / np.where(world.logged > 0, world.logged, 1)
    mean = (world.logged * each).sum(axis=1)
    assert found.variances == pytest.approx((world.logged * each**2).sum(axis=1) - mean**2)
    design = own.modelling[MAIN].rule.design
    items = item_tables(facts.sample.shared.columns)(design)
    basis, rows = Basis(own.view, design, items), world.at_shown(twin.rows(world))
    np.testing.assert_allclose(basis.shown(events), rows, atol=1e-10)
    coefficients = np.random.default_rng(seed).normal(size=(2, rows.shape[1]))
    np.testing.assert_allclose(basis.times(coefficients, events), coefficients @ rows.T, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_value_its_error_and_its_allowance(seed):
    world = twin.random_dense(seed)
    target, low, span = world.replay(), world.rewards.min(), np.ptp(world.rewards)
    modelling, y = studied(target)[1].modelling[MAIN], (world.rewards - low) / span
    models = dict(zip(modelling.models.recipes, modelling.models.posteriors, strict=True))
    dense = {
        name: twin.reading(world, m.centre, m.penalty)
        for name, m in models.items()
        if name != "proxies"
    }
    result = assess({"target": target}, QUICK)["target"]
    best = result.recommended
    for name, (value, *_) in dense.items():
        assert best.choice["readings"][name]["value"] == pytest.approx(low + span * value, abs=2e-4)

    value, terms, _, h = (
        (a + b) / 2 for a, b in zip(dense["scores"], dense["ranker"], strict=True)
    )
    assert best.value == pytest.approx(low + span * value, abs=2e-4)
    error = span * twin.std_error(terms, world.groups)
    assert result.blend.std_error == pytest.approx(error, rel=2e-3)

    unsupported, level = twin.support(world)[1], twin.rows(world)[:, :, -3]
    mass, mean = unsupported.sum(axis=1).mean(), np.average(h, weights=unsupported)
    assert best.tipping_point.estimated == pytest.approx(low + span * mean, abs=5e-4)
    unit = min(y.std() / (2 * y.mean() * (1 - y.mean())), 1)
    unseen = (unsupported / (1 + world.logged.sum(axis=0))).sum() / unsupported.sum()
    strength = min(models["ranker"].coefficients[-3] / unit / tuning.STRONG_SLOPE, 1)
    worse, better = (
        strength * np.array(tuning.WITH_ONE_RANKER)
        + (1 - strength) * np.array(tuning.WITHOUT_LEVELS)
        + unseen * np.array(tuning.UNSEEN)
    )
    poor = np.clip(-np.average(level, weights=unsupported), 0, tuning.MOST_POOR)
    rejected = logit(mean) - logit(mean - max(value - dense["rejection"][0], 0) / mass)
    signs = (rejected + max(models["scores"].coefficients[-6], 0)) / unit
    worse += tuning.UNSEEN_AND_POOR * unseen * poor
    worse += min(tuning.REJECTION_WEIGHT * signs, tuning.MOST_FOR_REJECTION)
    below = max(mass * (mean - expit(logit(mean) - unit * worse)), value - dense["scores"][0])
    above = max(mass * (expit(logit(mean) + unit * better) - mean), dense["scores"][0] - value)
    features = models["proxies"]
    line = twin.departure(
        world, twin.reading(world, features.centre, features.penalty)[3], features.dispersion / 4
    )
    logits = line(np.average(level, weights=unsupported))
    assert modelling.readings[WHOLE].local == pytest.approx(logits, abs=1e-3)
    shifts = dense["requests"][0] - dense["scores"][0], mass * (expit(logit(mean) + logits) - mean)
    below, above = max(below, below / 2 - min(shifts)), max(above, above / 2 + max(shifts))
    parts = best.parts["value"]
    found = parts.extrapolation_below, parts.extrapolation_above
    assert found == pytest.approx((span * below, span * above), rel=5e-3)


def test_the_evidence_finds_each_blocks_variance():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.ones(8000), rng.normal(size=(8000, 60))])
    theta = np.concatenate([[-1], rng.normal(0, 0.15, 30), np.zeros(30)])
    y = 1.0 * (rng.random(8000) < expit(rows @ theta))
    whole = Sample(Scale.of(y), y, np.ones(8000), np.arange(8000), np.ones(8000))
    blocks = np.repeat([0, 1, 2], [1, 30, 30])
    model = posterior.fit(rows, whole, blocks, {0: posterior.FREE})
    assert model.prior[1] == pytest.approx(np.mean(theta[1:31] ** 2), rel=0.2)
    assert model.prior[31] < model.prior[1] / 50
    assert model.dispersion == pytest.approx(1, abs=0.03)
    copies = Sample(whole.scale, *(np.tile(one, 3) for one in whole[1:]))
    again = posterior.fit(np.tile(rows, (3, 1)), copies, blocks, {0: posterior.FREE})
    assert again.std_error(1) == pytest.approx(model.std_error(1), rel=0.01)


@pytest.mark.parametrize("seed", [0, 1])
def test_fitting_on_a_sample_moves_the_value_by_less_than_its_error(seed, monkeypatch):
    target = twin.random_dense(seed, n=6000).replay()
    whole = recommended(target).parts["value"]
    monkeypatch.setattr(tuning, "SAMPLE_EVENTS", 1000)
    monkeypatch.setattr(tuning, "TESTED_EVENTS", 2000)
    part = recommended(target).parts["value"]
    assert 0 < abs(part.value - whole.value) < (whole.sampling + whole.model) / 2
    assert part.sampling + part.model == pytest.approx(whole.sampling + whole.model, rel=0.15)


def test_the_sample_keeps_rare_rewards(monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_EVENTS", 200)
    lists = cgope.Candidates.from_lists([[0]], [[1.0]], index=[0] * 5000)
    log = cgope.Log([0] * 5000, np.arange(5000) % 500 == 0, lists)
    part = Part({"target": cgope.Replay(log, lists, cgope.Nearest())})
    ((some, weights),) = sampling.draw(part, InMemory(part).census).for_fits[MAIN]
    assert some.log.rewards.sum() == weights @ some.log.rewards == 10
    assert (len(weights), weights.sum()) == pytest.approx((200, 5000), rel=0.2)


@settings(max_examples=10)
@given(seeds)
def test_shared_items_recover_the_scores_from_probabilities_alone(seed):
    world = twin.random_dense(seed)
    given, events = world.replay(), np.arange(400)
    old, new = (
        cgope.Candidates(one.offsets, one.items, one.probabilities)
        for one in (given.log.candidates, given.candidates)
    )
    target = cgope.Replay(with_candidates(given.log, old), new, cgope.Nearest())
    found, _ = levels.find_levels("target", target, pairs := levels.pair(target), None, False)
    centres = np.nanmean(np.where(world.logged > 0, world.scores, np.nan), axis=1, keepdims=True)
    expected = (world.scores - centres) / 0.5
    lists = support.split_lists(target, events)[0]
    tied = lists.repeat((world.logged * world.target).any(axis=1))
    assert found.shown(pairs, None) == pytest.approx(world.at_shown(expected))
    offered = found.slope * np.log(new.probabilities) + lists.repeat(found.offsets(pairs))
    assert offered[tied] == pytest.approx(expected[world.target > 0][tied])
