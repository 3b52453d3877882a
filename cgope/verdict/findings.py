"""What the passes over the log have given, and one reward's share of it in the log or a segment."""

from dataclasses import dataclass

from .appraisal import observed
from .checks.traps import Traps
from .cuts import WHOLE, Key, Units, events_of
from .facts import LogFacts
from .reward_range import value_limits
from .settings import Origin, Settings
from .study import Study
from .totals import Totals


@dataclass(frozen=True, eq=False)
class Findings:
    facts: LogFacts
    studies: dict[str, Study]
    totals: Totals
    settings: dict[str, Settings]  # by reward
    origin: Origin
    traps: Traps


class Scope:
    """`events` and `sampled` are of the uniform sample, and the rest is of all the events."""

    def __init__(self, findings: Findings, reward: str, key: Key) -> None:
        self.findings, self.facts, self.reward, self.key = findings, findings.facts, reward, key
        self.settings, self.log = findings.settings[reward], findings.totals.log[key]
        self.rewards, self.n = self.log.rewards[reward], self.facts.tallies.sizes[key]
        self.landmarks = self.facts.landmarks[reward, key]
        self.deterministic = self.facts.is_deterministic(key)
        self.units = Units(self.log.sizes, findings.totals.groups if key == WHOLE else None)
        self.limits = value_limits(self.settings.reward_range, self.facts.census.spreads[reward])
        self.events = events_of(self.facts.sample.part, key)
        self.sampled = self.facts.sample.part.rewards[reward][self.events]
        self.logged = observed(self.units.mean(self.rewards.terms), self.sampled, self.limits)

    @property
    def mean(self) -> float:
        return self.logged.uncertain.estimate.value
