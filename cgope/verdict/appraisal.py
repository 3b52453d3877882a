"""One system's value, with all that its interval or a comparison needs."""

from dataclasses import dataclass, replace
from typing import Any

from ..inference import Estimate
from ..proxies import Proxy
from ..proxies.kmeans import KMeans
from ..replay import Replay
from ..runtime.validation import Floats, Ints
from .allowance import allowance
from .interval import Limits, Uncertain, with_empty_slots, within
from .levels import Evidence
from .model.blend import Blend
from .model.readings import Readings
from .model.scale import Scale
from .support import Mass
from .views import TargetView


@dataclass(frozen=True, eq=False)
class Modelled:
    """How a target's value came about."""

    view: TargetView  # of the uniform sample
    reward: str
    events: Ints  # those of the sample that the value is about
    mass: Mass
    blend: Blend
    evidence: Evidence
    proxy: Proxy | None
    on_unsupported: float  # the mean predicted reward there

    @property
    def target(self) -> Replay:
        return self.view.practical(self.reward)

    @property
    def choice(self) -> dict[str, Any]:
        """The method, as the JSON shows it."""
        return {
            "estimator": "blend",
            "evidence": self.evidence.value,
            "proxy": self.proxy and ("kmeans" if isinstance(self.proxy, KMeans) else "nearest"),
            "clusters": getattr(self.proxy, "k", None),
            "readings": {name: one._asdict() for name, one in self.blend.readings.items()},
        }


@dataclass(frozen=True, eq=False)
class Appraisal:
    uncertain: Uncertain
    terms: Floats  # per event of the uniform sample, with any models taken as given
    modelled: Modelled | None = None  # None for the logged system, and for DM alone

    @property
    def unsupported(self) -> float:
        return self.modelled.mass.mean if self.modelled else 0.0


def observed(mean: Estimate, terms: Floats, limits: Limits) -> Appraisal:
    return Appraisal(Uncertain(mean, mean, limits=limits), terms)


def appraise(
    modelled: Modelled,
    readings: Readings,
    scale: Scale,
    limits: Limits,
    filled: float,
    minimize: bool,
) -> Appraisal:
    """No allowance takes the unsupported items past the limits of the expected reward."""
    found, mass = modelled.blend, modelled.mass.mean
    below, above = allowance(found, readings, mass, scale, modelled.evidence, minimize)
    if mass:
        below = min(below, mass * (modelled.on_unsupported - limits[0]))
        above = min(above, mass * (limits[1] - modelled.on_unsupported))
    limits = with_empty_slots(limits, filled)
    uncertain = Uncertain(
        replace(found.estimate, value=within(found.estimate.value, limits)),
        found.given_model,
        found.unlucky_error,
        found.lasting_error,
        below,
        above,
        limits,
        found.position_errors,
        found.period_gap,
    )
    floor = scale.low * modelled.view.support.reach[modelled.events]
    return Appraisal(uncertain, floor + scale.span * readings.terms, modelled)
