"""`evaluate`: from a team's own tables to a report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from threadpoolctl import threadpool_limits

from ..data.log import Log, n_features, replacing
from ..estimation import apply_estimators
from ..estimators import BUILT_IN
from ..proxies import Proxy
from ..proxies.kmeans import KMeans
from ..proxies.nearest import Nearest
from ..replay import Replay
from ..report.result import CONFIDENCE, LOGGED, Evaluation, TargetResult
from ..rewards import RewardModel
from ..rewards.crossfit import CrossFit
from ..rewards.default import DefaultModel, is_binary, on_item_codes
from ..rewards.learners import check_learner
from ..runtime.validation import InputError, Unavailable, check_choice, check_number
from ..tables.features import MAX_CELLS
from ..tables.formats.files import Source
from ..tables.inputs import Inputs, read_inputs
from ..tables.naming import listed, named_targets
from ..tables.options import InputOptions
from ..verdict import diagnostics, warnings
from ..verdict.compare import appraise, observed
from ..verdict.conclusions import conclude
from ..verdict.reward_range import checked_range, value_limits


@threadpool_limits.wrap(limits=1, user_api="blas")  # whose own threads would reorder its sums
def evaluate(
    events: Source,
    logged: Source | None,
    targets: Source | Sequence[Source] | Mapping[str, Source],
    items: Source | None = None,
    *,
    context: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    keys: Mapping[str, str] | None = None,
    same_for_all: Sequence[str] = (),
    group: str | None = None,
    temperature: float | None = None,
    predictions: bool = False,
    item_features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    clusters: int | None = None,
    estimators: Sequence[str] | None = None,
    max_weight: float | None = None,
    reward_range: tuple[float, float] | None = None,
    baseline: str | None = None,
    minimize: bool = False,
    on_invalid: str = "error",
    decimal: str = ".",
    seed: int = 0,
    reward_model: Any = None,
    progress: Callable[[str], None] | None = None,
) -> Evaluation:
    """Estimate what each target would have earned on the logged requests: `cgope evaluate`.

    A table is a path or glob, a data frame, an Arrow table or a dict of arrays. Bad input raises
    `InputError`, whose message spells options as the command does (`--key` for `keys`).

    Parameters
    ----------
    events : a row per shown item: request_id, item_id, reward, propensity, context columns
    logged : what the old system could have shown: request_id, item_id and perhaps probability
    targets : what a new system could show: request_id, item_id, and probability or score. One
        table, a list of paths, or a dict from names to tables.
    items : item_id, then features
    context : the event columns that the reward model sees
    columns : your names for roles, such as `{"reward": "click", "items.item_id": "sku"}`
    keys : tables that join on another column, such as `{"target": "user_id"}`
    same_for_all : tables without a key, which apply to every event
    group : the event column whose values are the units of folds and standard errors
    temperature : of the softmax over a target's scores; 0 is greedy
    predictions : use the `prediction` columns of events and targets as the reward model
    item_features, categorical : which item columns count, and which numbers are categories
    clusters : K-means proxies with this K, in place of the nearest old item
    estimators : a subset of the eight; `["DM"]` needs no propensities and no `logged`
    max_weight : clip every weight here
    reward_range : the limits of the expected reward, for assumption-free bounds
    baseline, minimize : compare with this target instead of the logged system; lower is better
    on_invalid : "error", or "drop" to leave out faulty requests and count them
    decimal : the decimal mark in text files
    reward_model : a scikit-learn estimator in place of the default; it is cross-fitted
    progress : called with a line of text at each step

    >>> events = {"request_id": [1, 2], "item_id": ["a", "b"], "reward": [1, 0]}
    >>> logged = {"item_id": ["a", "b"], "probability": [0.5, 0.5]}
    >>> new = {"item_id": ["a", "b"], "probability": [0.9, 0.1]}
    >>> result = evaluate(events, logged, {"new": new}, same_for_all=["logged", "target"])
    >>> result["new"].estimates["IPS"].value
    0.9
    """
    sources = named_targets(targets)
    chosen = [name.upper() for name in listed(estimators or list(BUILT_IN))]
    for name in chosen:
        check_choice("--estimators", name, BUILT_IN)
    _check_settings(clusters, max_weight, seed)
    if baseline is not None:
        check_choice("--baseline", baseline, [LOGGED, *sources])
    if reward_model is not None:
        check_learner("reward_model", reward_model)
        if predictions:
            raise InputError("reward_model and predictions are both given; keep one")
    weighted = set(chosen) != {"DM"}
    if weighted and logged is None:
        raise InputError(
            "--logged is required, unless you ask for the model alone with --estimators DM"
        )
    if clusters is not None and items is None:
        raise InputError("--clusters needs the item features of --items")
    options = InputOptions(
        context=listed(context),
        columns=columns or {},
        keys=keys or {},
        same_for_all=listed(same_for_all),
        group=group,
        temperature=temperature,
        predictions=predictions,
        item_features=listed(item_features or ()),
        categorical=listed(categorical),
        on_invalid=on_invalid,
        decimal=decimal,
    )
    inputs = read_inputs(events, logged, sources, items, options, weighted)
    if clusters is not None and inputs.log.candidates.probabilities is None:
        raise InputError(
            "--clusters needs a probability column in the logged table, since a class's "
            "propensity is the sum over its items; add it, or leave out --clusters to use the "
            "nearest old item"
        )
    first = _replay(
        inputs, clusters, reward_model, seed, fitted=bool({"DM", "DR", "IDR", "PDR"} & set(chosen))
    )
    log, say = first.log, progress or (lambda _: None)
    reward_range = checked_range(reward_range, log)
    limits = value_limits(reward_range, log)
    say(f"Read {len(log):,} events, whose candidates are {len(inputs.catalogue):,} items")

    facts = diagnostics.describe_log(log, len(inputs.catalogue))
    general = list(warnings.about_log(log, inputs.dropped))
    results, appraisals = [], {LOGGED: observed(log, CONFIDENCE)}
    for number, (name, candidates) in enumerate(inputs.targets.items(), 1):
        say(f"Estimating {name} ({number} of {len(sources)})")
        model = inputs.predictions.get(name, first.reward_model)
        replay = replace(first, candidates=candidates, reward_model=model)
        clipped = replace(replay, max_weight=max_weight)
        estimates = apply_estimators(clipped, {n: BUILT_IN[n] for n in chosen}, CONFIDENCE)
        checked = diagnostics.diagnose(clipped, replay, facts, items is not None, seed)
        if logged is None:  # Nothing then says which items were old.
            kept = {key: checked[key] for key in ("never_shown_mass", "model_r2")}
            checked = dict.fromkeys(checked) | kept
        if weighted:
            own = predictions or reward_model is not None
            appraisals[name] = appraise(
                replay,
                inputs.log.item_features,
                CONFIDENCE,
                limits,
                minimize=minimize,
                own_model=own,
            )
        elif not estimates:
            raise InputError(f"DM cannot be computed: {estimates.skipped['DM']}")
        size = appraisals[name].effective_events if weighted else None
        raised = [*general, *warnings.about_weights(size), *warnings.about_target(checked)]
        bounds = reward_range and diagnostics.assumption_free_bounds(
            replay, reward_range, CONFIDENCE
        )
        skipped = {n: "not among --estimators" for n in BUILT_IN if n not in chosen}
        skipped |= estimates.skipped
        results.append(TargetResult(name, dict(estimates), skipped, checked, bounds, raised))
    results, comparisons = conclude(results, appraisals, baseline or LOGGED, minimize)
    return Evaluation(
        n_events=len(log),
        n_groups=len(np.bincount(log.groups)) if log.groups is not None else len(log),
        logged=appraisals[LOGGED].uncertain.estimate,
        targets=results,
        comparisons=comparisons,
        baseline=baseline or LOGGED,
        minimize=minimize,
        reward_range=reward_range,
        features=inputs.features,
        dropped=inputs.dropped,
        notes=[*_method_notes(inputs, first, clusters), *inputs.notes],
    )


def _check_settings(clusters: int | None, max_weight: float | None, seed: int) -> None:
    check_number("--seed", seed, 0, 2**32 - 1, whole=True)
    if clusters is not None:
        check_number("--clusters", clusters, 1, whole=True)
    if max_weight is not None:
        check_number("--max-weight", max_weight, 1)


@dataclass(frozen=True)
class _NoProxy:
    def weights(self, *_: Any) -> NoReturn:
        raise Unavailable("proxies need item features: pass --items")

    describer = weights


def _replay(inputs: Inputs, clusters: int | None, learner: Any, seed: int, fitted: bool) -> Replay:
    """The first target's, from which the others' are copied so that they share one fitted model."""
    log = inputs.log
    proxy: Proxy = Nearest() if clusters is None else KMeans(clusters, seed=seed)
    if on_codes := log.item_features is None:
        proxy = _NoProxy()
        log = replacing(log, item_features=np.arange(len(inputs.catalogue), dtype=float)[:, None])
    model: RewardModel | None = None
    if fitted and not inputs.predictions:
        _check_design(log)
        model = DefaultModel(seed, on_codes)
        if learner is not None:
            model = CrossFit(on_item_codes(learner) if on_codes else learner, seed=seed)
    return Replay(log, next(iter(inputs.targets.values())), proxy, model)


def _check_design(log: Log) -> None:
    if n_features(log) * len(log) > MAX_CELLS:
        raise InputError(
            f"The reward model would get {n_features(log):,} features for each of {len(log):,} "
            f"events, and the limit is {MAX_CELLS:,} values; use fewer in --context and "
            "--item-features, or sample the requests"
        )


def _method_notes(inputs: Inputs, first: Replay, clusters: int | None) -> list[str]:
    notes = []
    if inputs.predictions:
        notes.append(
            "Reward model: your predictions, which must come from a model not trained on these "
            "events."
        )
    elif first.reward_model is not None:
        kind = "binary" if is_binary(first.log.rewards) else "continuous"
        basis = "item features" if inputs.features["items"] else "the ids of the most shown items"
        basis += " and the context" if inputs.features["context"] else ", with no --context"
        notes.append(f"The estimators' reward model: cross-fitted for a {kind} reward on {basis}.")
    if inputs.features["items"]:
        notes.append(
            f"The estimators' proxies: {clusters} K-means classes per request."
            if clusters
            else "The estimators' proxies: the nearest old item."
        )
    if inputs.by_position:
        notes.append(
            "Values are per shown item. They assume that an item's reward depends on the "
            "request, the item and its position, and not on the items shown beside it."
        )
    return notes
