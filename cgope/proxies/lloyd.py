"""The K-means kernel: many small problems, one per candidate list.

Points are stored as (features, points), so that the inner loops run along the points and
vectorise without reordering any sum.
"""

import numpy as np

from ..candidates import Lists
from ..checks import Floats, Ints
from ..compiled import kernel


@kernel
def cluster_lists(
    logged: Lists, target: Lists, features: Floats, draws: Floats, max_iter: int
) -> tuple[Ints, Ints]:
    """The class of each logged candidate (-1 if never explored) and of each target candidate.

    An event with the same old items as the one before it reuses that clustering.
    """
    logged_classes = np.full(len(logged.items), -1)
    target_classes = np.empty(len(target.items), np.int64)
    class_of = np.full(len(features), -1, np.int32)
    old = np.empty(0, np.int64)
    centres = np.empty((0, features.shape[1]))
    for i in range(len(logged.offsets) - 1):
        start, stop = logged.offsets[i], logged.offsets[i + 1]
        explored = logged.items[start:stop][logged.probabilities[start:stop] > 0]
        if len(explored) != len(old) or class_of[explored].min() < 0:
            class_of[old] = -1
            old = _sorted_by_features(explored, features)
            points = _points(old, features)
            labels, centres = _lloyd(points, _start(points, draws), max_iter)
            class_of[old] = labels
        logged_classes[start:stop] = class_of[logged.items[start:stop]]

        start, stop = target.offsets[i], target.offsets[i + 1]
        items = target.items[start:stop]
        nearest = _nearest_centre(_points(items, features), centres)
        for j in range(len(items)):
            own = class_of[items[j]]
            target_classes[start + j] = own if own >= 0 else nearest[j]
    return logged_classes, target_classes


@kernel
def _sorted_by_features(items: Ints, features: Floats) -> Ints:
    """Lexicographic order. Items that remain tied are equal points, so their order is moot."""
    items = items[np.argsort(features[items, 0], kind="mergesort")]
    tied = False
    for j in range(1, len(items)):
        tied |= features[items[j], 0] == features[items[j - 1], 0]
    if tied:
        for f in range(features.shape[1] - 1, -1, -1):
            items = items[np.argsort(features[items, f], kind="mergesort")]
    return items


@kernel
def _points(items: Ints, features: Floats) -> Floats:
    points = np.empty((features.shape[1], len(items)))
    for j in range(len(items)):
        for f in range(features.shape[1]):
            points[f, j] = features[items[j], f]
    return points


@kernel
def _squared_distances(points: Floats, centre: Floats, out: Floats) -> None:
    out[:] = 0.0
    for f in range(points.shape[0]):
        coordinate = centre[f]
        for j in range(points.shape[1]):
            out[j] += (points[f, j] - coordinate) ** 2


@kernel
def _nearest_centre(points: Floats, centres: Floats) -> Ints:
    size = points.shape[1]
    labels, best, distances = np.zeros(size, np.int64), np.full(size, np.inf), np.empty(size)
    for c in range(len(centres)):
        _squared_distances(points, centres[c], distances)
        for j in range(size):
            labels[j] = c if distances[j] < best[j] else labels[j]
            best[j] = min(best[j], distances[j])
    return labels


@kernel
def _start(points: Floats, draws: Floats) -> Floats:
    """Greedy k-means++. It stops short of k centres once every distinct point is one."""
    size = points.shape[1]
    centres = np.empty((len(draws), points.shape[0]))
    nearest, trial, kept = np.empty(size), np.empty(size), np.empty(size)
    centres[0] = points[:, int(draws[0, 0] * size)]
    _squared_distances(points, centres[0], nearest)
    for c in range(1, len(draws)):
        cumulative = np.cumsum(nearest)
        if cumulative[-1] == 0:
            return centres[:c]
        best = np.inf
        for draw in draws[c]:
            pick = min(np.searchsorted(cumulative, draw * cumulative[-1], side="right"), size - 1)
            _squared_distances(points, points[:, pick], trial)
            inertia = 0.0
            for j in range(size):
                trial[j] = min(trial[j], nearest[j])
                inertia += trial[j]
            if inertia < best:
                best, trial, kept = inertia, kept, trial
                centres[c] = points[:, pick]
        nearest, kept = kept, nearest
    return centres


@kernel
def _lloyd(points: Floats, centres: Floats, max_iter: int) -> tuple[Ints, Floats]:
    """Labels and their centroids. A cluster that empties is dropped, so no new item can join it."""
    labels = np.full(points.shape[1], -1)
    for _ in range(max_iter):
        moved = _nearest_centre(points, centres)
        if (moved == labels).all():
            break
        counts = np.bincount(moved)
        labels = (np.cumsum(counts > 0) - 1)[moved]
        counts = counts[counts > 0]
        centres = np.zeros((len(counts), points.shape[0]))
        for j in range(len(labels)):
            for f in range(points.shape[0]):
                centres[labels[j], f] += points[f, j]
        for c in range(len(counts)):
            for f in range(points.shape[0]):
                centres[c, f] /= counts[c]
    return labels, centres
