"""The models' columns: as rows for shown items, and in factored form for a target's candidates."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from ...data.candidates import scores_of, take
from ...data.log import fewer, n_whole, slot_weights
from ...data.ragged import Lists, places
from ...replay import Replay, candidate_predictions
from ...rewards.learners import products
from ...runtime.validation import Floats, Ints, read_only
from .. import tuning
from ..levels import Evidence, Levels
from ..tuning import ITEMS_WITH_OWN_EFFECT
from ..views import TargetView
from .features import Columns, Reduction
from .level_column import LevelColumn, shown_predictions
from .opinions import Standing, opinions
from .scoring import Terms, score

EFFECT_SCALE = ITEMS_WITH_OWN_EFFECT**0.5


class Block(IntEnum):
    """Columns that share a prior. Each has a spread of about 1."""

    CONSTANT = auto()
    CONTEXT = auto()
    CONTEXT_PRODUCTS = auto()
    LOGGED_LIST = auto()  # the mean and the spread of its scores
    ITEM = auto()
    ITEM_SQUARES = auto()
    TARGET_FAVOURITES = auto()  # how often and how high it lists the item, over all requests
    LOGGER_FAVOURITES = auto()
    CONTEXT_BY_ITEM = auto()
    ITEM_EFFECTS = auto()
    TARGET_OPINION = auto()  # whether and how high it lists the item for this request
    LOGGER_OPINION = auto()  # how high; a new item counts as its list's lowest
    LEVEL = auto()
    LEVEL_CURVE = auto()
    PREDICTIONS = auto()  # of a user's model, where they are not the level
    SLOT = auto()
    NOVELTY = auto()  # the share of the event's probability that is unsupported


class Design(NamedTuple):
    """The columns of one target's models of one reward, for any part of the log."""

    standing: Standing  # the target's
    logged_lists: Reduction
    few_contexts: Ints  # these two are the columns that get second-order terms
    few_items: Ints
    levels: Levels | None
    level: LevelColumn | None
    predictions: LevelColumn | None  # of a user's model, where they are not the level

    @property
    def evidence(self) -> Evidence:
        return self.level.evidence if self.level else Evidence.NONE

    @property
    def level_slope(self) -> float:
        return self.level.slope if self.level else 0.0


class Offers(NamedTuple):
    """Some events' lists under the target, and the two systems' opinions of each candidate."""

    events: Ints
    lists: Lists
    by_target: list[Floats]
    by_logger: Floats
    whole: Lists  # from which `lists` may be draws
    picks: Ints | slice

    @classmethod
    def of(cls, view: TargetView, standing: Standing, events: Ints, with_logger: bool) -> "Offers":
        target = view.practical()
        whole = _in_slots(target, events)
        # Unsupported probability is drawn with the rest, which needs them in the same terms.
        is_rearranged = bool(target.log.slates and target.log.slates.weight_errors is not None)
        draws = n_whole(target.log) > tuning.TESTED_EVENTS and not is_rearranged
        lists, picks = fewer(target.log, whole, events, tuning.DRAWS if draws else 0)
        _, listed, heights = opinions(target.candidates, events, scored_is_listed=True)
        by_logger = np.zeros(len(lists.items))
        if with_logger:
            logged, _, theirs = opinions(target.log.candidates, events, scored_is_listed=False)
            by_logger = np.append(theirs, 0)[places(logged, lists)]
            by_logger /= view.of_log.shared.columns.logger.unit
        by_target = [listed[picks].astype(float), heights[picks] / standing.unit]
        return cls(events, lists, by_target, by_logger, whole, picks)


class Scored(NamedTuple):
    """Some events under the target. The first axis is the model."""

    direct: Floats  # each event's mean prediction
    each: Floats  # each candidate's prediction, for the models that get a gradient
    gradients: Floats  # of the sum of `direct`, in the coefficients
    levels: Floats | None  # per candidate


def logged_lists(view: TargetView) -> Floats:
    """The spread of each logged list's scores, and their mean unless they are log-probabilities."""
    scored = view.of_log.log.candidates.scores is not None
    return np.column_stack([view.pairs.x_spread, view.pairs.x_mean][: 1 + scored])


def item_tables(columns: Columns) -> Callable[[Design], Floats]:
    """For one target's designs, which share a table where they can.

    One row holds all that is known of an item, since fetching it is the cost.
    """
    built: dict[tuple[int, ...], Floats] = {}

    def table(design: Design) -> Floats:
        if (few := tuple(design.few_items)) not in built:
            features = columns.items, columns.items[:, design.few_items] ** 2
            standings = design.standing.of_items, columns.logger.of_items
            built[few] = np.ascontiguousarray(
                np.column_stack([*features, *standings, columns.effects])
            )
        return built[few]

    return table


class Basis:
    """A row has the event's columns, the item's, their products, the item's effect, and then the
    candidate's own."""

    def __init__(self, view: TargetView, design: Design, items: Floats) -> None:
        """`items` is the design's, from `item_tables`."""
        self.view, self.design, self._items = view, design, items
        self._log, self._columns = view.of_log.log, view.of_log.shared.columns
        self._contexts, self._target = view.of_log.contexts, view.given()
        self._logged_lists = design.logged_lists.of(logged_lists(view))
        self._offsets = design.levels.offsets(view.pairs) if design.levels else np.empty(0)
        self._levels = [
            one and one.of(self._raw(one)) for one in (design.level, design.predictions)
        ]
        self._novelty = view.support.unsupported / slot_weights(self._log)
        first = np.zeros(1, np.int64)
        of_item = {
            Block.ITEM: self._columns.items.shape[1],
            Block.ITEM_SQUARES: len(design.few_items),
        }
        parts = [
            {block: one.shape[1] for block, one in self._of_events(first).items()},
            of_item | {Block.TARGET_FAVOURITES: 3, Block.LOGGER_FAVOURITES: 3},
            {Block.CONTEXT_BY_ITEM: len(design.few_contexts) * len(design.few_items)},
            {Block.ITEM_EFFECTS: ITEMS_WITH_OWN_EFFECT},
            {block: len(columns) for block, columns in self._of_shown(first).items()},
        ]
        self.blocks = np.concatenate([np.repeat(list(p), list(p.values())) for p in parts])
        self._cuts = np.cumsum([sum(part.values()) for part in parts])[:-1]

    @property
    def shown_levels(self) -> Floats:
        """All 0 where there is no level."""
        return np.zeros(len(self._log)) if self._levels[0] is None else self._levels[0]

    def shown(self, events: Ints) -> Floats:
        """The row of each event's shown item."""
        items = self._items[self._log.items[events]]
        return np.column_stack(
            [
                *self._of_events(events).values(),
                items[:, :-1],
                products(self._few_contexts(events), items[:, self.design.few_items]),
                EFFECT_SCALE * (items[:, -1:] == np.arange(ITEMS_WITH_OWN_EFFECT)),
                *(column for own in self._of_shown(events).values() for column in own),
            ]
        )

    def times(self, coefficients: Floats, events: Ints) -> Floats:
        """`coefficients @ shown(events).T`, without forming the rows."""
        on_events, on_items, mixed, effects, on_own = np.hsplit(coefficients, self._cuts)
        items = self._items.take(self._log.items[events], axis=0)
        contexts = self._few_contexts(events)
        own = [column for block in self._of_shown(events).values() for column in block]
        found = on_events @ np.column_stack(list(self._of_events(events).values())).T
        found += on_items @ items[:, :-1].T + on_own @ own
        found += mixed @ products(contexts, items[:, self.design.few_items]).T
        return found + np.pad(EFFECT_SCALE * effects, [(0, 0), (0, 1)])[:, items[:, -1].astype(int)]

    def offered(
        self, offers: Offers, offset: float, coefficients: Floats, n_gradients: int
    ) -> Scored:
        """`coefficients` has a row per model, of which the first `n_gradients` get a gradient."""
        events, few = offers.events, self.design.few_items
        terms = self._terms(coefficients, events)
        terms.of_event[:] += offset
        sums = Terms(*(np.zeros((n_gradients, *one.shape[1:])) for one in terms))
        columns = _own_columns(
            offers.by_target,
            offers.by_logger,
            *(
                one and one.of(self._raw(one, offers))
                for one in (self.design.level, self.design.predictions)
            ),
        )
        own = np.array([column for block in columns.values() for column in block])
        direct, each = score(offers.lists, self._items, own, terms, sums)
        if not n_gradients:
            return Scored(direct, each, np.empty(0), None)
        gradients = [
            sums.of_event @ np.column_stack(list(self._of_events(events).values())),
            sums.of_item.sum(axis=1),
            (self._few_contexts(events).T @ sums.of_item[:, :, few]).reshape(n_gradients, -1),
            EFFECT_SCALE * sums.of_effect[:, :-1],
            sums.of_candidate,
        ]
        levels = columns[Block.LEVEL][0] if self.design.level else None
        return Scored(direct, each, np.hstack(gradients), levels)

    def _terms(self, coefficients: Floats, events: Ints) -> Terms:
        contexts, few = self._few_contexts(events), self.design.few_items
        on_events, on_items, mixed, effects, on_own = np.hsplit(coefficients, self._cuts)
        of_item = np.repeat(on_items[:, None], len(events), axis=1)
        of_item[:, :, few] += contexts @ mixed.reshape(len(mixed), contexts.shape[1], len(few))
        return Terms(
            on_events @ np.column_stack(list(self._of_events(events).values())).T,
            of_item,
            np.pad(EFFECT_SCALE * effects, [(0, 0), (0, 1)]),
            np.ascontiguousarray(on_own),
        )

    def _raw(self, column: LevelColumn, offers: Offers | None = None) -> Floats:
        """What that column is made of: for all the shown items, or else for these candidates."""
        if column.evidence is Evidence.PREDICTIONS:
            if offers is None:
                return shown_predictions(self.view)
            return candidate_predictions(self._target, offers.events, offers.whole)[offers.picks]
        levels = self.design.levels
        assert levels is not None
        if offers is None:
            return levels.shown(self.view.pairs, self.view.of_log.part.shown_scores)
        scores = scores_of(self._target.candidates, offers.events)[offers.picks]
        return levels.slope * scores + offers.lists.repeat(self._offsets[offers.events])

    def _few_contexts(self, events: Ints) -> Floats:
        return self._contexts[events][:, self.design.few_contexts]

    def _of_events(self, events: Ints) -> dict[Block, Floats]:
        few = self._few_contexts(events)
        first, second = np.triu_indices(few.shape[1])
        return {
            Block.CONSTANT: np.ones((len(events), 1)),
            Block.CONTEXT: self._contexts[events],
            Block.CONTEXT_PRODUCTS: few[:, first] * few[:, second],
            Block.LOGGED_LIST: self._logged_lists[events],
            Block.SLOT: self._columns.of_slots(self._log, events),
            Block.NOVELTY: self._novelty[events, None],
        }

    def _of_shown(self, events: Ints) -> dict[Block, list[Floats]]:
        pairs = self.view.pairs
        is_listed = 1.0 * ~np.isnan(pairs.y_shown[events])
        return _own_columns(
            [is_listed, pairs.y_height[events] / self.design.standing.unit],
            pairs.x_height[events] / self._columns.logger.unit,
            *(None if one is None else one[events] for one in self._levels),
        )


def _in_slots(target: Replay, events: Ints) -> Lists:
    """Under position weights, the probabilities are multiplied by their slots' weights.

    The error of estimated ones needs to know what the target earns in each slot. A request's total
    is the same from those probabilities as from its shares of exposure.
    """
    slates, by_slot = target.log.slates, target.candidates._by_slot
    lists = take(target.candidates, events)
    if slates is None or slates.weights is None:
        return lists
    probabilities = lists.probabilities
    if slates.weight_errors is not None and by_slot is not None:
        own = take(by_slot, events)
        probabilities = np.append(own.probabilities, 0)[places(own, lists)]
    weights = lists.repeat(slates.weights[slates.slots[events]])
    return lists._replace(probabilities=read_only(weights * probabilities))


def _own_columns(
    by_target: list[Floats], by_logger: Floats, level: Floats | None, predictions: Floats | None
) -> dict[Block, list[Floats]]:
    columns = {Block.TARGET_OPINION: by_target, Block.LOGGER_OPINION: [by_logger]}
    if level is not None:
        # The curve is flat outside the logged range, so that only the slope is extrapolated.
        curve = [np.clip(level, -2, 2) ** 2 / 2, np.clip(level, -1, 1)]
        columns |= {Block.LEVEL: [level], Block.LEVEL_CURVE: curve}
    if predictions is not None:
        columns[Block.PREDICTIONS] = [predictions]
    return columns
