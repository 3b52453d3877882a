"""Many items in clusters, as in POTEC's synthetic study."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from cgope import Candidates, InputError, Log
from cgope.runtime.validation import Floats, Ints, check_number

from . import Truth
from .pool import System

MAX_CELLS = 50_000_000
N_JUMPS = 4


class World(NamedTuple):
    contexts: Floats
    features: Floats
    clusters: Ints
    logger: System


@dataclass(frozen=True)
class Clustered:
    """conf/environment/clustered.yaml describes the fields."""

    n_users: int
    n_items: int
    n_clusters: int
    context_dim: int
    item_dim: int
    item_spread: float
    cluster_effect: float
    residual_effect: float
    hidden_effect: float
    logger_skill: float
    logger_noise: float
    cluster_noise: float
    seed: int

    dataset = "synthetic"
    resampled = False

    def __post_init__(self) -> None:
        for name in ("n_users", "n_items", "n_clusters", "context_dim", "item_dim"):
            check_number(name, getattr(self, name), 2, whole=True)
        if self.n_users * self.n_items > MAX_CELLS:
            raise InputError(f"n_users times environment.n_items cannot exceed {MAX_CELLS:,}")
        for name in ("item_spread", "cluster_effect", "residual_effect", "hidden_effect"):
            check_number(name, getattr(self, name), 0)
        check_number("logger_skill", self.logger_skill, -10, 10)
        check_number("logger_noise", self.logger_noise, 0, 10)
        check_number("cluster_noise", self.cluster_noise, 0, 1)
        check_number("seed", self.seed, 0, whole=True)

    @property
    def _world(self) -> World:
        return _build(replace(self, cluster_noise=0))

    def log_key(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if k != "cluster_noise"}

    def sample_log(self, n: int | None, rng: np.random.Generator) -> Log:
        assert n is not None
        world = self._world
        users, items, expected, _ = world.logger.show(n, rng)
        features = {"contexts": world.contexts[users], "item_features": world.features}
        return Log(items, rng.random(n) < expected, world.logger.for_users(users), **features)

    def sample_target(self, log: Log, rng: np.random.Generator) -> Candidates:
        """This world is for learning, and has no other system than the logger."""
        return log.candidates

    def truth(self, tolerance: float, budget: int) -> Truth:
        return Truth(self._world.logger.value, logged=self._world.logger.value)

    def pool(self) -> tuple[Floats, System]:
        return self._world.contexts, self._world.logger

    def given_clusters(self) -> Ints:
        rng = np.random.default_rng([self.seed, 1])
        wrong = rng.random(self.n_items) < self.cluster_noise
        return np.where(
            wrong, rng.integers(self.n_clusters, size=self.n_items), self._world.clusters
        )


@lru_cache(maxsize=8)
@threadpool_limits.wrap(limits=1)
def _build(s: Clustered) -> World:
    # The users and the effects come first, so that they are the same for any number of items.
    rng = np.random.default_rng(s.seed)
    contexts = rng.standard_normal((s.n_users, s.context_dim))
    centres = rng.standard_normal((s.n_clusters, s.item_dim))
    jumps = contexts @ rng.standard_normal((s.context_dim, N_JUMPS)) > 0
    terms = [np.ones((s.n_users, 1)), contexts, contexts * np.roll(contexts, 1, 1), 2.0 * jumps - 1]
    of_cluster = sum(
        t @ rng.standard_normal((t.shape[1], s.n_clusters)) / t.shape[1] ** 0.5 for t in terms
    )
    tastes = sum(
        t @ rng.standard_normal((t.shape[1], s.item_dim)) / t.shape[1] ** 0.5 for t in terms[:2]
    )

    clusters = np.arange(s.n_items) % s.n_clusters
    offsets = rng.standard_normal((s.n_items, s.item_dim))
    logits = s.cluster_effect * _standard(of_cluster)[:, clusters]
    logits += s.residual_effect * _standard(tastes @ offsets.T)
    logits += s.hidden_effect * rng.standard_normal(s.n_items) - 1
    scores = s.logger_skill * logits + s.logger_noise * rng.standard_normal(logits.shape)
    items = np.tile(np.arange(s.n_items), (s.n_users, 1))
    logger = System(
        Candidates.from_lists(items, scores=scores, temperature=1), expit(logits).ravel()
    )
    return World(contexts, centres[clusters] + s.item_spread * offsets, clusters, logger)


def _standard(values: Any) -> Floats:
    return (values - values.mean()) / values.std()
