"""The recommended value, its interval and its verdict."""

import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from cgope.experiments.environments.stress import Stress
from hypothesis import given, settings
from omegaconf import OmegaConf
from worlds import as_arrays, random_world, seeds

import cgope
from cgope.data.candidates import take
from cgope.data.log import replacing
from cgope.verdict.advice import advise
from cgope.verdict.compare import appraise
from cgope.verdict.interval import Interval
from cgope.verdict.model import posterior
from cgope.verdict.model.basis import FEATURES, Basis

SHARED = {"same_for_all": ["logged", "target"]}


def stress(**changes):
    defaults = dict(OmegaConf.load(files("cgope.conf") / "environment/stress.yaml"))
    del defaults["_target_"]
    small = {"n_requests": 1500, "n_items": 200, "n_candidates": 15, "item_dim": 5}
    return Stress(**defaults | small | {"visible_features": 5} | changes)


def replayed(world, n=1000, seed=0):
    rng = np.random.default_rng(seed)
    log = world.sample_log(n, rng)
    return cgope.Replay(log, world.sample_target(log, rng), cgope.Nearest())


def interval(replay, **options):
    return appraise(replay, 0.95, **options).uncertain.interval()


def tables(replay):
    log, rows = replay.log, np.arange(len(replay.log))

    def listed(candidates):
        lists = take(candidates, rows)
        columns = {"item_id": lists.items, "probability": lists.probabilities}
        return pd.DataFrame({"request_id": lists.repeat(rows), **columns})

    events = pd.DataFrame({"request_id": rows, "item_id": log.items, "reward": log.rewards})
    events = events.assign(propensity=log.propensities, x=list(log.contexts))
    items = {"item_id": range(len(log.item_features)), "v": log.item_features}
    return events, listed(log.candidates), listed(replay.candidates), items


def policy(*probabilities):
    return pd.DataFrame({"item_id": range(len(probabilities)), "probability": probabilities})


def bandit(means, n, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    items = rng.integers(len(means), size=n)
    rewards = rng.normal(np.take(means, items), noise)
    return {"request_id": range(n), "item_id": items, "reward": rewards}


@settings(max_examples=15)
@given(seeds)
def test_the_targets_row_is_the_mean_of_its_items_rows(seed):
    """The twin shows each candidate in turn, and averages the rows."""
    log, target = as_arrays(*random_world(seed, n=8))[:2]
    basis, events = Basis(cgope.Replay(log, target, cgope.Nearest()), log.item_features), range(8)
    (offered, on_new), new = basis.offered(np.array(events)), np.zeros(len(basis.names))
    for event in events:
        lists, listed, heights = basis._opinions.on(np.array([event]))
        logged, total = take(log.candidates, np.array([event])), 0
        for item, probability, *opinion in zip(*lists[1:], listed, heights, strict=True):
            basis._log = replacing(log, items=np.full(8, item))
            basis._opinions.of_shown[event] = opinion
            row = probability * basis.shown(np.array([event]))[0]
            total += row
            new += row * (item not in logged.items[logged.probabilities > 0])
        assert offered[event] == pytest.approx(total)
    assert on_new == pytest.approx(new)


def test_each_block_of_a_row_holds_what_its_name_says():
    replay = replayed(stress(), 50)
    basis, events = Basis(replay, replay.log.item_features), np.arange(50)
    block = {name: basis.shown(events)[:, basis.names == name] for name in basis.names}
    item, context, features = block["item"], block["context"], replay.log.item_features
    shown = features[replay.log.items]
    assert item == pytest.approx((shown - shown.mean(axis=0)) * 12**0.5 / np.ptp(features, axis=0))
    assert block["item squares"] == pytest.approx(item**2)
    first, second = np.triu_indices(context.shape[1])
    assert block["context products"] == pytest.approx(context[:, first] * context[:, second])
    products = np.einsum("ij,ik->ijk", context, item).reshape(50, -1)
    assert block["context by item"] == pytest.approx(products)
    same = replay.log.items[:, None] == replay.log.items
    assert block["item effects"] @ block["item effects"].T == pytest.approx(100 * same)


def test_the_ridge_is_the_posterior_mean_and_drops_a_useless_block():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.ones(2000), rng.normal(size=(2000, 20))])
    names = np.array(["constant"] + [FEATURES[0]] * 10 + [FEATURES[1]] * 10)
    values = rows[:, 1:11] @ rng.normal(0, 0.25, 10) + rng.normal(0, 0.5, 2000)
    values = (values - values.mean()) / (unit := values.std())
    model = posterior.fit(posterior.Moments(names, rows.T @ rows, rows.T @ values, 2000), FEATURES)
    padded = np.vstack([rows, np.diag(np.sqrt(model.noise / model.prior))])
    twin = np.linalg.lstsq(padded, np.append(values, np.zeros(21)))[0]
    assert model.coefficients == pytest.approx(twin, abs=1e-9)
    assert model.noise == pytest.approx((0.5 / unit) ** 2, rel=0.1)
    assert model.prior[11] < model.prior[1] / 100


def test_the_statistical_parts_match_the_spread_of_the_estimates():
    """In a world that the model fits, they alone give the coverage, and sampling alone does not."""
    world = stress(eta0=1.0, eta1=1.0)
    found = [interval(replayed(world, 400, seed)) for seed in range(40)]
    errors = np.array([one.value for one in found]) - world.truth(0, 0).value
    sampling, model = np.mean([(one.sampling, one.model) for one in found], axis=0)
    assert (sampling + model) / 1.96 == pytest.approx(errors.std(), rel=0.3)
    assert sampling / 1.96 < 0.85 * errors.std()


@pytest.mark.parametrize(
    "trouble",
    [{"shape": "waves"}, {"eta0": 0.3, "eta1": 0.8, "visible_features": 2}, {"bare": True}],
    ids=["rough", "worse and weak", "bare"],
)
def test_the_interval_covers(trouble):
    world = stress(**trouble)
    found = [interval(replayed(world, seed=seed)) for seed in range(6)]
    assert sum(one.low <= world.truth(0, 0).value <= one.high for one in found) >= 5
    assert max(one.high - one.low for one in found) < 0.2


def test_a_fault_that_nothing_reveals_defeats_it():
    world = stress(cold_share=0.5, cold_penalty=0.5)
    assert interval(replayed(world)).low > world.truth(0, 0).value


def test_the_parts_add_up_and_follow_the_rewards_unit_and_sign():
    replay = replayed(stress(shape="steps"))
    one = interval(replay)
    assert one.value - one.low == pytest.approx(one.sampling + one.model + one.extrapolation_below)
    assert one.high - one.value == pytest.approx(one.sampling + one.model + one.extrapolation_above)
    assert one.extrapolation_below > one.extrapolation_above > 0
    costs = replace(replay, log=replacing(replay.log, rewards=7 - 1e4 * replay.log.rewards))
    mirrored = interval(costs, minimize=True)
    ends = np.array([mirrored.high, mirrored.value, mirrored.low])
    assert (7 - ends) / 1e4 == pytest.approx([one.low, one.value, one.high])


def test_k_means_is_chosen_only_where_the_nearest_items_weights_are_wild():
    def choice(**changes):
        replay = replayed(stress(n_items=600, n_candidates=50, **changes))
        return appraise(replay, 0.95).choice["proxy"]

    assert choice() == choice(logged_temperature=0.015, bare=True) == "nearest"
    assert choice(logged_temperature=0.015) == "kmeans"


def test_without_new_items_it_is_dr():
    events, logged, _, items = tables(replayed(stress()))
    sharper = logged.assign(score=np.log(logged.probability)).drop(columns="probability")
    result = cgope.evaluate(events, logged, sharper, items, context="x", temperature=0.2)
    best, dr = result["target"].recommended, result["target"].estimates["DR"]
    assert (best.value, best.low, best.high) == pytest.approx((dr.value, dr.ci_low, dr.ci_high))
    lift = dr - result.logged
    assert (best.lift_low, best.lift_high) == pytest.approx((lift.ci_low, lift.ci_high))
    assert (best.choice["estimator"], best.tipping_point) == ("DR", None)


@pytest.mark.parametrize(
    ("changes", "minimize", "verdict"),
    [
        ({"eta0": 1.0, "eta1": 0.1}, False, "better"),
        ({"eta0": 0.1, "eta1": 1.0}, False, "worse"),
        ({"eta0": 0.1, "eta1": 0.1}, False, "undecided"),
        ({"eta0": 1.0, "eta1": 0.1}, True, "worse"),
    ],
)
def test_the_verdict(changes, minimize, verdict):
    result = cgope.evaluate(*tables(replayed(stress(**changes))), context="x", minimize=minimize)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    best, comparison = found["targets"][0]["recommended"], found["comparisons"][0]
    assert best["verdict"] == comparison["verdict"] == verdict
    assert (
        best["lift"] == comparison["lift"] == pytest.approx(best["value"] - found["logged_value"])
    )
    assert (best["advice"] is None) == (verdict != "undecided")
    assert verdict in str(result).lower()
    assert "not guaranteed" in " ".join(str(result).split())


def test_options_of_the_estimators_and_listed_zeros_do_not_move_it():
    events, logged, target, items = tables(replayed(stress()))
    zeros = pd.DataFrame({"request_id": events.request_id, "item_id": events.item_id})
    padded = pd.concat([target, zeros.assign(probability=0.0)])
    padded = padded.drop_duplicates(["request_id", "item_id"])
    plain = cgope.evaluate(events, logged, target, items, estimators="DM,IPS")
    other = cgope.evaluate(events, logged, padded, items, estimators="IPS", max_weight=1)
    first, second = (one["target"].recommended for one in (plain, other))
    assert (first.low, first.high) == pytest.approx((second.low, second.high))


def test_targets_that_share_their_new_items_share_their_doubt():
    events, logged, target, items = tables(replayed(stress(shape="waves")))
    targets = {"first": target, "same": target, "old": logged}
    result = cgope.evaluate(events, logged, targets, items, estimators="IPS", baseline="first")
    same, old = (result[name].recommended for name in ("same", "old"))
    assert (same.lift_low, same.lift_high, same.verdict) == (0, 0, "undecided")
    assert (same.advice.action, same.tipping_point) == ("none", None)
    own = result["first"].recommended.parts["value"]
    assert old.parts["lift"].extrapolation_above == pytest.approx(own.extrapolation_below)


def test_the_users_predictions_count_where_features_say_nothing():
    rng = np.random.default_rng(0)
    worth = rng.normal(size=(3000, 3)) + np.array([0, 0, 1])
    events = pd.DataFrame(bandit([0, 0], 3000, noise=0.3))
    events["prediction"] = worth[events.request_id, events.item_id]
    events["reward"] += events.prediction
    target = pd.concat(
        events[["request_id"]].assign(item_id=item, probability=0.5, prediction=worth[:, item])
        for item in (1, 2)
    )
    result = cgope.evaluate(
        events, policy(0.5, 0.5), target, predictions=True, same_for_all="logged"
    )
    assert result["target"].recommended.value == pytest.approx(worth[:, 1:].mean(), abs=0.03)


def test_one_unknown_item_is_as_uncertain_as_items_differ():
    means = np.random.default_rng(0).normal(size=30)
    target = {"item_id": [30], "probability": [1]}
    result = cgope.evaluate(bandit(means, 3000), policy(*[1 / 30] * 30), target, **SHARED)
    best = result["target"].recommended
    assert best.parts["value"].model > 1.5 * means.std()
    assert (best.verdict, best.advice.action, best.advice.logged_events) == (
        "undecided",
        "explore",
        None,
    )


def test_the_tipping_point_by_hand():
    """Item 2 is new, has 40% of the target, and is nearest to item 1."""
    events = {"request_id": range(4), "item_id": [0, 0, 1, 1], "reward": [1, 1, 3, 3]}
    items = {"item_id": range(3), "x": [0, 1, 1.2]}
    result = cgope.evaluate(events, policy(0.5, 0.5), policy(0.3, 0.3, 0.4), items, **SHARED)
    best = result["target"].recommended
    point = best.tipping_point
    assert (point.mass, point.proxies) == pytest.approx((0.4, 3))
    assert best.value + 0.4 * (point.break_even - point.estimated) == pytest.approx(2)
    assert point.shortfall == pytest.approx(3 - point.break_even)


@pytest.mark.parametrize("share", [0.5, 1e-4])
@pytest.mark.parametrize("given", [False, True], ids=["features", "predictions"])
def test_the_new_items_estimate_does_not_depend_on_their_share(share, given):
    events = pd.DataFrame(bandit([1, 2, 3], 2000, noise=0.2))
    events["prediction"] = events.item_id + 1
    target = policy(*[(1 - share) / 3] * 3, share).assign(prediction=[1, 2, 3, 2.5])
    items = None if given else {"item_id": range(4), "x": [1, 2, 3, 2.5]}
    result = cgope.evaluate(
        events, policy(*[1 / 3] * 3), target, items, predictions=given, **SHARED
    )
    assert result["target"].recommended.tipping_point.estimated == pytest.approx(2.5, abs=0.5)


def test_one_greedy_policy_in_two_forms_is_not_told_apart():
    events, logged, target, items = tables(replayed(stress(shape="waves", n_candidates=5)))
    scores = target.rename(columns={"probability": "score"})
    pick = target.loc[target.groupby("request_id").probability.idxmax()].assign(probability=1)
    result = cgope.evaluate(
        events, logged, {"a": scores, "b": pick}, items, temperature=0, estimators="IPS"
    )
    lift = result.comparisons[-1].lift
    assert lift.value != 0 and lift.low < 0 < lift.high


def test_nothing_leaves_the_rewards_range():
    events = bandit([0, 0], 40)
    events["reward"] = events["item_id"] * (np.arange(40) < 10)
    items = {"item_id": range(3), "x": [0, -1, 9]}
    result = cgope.evaluate(events, policy(0.5, 0.5), policy(0, 0, 1), items, **SHARED)
    best = result["target"].recommended
    assert 0 <= best.low <= best.value <= best.high <= 1
    assert best.lift == pytest.approx(best.value - result.logged.value)
    assert best.lift_low >= -result.logged.ci_high


def test_the_advised_number_of_events_mostly_settles_it():
    def run(n, seed):
        arguments = bandit([5, 5.2], n, seed), policy(0.5, 0.5), policy(0.1, 0.9)
        return cgope.evaluate(*arguments, estimators="IPS", **SHARED)["target"].recommended

    pilot = run(200, 0).parts["lift"]
    advice = advise(replace(pilot, value=0.08), 5.1, 200, 0, 0, 1)  # at the true lift
    assert advice.action == "more_logs"
    assert (
        28 <= sum(run(advice.logged_events, seed).verdict == "better" for seed in range(40)) <= 38
    )


def test_doubt_about_new_items_calls_for_exploring():
    lift = Interval(0.01, -0.022, 0.022, 0.001, 0.001, 0.03, 0.01)
    advice = advise(lift, 0.2, 10_000, 0, 0.25, 0.5)
    assert (advice.action, advice.logged_events, advice.exploring_events) == ("explore", None, 5100)
    assert advise(replace(lift, sampling=0.02), 0.2, 10_000, 0, 0.25, 0.5).logged_events == 170_000


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("noise", [0, 1])
def test_tiny_and_constant_logs_give_no_verdict(n, noise):
    arguments = bandit([1, 1], n, noise=noise), policy(0.5, 0.5), policy(0.2, 0.2, 0.6)
    result = cgope.evaluate(*arguments, {"item_id": range(3), "x": [1, 1, 1]}, **SHARED)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert found["targets"][0]["recommended"]["verdict"] == "undecided"
    assert "cannot support" in str(result)
