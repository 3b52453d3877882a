"""What a model has learned, as the JSON and the report show it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..proxies.kmeans import KMeans
from ..replay import Replay
from .design import Design
from .fit import Fit
from .settings import Origin


def choice_of(
    fit: Fit, replay: Replay, values: Mapping[str, float], origin: Origin
) -> dict[str, Any]:
    """`values` are by the model and by the score alone."""
    proxy = None if replay.log.item_features is None else replay.proxy
    names = list(values)[: 1 + bool(fit.design.line[:, 1].any())]
    return {
        "estimator": "blend",
        "evidence": fit.design.evidence.value,
        "proxy": proxy and ("kmeans" if isinstance(proxy, KMeans) else "nearest"),
        "clusters": getattr(proxy, "k", None),
        "readings": {
            name: {"value": values[name], "share": 1.0 * (name == "model")} for name in names
        },
        "coefficients": [
            {"column": name, "value": float(value), "std_error": float(error)}
            for name, value, error in zip(
                _names(fit.design, origin),
                fit.model.coefficients[1:],
                fit.model.std_errors[1:],
                strict=True,
            )
        ],
    }


def _names(design: Design, origin: Origin) -> list[str]:
    features = [one.label for one in design.features]
    given: dict[str, Sequence[str]] = {
        "context": origin.context_names,
        "item": origin.feature_names,
        "item id": []
        if design.item_ids is None
        else list(map(origin.item_name, design.item_ids.tolist())),
        "rank": [one.label for one in design.ranks],
        "feature": [*features, *(f"{name} is missing" for name in features)],
    }
    names = []
    for family, (centre, factors, kept) in design.families.items():
        if kept is None:
            names += [f"{family}: component {k + 1}" for k in range(factors.shape[1])]
        elif len(own := given.get(family, ())) == len(centre):
            names += [f"{family}: {_numbered(own, k)}" for k in kept]
        else:
            names += [family if len(centre) == 1 else f"{family} {k + 2}" for k in kept]
    return names


def _numbered(names: Sequence[str], place: int) -> str:
    """A table's column may give several of the model's, as categories and embeddings do."""
    alike = np.flatnonzero(np.array(names) == names[place])
    return names[place] if len(alike) == 1 else f"{names[place]} [{place - alike[0] + 1}]"
