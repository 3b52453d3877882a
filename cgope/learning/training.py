"""Adam with early stopping: the one module that needs JAX."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ..runtime.validation import Ints
from .networks import Budget, features

BATCH = 128
MIN_EPOCHS, CHECKS, PATIENCE = 5, 20, 5
OPTIMISER = optax.chain(optax.scale_by_adam(), optax.add_decayed_weights(0.1))

Loss = Callable[..., Any]  # (parameters, *batch) -> a sum over the batch's rows
Batch = tuple[Any, ...]


def policy_loss(parameters: Any, contexts: Any, gains: Any, hints: Any = 0.0) -> Any:
    """Less the estimated value. `gains` is (rows, clusters), NaN where a cluster cannot be chosen.

    The gradient of pi(c | x) is pi(c | x) times that of its logarithm, so the gradient of this sum
    is the slides' estimator. `hints` are the second stage's predictions, for an informed network.
    """
    layers, head, trust = parameters
    logits = features(layers, contexts) @ head + trust * hints
    logits = jnp.where(jnp.isnan(gains), -1e30, logits)
    return -jnp.sum(jax.nn.softmax(logits) * jnp.where(jnp.isnan(gains), 0, gains))


def two_tower_loss(parameters: Any, contexts: Any, gains: Any, items: Any, hints: Any = 0.0) -> Any:
    """The same, where a network of its features gives each item's column of the output layer."""
    layers, (of_item, mixing), trust = parameters
    head = mixing @ features(of_item, items).T
    return policy_loss((layers, head, trust), contexts, gains, hints)


def regression_loss(parameters: Any, contexts: Any, items: Any, rewards: Any, counted: Any) -> Any:
    of_context, of_item, mixing = parameters
    predicted = jnp.sum(
        (features(of_context, contexts) @ mixing) * features(of_item, items), axis=1
    )
    return jnp.sum(counted * (predicted - rewards) ** 2)


@partial(jax.jit, static_argnums=0)
def _step(loss: Loss, parameters: Any, state: Any, rate: float, batch: Batch) -> tuple[Any, Any]:
    updates, state = OPTIMISER.update(jax.grad(loss)(parameters, *batch), state, parameters)
    return jax.tree.map(lambda value, update: value - rate * update, parameters, updates), state


@partial(jax.jit, static_argnums=0)
def _evaluate(loss: Loss, parameters: Any, batch: Batch) -> Any:
    return loss(parameters, *batch)


def train(
    loss: Loss,
    start: Any,
    training: tuple[int, Callable[[Ints], Batch]],
    validation: tuple[int, Callable[[Ints], Batch]],
    budget: Budget,
) -> Any:
    """The parameters with the least validation loss, over the learning rates and the steps.

    Each data set is its number of rows, and a function from up to `BATCH` of them to a batch that
    is padded to that size. One shape means one compilation.
    """
    size, batch_of = training
    start = best = jax.tree.map(lambda value: jnp.asarray(value, jnp.float32), start)
    steps = max(budget.steps, MIN_EPOCHS * size // BATCH)
    held_out = _batches(*validation)

    def validate(parameters: Any) -> float:
        return sum(float(_evaluate(loss, parameters, batch)) for batch in held_out())

    least = np.inf
    for rate in budget.learning_rates:
        parameters, state = start, OPTIMISER.init(start)
        batches = _shuffled(size, batch_of, np.random.default_rng(budget.seed))
        losses: list[float] = []
        for _ in range(min(CHECKS, steps)):
            for _ in range(max(steps // CHECKS, 1)):
                parameters, state = _step(loss, parameters, state, rate, next(batches))
            losses.append(validate(parameters))
            if losses[-1] < least:
                least, best = losses[-1], parameters
            if np.argmin(losses) < len(losses) - PATIENCE:
                break
    return jax.tree.map(lambda value: np.asarray(value, np.float64), best)


def padded(values: np.ndarray) -> np.ndarray:
    out = np.zeros((BATCH, *values.shape[1:]), np.float32)
    out[: len(values)] = values
    return out


def _batches(size: int, batch_of: Callable[[Ints], Batch]) -> Callable[[], Iterator[Batch]]:
    runs = np.split(np.arange(size), range(BATCH, size, BATCH))
    if len(runs) > 1:
        return lambda: map(batch_of, runs)
    only = jax.device_put(batch_of(runs[0]))
    return lambda: iter([only])


def _shuffled(
    size: int, batch_of: Callable[[Ints], Batch], rng: np.random.Generator
) -> Iterator[Batch]:
    only = jax.device_put(batch_of(np.arange(size))) if size <= BATCH else None
    while True:
        for rows in np.array_split(rng.permutation(size), -(-size // BATCH)):
            yield only or batch_of(rows)
