"""The networks' forward passes. They run on NumPy as on JAX, so serving needs no JAX."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..runtime.validation import Floats

Layers = list[tuple[Any, Any]]  # weights and biases
WILD = 10  # standard deviations


@dataclass(frozen=True)
class Budget:
    """What every network gets. `PolicyLearner` describes the fields."""

    hidden: tuple[int, ...]
    learning_rates: tuple[float, ...]
    steps: int
    seed: int


class Scaler(NamedTuple):
    """To mean 0 and spread 1. A column that was constant in training is always 0."""

    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaler":
        # The floor keeps a rare category from being blown up.
        spread = np.maximum(values.std(axis=0), np.ptp(values, axis=0) / WILD)
        return cls(values.mean(axis=0), 1 / np.where(np.ptp(values, axis=0) > 0, spread, np.inf))

    def __call__(self, values: Floats) -> Floats:
        return np.clip((values - self.centre) * self.scale, -WILD, WILD)


def new_layers(inputs: int, hidden: tuple[int, ...], rng: np.random.Generator) -> Layers:
    return [
        (rng.normal(0, np.sqrt(2 / max(a, 1)), (a, b)), np.zeros(b))
        for a, b in pairwise((inputs, *hidden))
    ]


def features(layers: Layers, inputs: Any) -> Any:
    """The last hidden layer, the inputs themselves and a constant, each of about unit length.

    Adam moves every weight alike, so without that scale a wide block would outrun the constant.
    """
    hidden, xp = inputs, inputs.__array_namespace__()
    for weights, biases in layers:
        hidden = xp.maximum(hidden @ weights + biases, 0)
    blocks = [hidden, inputs, xp.ones((len(inputs), 1), dtype=inputs.dtype)]
    return xp.concat([block / max(block.shape[1], 1) ** 0.5 for block in blocks], axis=1)


def width(inputs: int, hidden: tuple[int, ...]) -> int:
    """Of `features`."""
    return hidden[-1] + inputs + 1
