"""`learn`: from a team's own tables to a policy's table, and its lift on held-out events."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..data.log import replacing, select
from ..learning import METHODS, require_extra
from ..learning.learner import MAX_CLUSTERS, PolicyLearner
from ..report.learned import NAME, Learned
from ..rewards.folds import split
from ..runtime.validation import InputError, Ints, Unavailable, check_choice, check_number
from ..tables.features import descriptions
from ..tables.formats.files import Source
from ..tables.formats.frames import rereadable
from ..tables.inputs import Inputs, as_partition, read_inputs
from ..tables.items import Items
from ..tables.logger import CERTAIN
from ..tables.naming import listed
from ..tables.options import InputOptions
from ..tables.requests import Requests, read_requests
from ..verdict.reward_range import Spread, checked_range
from ..verdict.settings import Settings
from .evaluate import examine
from .logs import Method, OnePiece
from .serving import Served, as_requests, check_size, logged_positions, policy_table, with_id_types

DEFAULT_CLUSTERS, HELD_OUT_FOLDS = 30, 5
OWN_TABLES = ("apply", "candidates", "target")


def learn(
    events: Source,
    logged: Source,
    items: Source,
    apply: Source,
    *,
    candidates: Source | None = None,
    method: str = "potec",
    clusters: int | None = None,
    cluster_by: str | None = None,
    cluster_column: str | None = None,
    allow_unreachable: bool = False,
    context: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    keys: Mapping[str, str] | None = None,
    same_for_all: Sequence[str] = (),
    group: str | None = None,
    item_features: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    reward_range: tuple[float, float] | None = None,
    minimize: bool = False,
    on_invalid: str = "error",
    decimal: str = ".",
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
    two_tower: bool = False,
) -> Learned:
    """Learn a policy from the log, and apply it to some requests: `cgope learn`.

    The tables and the other keywords are those of `evaluate`.

    Parameters
    ----------
    apply : a row per request: request_id and the context columns. Its requests' events are kept out
        of training, and give the estimated lift. If it has none, a fifth of the log does.
    candidates : request_id and item_id: what each of them may be shown; else the whole catalogue
    method : "potec", "dr-pg", "ips-pg" or "regression"
    clusters, cluster_by : how many POTEC learns (30), from "features" (the default) or "rewards"
    cluster_column : the column of `items` that gives its clusters instead
    allow_unreachable : also choose clusters that the logger could never show
    two_tower : "dr-pg" and "ips-pg" see the items' features, and so can serve new items
    """
    _check_settings(method, clusters, cluster_by, cluster_column, seed)
    if two_tower and not method.endswith("-pg"):
        raise InputError("--two-tower goes with --method dr-pg or ips-pg")
    require_extra()
    options = InputOptions(
        context=listed(context),
        columns=columns or {},
        keys=keys or {},
        same_for_all=listed(same_for_all),
        group=group,
        item_features=listed(item_features or ()),
        categorical=listed(categorical),
        on_invalid=on_invalid,
        decimal=decimal,
        cluster_column=cluster_column,
        whole_events=True,
    )
    options.check(["candidates"], others=["apply"])
    whole, shared = as_partition(events, rereadable(logged, "logged"), {}, _for_the_log(options))
    if (described := Items.read(items, shared)) is None:
        raise InputError("learn needs --items")
    inputs = read_inputs(whole, described, shared, weighted=True, all_items=True)
    checked_range(reward_range, Spread.of(inputs.log.rewards))
    if np.min(inputs.log.propensities) > CERTAIN:  # type: ignore[arg-type]
        raise InputError(
            "The logger is deterministic: every event has a propensity of 1, so no other item had "
            "a chance to be observed. Log some random exploration to learn from"
        )
    if method == "potec" and inputs.log.candidates.probabilities is None:
        raise InputError(
            "POTEC needs a probability column in the logged table, since a cluster's propensity is "
            "the sum over its items; add it, or use --method dr-pg"
        )
    requests = read_requests(apply, candidates, inputs, options)
    learner = PolicyLearner(
        method,
        clusters=described.labels(cluster_column, inputs.whole.catalogue)
        if cluster_column
        else clusters or DEFAULT_CLUSTERS,
        cluster_by=cluster_by or "features",
        unreachable="allow" if allow_unreachable else "mask",
        informed=method == "potec",
        seed=seed,
        two_tower=two_tower,
    )
    served = Served(requests.ids, requests.contexts, requests.candidates)
    check_size(served, inputs, learner)
    training, held_out, in_apply = _split(inputs, requests, seed)
    say = progress or (lambda _: None)
    say(
        f"Read {len(inputs.log):,} events, {len(inputs.whole.catalogue):,} items and "
        f"{len(served.ids):,} requests"
    )

    positions, at = logged_positions(inputs)
    contexts = np.hstack([requests.logged_contexts, at[:, None] == np.arange(len(positions))])
    log = replacing(
        inputs.log, contexts=contexts, rewards=(-1 if minimize else 1) * inputs.log.rewards
    )
    learner.fit(select(log, training), progress=say)
    say("Applying the policy")
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        policy = tested = policy_table(learner, served, inputs)
    if not in_apply:
        tested = policy_table(learner, as_requests(inputs, requests, held_out), inputs)

    say(f"Estimating its lift on {len(held_out):,} held-out events")
    name = NAME if in_apply or candidates is None else f"{NAME} (within the logged candidates)"
    kept_out = inputs.events.table.data.take(np.sort(inputs.rows[held_out]))
    tested_on = whole._replace(events=kept_out, targets={name: tested})
    tables = OnePiece(read_inputs(tested_on, described, shared, weighted=True), Method(seed=seed))
    settings = Settings(reward_range=reward_range, minimize=minimize, seed=seed)
    evaluation = examine(tables, settings)[0]
    cautions = [
        *_cautions(inputs, requests, held_out, in_apply),
        *(f"{w.message}." for w in raised),
    ]
    notes = list(_notes(learner, inputs, requests))
    if method != "potec" and (clusters or cluster_by or cluster_column):
        notes.append("Only potec uses clusters.")
    id_types = {"request_id": requests.id_type, "item_id": described.id_type}
    return Learned(
        policy=with_id_types(policy, id_types),
        holdout=kept_out if in_apply else kept_out[:0],
        evaluation=replace(
            evaluation,
            features=descriptions(inputs.whole.features),
            dropped=inputs.whole.survey.dropped,
        ),
        method=method,
        clusters=int(learner.clusters_.max()) + 1 if method == "potec" else None,
        unreachable=len(learner.unreachable_),
        regressor=learner.second_stage_,
        pairs=learner.n_pairs_,
        warnings=cautions,
        n_training=len(training),
        notes=[*notes, *inputs.whole.notes],
    )


def _check_settings(
    method: str, clusters: int | None, cluster_by: str | None, column: str | None, seed: int
) -> None:
    check_choice("--method", method, METHODS)
    check_number("--seed", seed, 0, 2**32 - 1, whole=True)
    if clusters is not None:
        check_number("--clusters", clusters, 1, MAX_CLUSTERS, whole=True)
    if cluster_by is not None:
        check_choice("--cluster-by", cluster_by, ["features", "rewards"])
    if column and (clusters or cluster_by):
        raise InputError(
            "--cluster-column gives the clusters; leave out --clusters and --cluster-by"
        )


def _for_the_log(options: InputOptions) -> InputOptions:
    """Without what concerns only the requests and their candidates."""
    return replace(
        options,
        columns={
            k: v for k, v in options.columns.items() if k.rpartition(".")[0] not in OWN_TABLES
        },
        keys={k: v for k, v in options.keys.items() if k not in OWN_TABLES},
        same_for_all=[name for name in options.same_for_all if name not in OWN_TABLES],
    )


def _split(inputs: Inputs, requests: Requests, seed: int) -> tuple[Ints, Ints, bool]:
    """The events to train on and to test on, and whether the latter are those of `apply`."""
    ids = inputs.events.requests
    training = np.flatnonzero(ids.among(requests.named)[inputs.rows] < 0)
    held_out = np.flatnonzero(ids.among(requests.ids)[inputs.rows] >= 0)
    in_apply = bool(len(held_out))
    try:
        if len(training) and not in_apply:
            parts = split(select(inputs.log, training), HELD_OUT_FOLDS, seed)[0]
            training, held_out = (training[part] for part in parts)
        if len(training):
            split(select(inputs.log, training), HELD_OUT_FOLDS, seed)
            return training, held_out, in_apply
    except Unavailable:
        pass
    raise InputError(
        f"Only {len(training):,} of the {len(inputs.log):,} events are left to train on, since "
        "those of the requests in --apply are kept out; it takes at least five requests or "
        "groups, and thousands to learn well. Put fewer logged requests in --apply"
    )


def _cautions(inputs: Inputs, requests: Requests, held_out: Ints, in_apply: bool) -> Iterator[str]:
    yield from requests.notes
    if in_apply:
        own = inputs.events.requests.among(requests.ids)[inputs.rows[held_out]]
        gaps = np.abs(requests.contexts[own] - requests.logged_contexts[held_out])
        if count := (gaps > 1e-3).any(axis=1).sum():
            yield f"{count:,} held-out events have another context than in --apply."
        return
    yield (
        "No request of --apply is in the events (ids are text: 7, 007 and 7.0 differ), so the lift "
        "is that on a random fifth of the log, and --holdout has no rows."
    )
    if requests.candidates:
        yield (
            "--candidates was not evaluated, since it has no logged request. With poorer "
            "candidates than the logged ones, the written policy can be worse than the logged "
            "system. To test them, add some logged requests to --apply and to --candidates."
        )


def _fate_of_unreachable(learner: PolicyLearner) -> str:
    if learner.two_tower:
        return "served by their features"
    if learner.unreachable == "allow":
        return "allowed"
    advice = "masked; --allow-unreachable trusts the model on them"
    if learner.method == "potec":
        return advice
    return f"{advice}, and --two-tower serves them by their features"


def _notes(learner: PolicyLearner, inputs: Inputs, requests: Requests) -> Iterator[str]:
    if learner.method == "potec" and learner.second_stage_ == "pointwise":
        yield (
            "No two training events share their context and cluster, or the model from such pairs "
            "did worse on held-out events. So the pointwise model serves in place of the pairwise."
        )
    if len(learner.unreachable_):
        hidden = np.flatnonzero(np.isin(learner.clusters_, learner.unreachable_))
        what = f"{len(hidden):,} items, such as {inputs.whole.catalogue[hidden[0]].as_py()!r}"
        if learner.method == "potec":
            what = f"{len(learner.unreachable_):,} clusters, which hold {what}"
        yield f"The logger could not reach {what}. They are {_fate_of_unreachable(learner)}."
    if len(logged_positions(inputs)[0]):
        yield "Each position is filled on its own, so an item can be drawn for several of them."
    for table, dropped in {
        "the events": inputs.whole.survey.dropped,
        "--apply": requests.dropped,
    }.items():
        if dropped:
            causes = "; ".join(f"{cause}: {count:,}" for cause, count in dropped.items())
            yield f"Faulty requests of {table} were left out ({causes})."
