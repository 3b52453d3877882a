"""The paper's formulas, on worlds small enough to list every (context, action, reward)."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
import twins
from hypothesis import given
from worlds import random_policy, run, seeds

import cgope
from cgope.proxies import kmeans

N_ITEMS = 7
CLASSES = np.array([0, 1, 2, 0, 1, 2, 0])


@dataclass
class Context:
    probability: float
    logged: dict
    target: dict
    mean: np.ndarray  # of the Bernoulli reward, per item
    model: np.ndarray

    def residual(self, item):
        return self.mean[item] - self.model[item]

    def is_new(self, item):
        return self.logged.get(item, 0) == 0


def make_world(seed):
    """Items 0 to 2 are always old, so that CLASSES is valid; 5 and 6 never are."""
    rng = np.random.default_rng(seed)
    contexts = [
        Context(
            probability,
            random_policy(rng, np.arange(rng.integers(3, 6)), zeros=False),
            random_policy(rng, np.append(6, rng.permutation(6)[:4])),
            rng.uniform(0.05, 0.95, N_ITEMS),
            rng.random(N_ITEMS),
        )
        for probability in rng.dirichlet(np.ones(3))
    ]
    return contexts, rng.normal(size=(N_ITEMS, 2))


def outcomes(contexts):
    """Every event that can be logged, with its probability and its context's number."""
    listed = [
        (twins.Event(a, r, x.logged, x.target, x.model), x.probability * p * chance, number)
        for number, x in enumerate(contexts)
        for a, p in x.logged.items()
        for r, chance in ((1, x.mean[a]), (0, 1 - x.mean[a]))
    ]
    events, chances, numbers = zip(*listed, strict=True)
    return events, np.array(chances), np.array(numbers)


def under_target(contexts, function):
    return sum(x.probability * p * function(x, a) for x in contexts for a, p in x.target.items())


def bias(name, contexts, features, **options):
    events, chances, _ = outcomes(contexts)
    estimate = run(events, features, **options)[name]
    return chances @ (estimate.value + estimate.influence) - under_target(
        contexts, lambda x, a: x.mean[a]
    )


@given(seeds)
def test_the_bias_of_ips_dm_and_dr(seed):
    contexts, features = make_world(seed)
    formulas = {
        "IPS": lambda x, a: -x.mean[a] * x.is_new(a),
        "DM": lambda x, a: -x.residual(a),
        "DR": lambda x, a: -x.residual(a) * x.is_new(a),
    }
    for name, formula in formulas.items():
        assert bias(name, contexts, features) == pytest.approx(under_target(contexts, formula))


def over_proxies(x, item, class_of, function):
    """The mean of function(old item) over the logger's choices within the item's class."""
    peers = {a: p for a, p in x.logged.items() if class_of(a) == class_of(item)}
    return sum(p * function(a) for a, p in peers.items()) / sum(peers.values())


def kmeans_classes(x, features, proxy):
    centres = twins.kmeans_centres(sorted(features[list(x.logged)].tolist()), kmeans.draws(proxy))
    return lambda item: twins.closest(features[item], centres)


@given(seeds)
def test_theorem_1_with_fixed_classes_and_with_classes_per_context(seed):
    contexts, features = make_world(seed)
    kmeans = cgope.KMeans(2)
    for proxy, classes in (
        (cgope.Classes(CLASSES), lambda x: CLASSES.__getitem__),
        (kmeans, lambda x: kmeans_classes(x, features, kmeans)),
    ):

        def formula(x, a, classes=classes):
            return over_proxies(x, a, classes(x), lambda old: x.residual(old) - x.residual(a))

        found = bias("PDR", contexts, features, proxy=proxy)
        assert found == pytest.approx(under_target(contexts, formula))


@given(seeds)
def test_a_model_with_the_right_differences_within_classes_leaves_no_bias(seed):
    contexts, features = make_world(seed)
    contexts = [replace(x, model=x.mean + 1 + x.model[CLASSES]) for x in contexts]
    proxy = cgope.Classes(CLASSES)
    assert bias("PDR", contexts, features, proxy=proxy) == pytest.approx(0, abs=1e-12)
    assert bias("DR", contexts, features) > 0.02


@given(seeds)
def test_corollary_1(seed):
    contexts, features = make_world(seed)

    def formula(x, a):
        (proxy,) = twins.nearest_items(a, list(x.logged), features)
        return x.is_new(a) * (x.residual(proxy) - x.residual(a))

    assert bias("PDR", contexts, features) == pytest.approx(under_target(contexts, formula))


@given(seeds)
def test_the_lipschitz_bound_of_section_5_2(seed):
    contexts, features = make_world(seed)
    true_slope, model_slope = np.random.default_rng(seed).normal(size=(2, 2))
    contexts = [
        replace(x, mean=(1 + np.sin(features @ true_slope + i)) / 2, model=features @ model_slope)
        for i, x in enumerate(contexts)
    ]
    constant = np.linalg.norm(true_slope) / 2 + np.linalg.norm(model_slope)
    proxy = cgope.KMeans(2)

    def distance(x, a):
        classes = kmeans_classes(x, features, proxy)
        return over_proxies(x, a, classes, lambda old: np.linalg.norm(features[old] - features[a]))

    bound = constant * under_target(contexts, distance)
    assert abs(bias("PDR", contexts, features, proxy=proxy)) <= bound


def test_the_lipschitz_bound_is_reached():
    features = np.array([[0.0], [0.5]])
    context = Context(1, {0: 1.0}, {1: 1.0}, 0.1 + 0.6 * features[:, 0], -0.3 * features[:, 0])
    assert bias("PDR", [context], features) == pytest.approx(-(0.6 + 0.3) * 0.5)


def variance_parts(contexts, features, proxy):
    """n Var by enumeration, the printed bound, and the corrected identity."""
    events, chances, numbers = outcomes(contexts)
    pdr = run(events, features, proxy=proxy)["PDR"]
    terms = pdr.value + pdr.influence
    n = 2
    pairs = list(itertools.product(range(len(events)), repeat=n))
    values = np.array([terms[list(pair)].mean() for pair in pairs])
    odds = np.array([chances[list(pair)].prod() for pair in pairs])
    exact = n * odds @ (values - odds @ values) ** 2

    weighted = np.array(
        [
            twins.class_weight(e, CLASSES.__getitem__) * (e.reward - e.predicted[e.shown])
            for e in events
        ]
    )
    px = np.array([x.probability for x in contexts])
    direct = np.array([sum(p * x.model[a] for a, p in x.target.items()) for x in contexts])
    centred = direct - px @ direct
    given_x = np.bincount(numbers, chances * weighted) / px
    bound = chances @ weighted**2 + px @ centred**2
    return exact, bound, bound - (chances @ weighted) ** 2 + 2 * px @ (given_x * centred)


@given(seeds)
def test_the_corrected_variance_identity(seed):
    exact, _, identity = variance_parts(*make_world(seed), cgope.Classes(CLASSES))
    assert exact == pytest.approx(identity)


def test_theorem_2_as_printed_is_false():
    contexts = [Context(0.5, {0: 1.0}, {0: 1.0}, np.array([x]), np.array([x / 2])) for x in (0, 1)]
    exact, bound, identity = variance_parts(contexts, np.zeros((1, 1)), cgope.Classes([0]))
    assert (exact, bound, identity) == pytest.approx((0.25, 0.1875, 0.25))
