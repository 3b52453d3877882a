"""`evaluate`: from a team's own tables to a report."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..estimators import Estimator, chosen
from ..planning.sizing import with_sizes
from ..report.result import Evaluation
from ..report.wording import RECOMMENDED, logger_notes, slate_notes
from ..rewards.learners import check_learner, is_classifier
from ..runtime.validation import InputError, check_choice, check_number
from ..tables.candidates.sources import removal_name
from ..tables.features import descriptions, names_of
from ..tables.formats.files import Source
from ..tables.inputs import as_partition
from ..tables.naming import listed, named_targets, normal
from ..tables.options import InputOptions
from ..verdict import gate
from ..verdict.assess import assess_parts
from ..verdict.checks import export
from ..verdict.checks.caution import Caution
from ..verdict.gate import Condition
from ..verdict.parts import MAIN
from ..verdict.positions import ESTIMATE
from ..verdict.results import LOGGED, Assessment
from ..verdict.reward_range import checked_range
from ..verdict.settings import Margin, Origin, Settings
from ..verdict.summary import Summary
from ..verdict.value import Values
from .logs import Logs, Method, Progress, opened

LEAST_WEIGHT = 1e-6


def evaluate(
    events: Source,
    logged: Source | Mapping[str, Source] | None,
    targets: Source | Sequence[Source] | Mapping[str, Source] | None = None,
    items: Source | None = None,
    *,
    context: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    keys: Mapping[str, str] | None = None,
    same_for_all: Sequence[str] = (),
    group: str | None = None,
    temperature: float | None = None,
    same_ranker: bool = False,
    predictions: bool = False,
    item_features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    clusters: int | None = None,
    estimators: Sequence[str] | Mapping[str, Estimator] | None = None,
    max_weight: float | None = None,
    reward_range: tuple[float, float] | None = None,
    baseline: str | None = None,
    minimize: bool = False,
    on_invalid: str = "error",
    decimal: str = ".",
    seed: int = 0,
    reward_model: Any = None,
    progress: Callable[[str], None] | None = None,
    logged_temperature: float | None = None,
    position_weights: Sequence[float] | str | None = None,
    side_by_side: bool = False,
    metrics: Sequence[str] = (),
    by: Sequence[str] = (),
    require: Sequence[str] = (),
    without_each: str | None = None,
    partition_by: Sequence[str] = (),
    scheduler: str | None = None,
    require_any: Sequence[str] | bool = (),
    source_ranks: Sequence[str] = (),
    candidate_features: Sequence[str] = (),
    trust_new_items: bool = False,
    margin: float | str = "1%",
) -> Evaluation:
    """Estimate what each target would have earned on the logged requests: `cgope evaluate`.

    A table is a path, glob or folder, a list of those, a data frame, an Arrow table or a dict of
    arrays. Bad input raises `InputError`, whose message spells options as the command does (`--key`
    for `keys`).

    Parameters
    ----------
    events : a row per shown item: request_id, item_id, reward, propensity, context columns, and
        in slates a position; user_id and time if you have them
    logged : what the old system could have shown: request_id, item_id, and perhaps probability and
        the ranker's score. For several loggers, a dict from the names in the events' `logger`
        column to their tables.
    targets : what a new system could show: request_id, item_id, and probability, score or
        rank. One table, a list of paths, or a dict from names to tables.
    items : item_id, then features
    without_each : a column of `logged` with retrieval sources; each one's removal is a target
    metrics : further reward columns of the events, such as `["revenue", "returns:min"]`
    by : event columns for whose values there are results of their own
    require : conditions that every target must meet, such as `["better", "revenue>-1%"]`. The
        result's `passed` says whether they did, and `passing` lists those that do.
    require_any : conditions that at least one target must meet; or True, to take `require` so
    margin : of the verdict `equivalent`: "1%" of the baseline's value, or a difference
    source_ranks : columns of `logged` and the targets, one per retrieval source, with the item's
        rank in that source's list, from 1; empty where it did not list the item
    candidate_features : such columns with other numbers, such as retrieval scores
    trust_new_items : vouch that items which no logged list holds can be shown and bought
    partition_by : the columns of the Hive folders, such as `day=3/`, to read one at a time
    scheduler : the address of a Dask scheduler to run them on, or "local" to start one
    context : the event columns that the reward model sees
    columns : your names for roles, such as `{"reward": "click", "items.item_id": "sku"}`
    keys : tables that join on another column, such as `{"target": "user_id"}`
    same_for_all : tables without a key, which apply to every event
    group : the event column whose values are the units of folds and standard errors: by default
        user_id if the events have it, and else the request
    temperature : of the softmax over a target's scores; 0 is greedy. Where requests have several
        events, scores without a position are a ranking: Plackett-Luce, or at 0 the best in order.
    logged_temperature : the same for the scores of `logged`, which then define the logging policy
    position_weights : a number per position, or "estimate". A reward is then its slot's weight
        times the item's appeal, so an item shown in any slot speaks for it in all.
    same_ranker : assert that one ranker gave all the scores, where too few shared items can show it
    predictions : use the `prediction` columns of events and targets as the reward model
    item_features, categorical : which item columns count, and which numbers are categories
    clusters : K-means proxies with this K, in place of the nearest old item
    estimators : built-in names, or a dict from names to functions as in `estimate`. `["DM"]` needs
        no propensities and no `logged`.
    max_weight : clip every weight here
    reward_range : the limits of the expected reward, for assumption-free bounds
    baseline, minimize : compare with this target or logger instead of the log; lower is better
    side_by_side : each request went to one of the loggers at random, so their periods are the same
    on_invalid : "error", or "drop" to leave out faulty requests and count them
    decimal : the decimal mark in text files
    seed : of the estimators' folds and model, and of K-means
    reward_model : a scikit-learn estimator in place of the default; it is cross-fitted
    progress : called with a line of text at each step

    >>> events = {"request_id": [1, 2], "item_id": ["a", "b"], "reward": [1, 0]}
    >>> logged = {"item_id": ["a", "b"], "probability": [0.5, 0.5]}
    >>> new = {"item_id": ["a", "b"], "probability": [0.9, 0.1]}
    >>> result = evaluate(events, logged, {"new": new}, same_for_all=["logged", "target"])
    >>> result["new"].estimates["IPS"].value
    0.9
    """
    with prepared(locals()) as arguments:
        return examine(*arguments)[0]


@contextmanager
def prepared(
    arguments: Mapping[str, Any],
) -> Iterator[tuple[Logs, Settings, Sequence[Condition], Progress]]:
    """From all the arguments of `evaluate` to those of `examine`: check them, and read."""
    given, metrics = SimpleNamespace(**arguments), _metrics(arguments["metrics"])
    if not (sources := named_targets(given.targets)) and given.without_each is None:
        raise InputError("At least one --target is required, or --without-each")
    settings = Settings(
        estimators=_estimators(given.estimators),
        max_weight=given.max_weight,
        reward_range=given.reward_range,
        baseline=LOGGED if given.baseline is None else given.baseline,
        minimize=given.minimize,
        seed=given.seed,
        own_model=given.predictions or given.reward_model is not None,
        same_ranker=given.same_ranker,
        side_by_side=given.side_by_side,
        position_weights=_position_weights(given.position_weights),
        metrics=metrics,
        by=list(dict.fromkeys(listed(given.by or ()))),
        source_ranks=_distinct(given.source_ranks),
        candidate_features=_distinct(given.candidate_features),
        trust_new_items=bool(given.trust_new_items),
        margin=Margin(*change_of("--margin", given.margin)),
    )
    _check_settings(settings, given.clusters, given.items is not None)
    _check_model(given)
    options = InputOptions(
        context=listed(given.context),
        columns=given.columns or {},
        keys=given.keys or {},
        same_for_all=listed(given.same_for_all),
        group=given.group,
        temperature=given.temperature,
        logged_temperature=given.logged_temperature,
        has_position_weights=given.position_weights is not None,
        side_by_side=given.side_by_side,
        has_gate=bool(given.require or given.require_any),
        predictions=given.predictions,
        item_features=listed(given.item_features or ()),
        categorical=listed(given.categorical),
        on_invalid=given.on_invalid,
        decimal=given.decimal,
        metrics=list(metrics),
        by=settings.by,
        without_each=given.without_each,
        source_ranks=settings.source_ranks,
        candidate_features=settings.candidate_features,
    )
    whole, options = as_partition(given.events, given.logged, sources, options)
    if len(whole.loggers) == 1 and settings.baseline in whole.loggers:
        settings = replace(settings, baseline=LOGGED)
    if given.without_each is None:
        check_choice(
            "--baseline", settings.baseline, dict.fromkeys([LOGGED, *whole.loggers, *sources])
        )
    reward = options.columns.get("events.reward") or options.columns.get("reward", "reward")
    conditions = gate.conditions(given.require, given.require_any, reward, metrics)
    if conditions and list(sources) == [settings.baseline] and given.without_each is None:
        raise InputError("--require has no target to judge, since the only one is the baseline")
    method = Method(settings.seed, given.clusters, given.reward_model)
    columns, progress = listed(given.partition_by or ()), given.progress or _silent
    reading = opened(
        whole, given.items, options, settings.weighted, method, columns, given.scheduler, progress
    )
    with threadpool_limits(limits=1, user_api="blas"), reading as logs:
        if given.without_each is not None:
            names = [LOGGED, *sources, *map(removal_name, logs.whole.sources)]
            check_choice("--baseline", settings.baseline, names)
        yield logs, settings, conditions, progress


def _silent(_: str) -> None:
    pass


@threadpool_limits.wrap(limits=1, user_api="blas")  # whose own threads would reorder its sums
def examine(
    logs: Logs,
    settings: Settings,
    conditions: Sequence[Condition] = (),
    progress: Progress = _silent,
) -> tuple[Evaluation, Summary, Values]:
    """Assess tables that have been read, and add what is to be said about them."""
    whole, census = logs.whole, logs.census
    checked_range(settings.reward_range, census.spreads[MAIN])  # before any line of progress
    (size, is_relative), level = settings.margin, abs(census.spreads[MAIN].mean)
    if not is_relative and size >= max(level, np.ptp(census.spreads[MAIN].ends)):
        raise InputError(f"--margin {size:g} is the rewards' whole range; did you mean {size:g}%?")
    progress(
        f"Read {census.n_events:,} events, whose candidates are {len(whole.catalogue):,} items"
    )
    own = {name: [Caution(*one) for one in found] for name, found in whole.suspicions.items()}
    of_log = [name for name in own if name == "events" or name in whole.survey.random]
    lost = export.about_losses(whole.survey.dropped, whole.survey.losses)
    origin = Origin(
        warnings=[*lost, *(one for name in of_log for one in own.pop(name))],
        has_logged_lists=whole.has_logged_lists,
        context_names=names_of(whole.survey.contexts),
        position=whole.survey.position,
        time_names=whole.time_names,
        feature_names=whole.feature_names,
        labels=whole.segments,
        item_name=lambda code: whole.catalogue[code].as_py(),
        target_warnings=own,
    )
    found, summary, values = assess_parts(logs, settings, origin, progress)
    found = with_sizes(found, summary, values.systems)
    method, judged = _method_notes(logs, found, settings), gate.requirements(found, conditions)
    evaluation = Evaluation(
        **vars(found),
        features=descriptions(whole.features),
        dropped=whole.survey.dropped,
        notes=[
            *method,
            *logger_notes(found, settings.side_by_side),
            *slate_notes(found, bool(whole.survey.by_position)),
            *whole.notes,
        ],
        about_method=method,
        requirements=judged,
        passed=gate.is_passed(judged, conditions),
        of_sources=len(whole.sources) == len(found.targets) and found.baseline == LOGGED,
    )
    return evaluation, summary, values


def change_of(flag: str, given: float | str) -> tuple[float, bool]:
    """Its size, and whether that is a share of the baseline."""
    text = str(given).strip()
    with suppress(ValueError):
        if 1e-12 < (amount := float(text.removesuffix("%"))) < math.inf:
            return (amount / 100, True) if text.endswith("%") else (amount, False)
    raise InputError(
        f"{flag} must be a positive share of the baseline, such as 2%, or a difference in reward, "
        f"such as 0.004; not {given!r}"
    )


def _distinct(columns: Sequence[str] | None) -> list[str]:
    """Without regard to case or spaces."""
    return list({normal(str(name)): name for name in listed(columns or ())}.values())


def _metrics(given: Sequence[str]) -> dict[str, bool]:
    """For each, whether lower is better."""
    found: dict[str, bool] = {}
    for text in listed(given or ()):
        column, colon, direction = text.rpartition(":") if isinstance(text, str) else (text, "", "")
        if not colon or (direction := direction.strip().lower()) not in ("min", "max"):
            column, direction = text, "max"
        if not (isinstance(column, str) and column.strip()):
            raise InputError(
                f"--metric takes a column of the events, perhaps with :min; not {text!r}"
            )
        if found.setdefault(column.strip(), direction == "min") != (direction == "min"):
            raise InputError(f"--metric gives {column} both directions; keep one")
    return found


def _check_model(given: SimpleNamespace) -> None:
    if given.predictions and given.without_each is not None:
        raise InputError("A removal has no prediction column; leave out --predictions")
    if given.reward_model is None:
        return
    check_learner("reward_model", given.reward_model)
    if given.position_weights is not None and is_classifier(given.reward_model):
        raise InputError(
            "With position_weights, reward_model is fitted to rewards over their slots' "
            "weights, which are no classes; use a regressor"
        )
    if given.predictions:
        raise InputError("reward_model and predictions are both given; keep one")


def _estimators(given: Sequence[str] | Mapping[str, Estimator] | None) -> Mapping[str, Estimator]:
    if not (isinstance(given, Mapping | None) or callable(given)):
        given = listed(given or ())
    functions = chosen("--estimators", given or None)
    for name in functions:
        if not (isinstance(name, str) and name.isprintable()) or name in ("", RECOMMENDED):
            raise InputError(
                f"An estimator's name must be printable text other than {RECOMMENDED!r}, not "
                f"{name!r}"
            )
    return functions


def _position_weights(given: Sequence[float] | str | None) -> Sequence[float] | str | None:
    if given is None or (isinstance(given, str) and given.strip().lower() == ESTIMATE):
        return given and ESTIMATE
    with suppress(TypeError, ValueError):
        weights = [float(one) for one in listed(given)]  # type: ignore[arg-type]
        if weights and all(
            0 < one < math.inf and one >= LEAST_WEIGHT * max(weights) for one in weights
        ):
            return weights
    raise InputError(
        f"--position-weights must be {ESTIMATE!r}, or a positive number for each position, such as "
        f"1,0.6,0.4, of at least {LEAST_WEIGHT:g} times the highest; not {given!r}"
    )


def _check_settings(settings: Settings, clusters: int | None, has_items: bool) -> None:
    check_number("--seed", settings.seed, 0, 2**32 - 1, whole=True)
    if settings.max_weight is not None:
        check_number("--max-weight", settings.max_weight, 1)
    if clusters is not None:
        check_number("--clusters", clusters, 1, whole=True)
        if not has_items:
            raise InputError("--clusters needs the item features of --items")


def _method_notes(logs: Logs, found: Assessment, settings: Settings) -> list[str]:
    notes, features, clusters = [], logs.whole.features, logs.method.clusters
    if settings.own_model and logs.method.reward_model is None:
        notes.append(
            "Reward model: your predictions, which must come from a model not trained on these "
            "events."
        )
    elif any(one.measured.model_r2 is not None for one in found.targets):
        kind = "continuous" if logs.census.spreads[MAIN].not_binary else "binary"
        basis = "item features" if features["items"] else "the ids of the most shown items"
        basis += " and the context" if features["context"] else ", with no --context"
        notes.append(f"The estimators' reward model: cross-fitted for a {kind} reward on {basis}.")
    if features["items"]:
        notes.append(
            f"The estimators' proxies: {clusters} K-means classes per request."
            if clusters
            else "The estimators' proxies: the nearest old item."
        )
    return notes
