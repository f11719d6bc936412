"""Choose a rule book's α on its training rows, by holding out whole kinds of anomaly."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import numba
import numpy as np

from helpers.arrays import BoolArray, IntArray
from helpers.detectors.rulebook.box_scores import deciding_box
from helpers.detectors.rulebook.covering import Plan, Points, choose_boxes

ALPHAS = (0.4, 0.7, 0.85, 0.9, 0.95)
"""The values tried, loosest first."""

_FOLDS = 2
_HELD_NORMAL = 6  # Each fold holds out one normal point in this many.
_POINTS, _DECOYS = 30_000, 15_000  # At most, for each trial.
_GROUPS = 12
_NOISE = 0.02  # In balanced accuracy; about what a change of seed makes.
_FULL_KIND = 50  # Kinds with this many points or more count alike; smaller ones count less.


@dataclass(frozen=True)
class Trial:
    """The held-out normal rows that one α flagged, and its detection of held-out anomalies."""

    alpha: float
    false_alarms: float
    detection: float | None


def try_alphas(plan: Plan, points: Points, generator: np.random.Generator) -> tuple[Trial, ...]:
    """Rate each of `ALPHAS` on normal rows and kinds of anomaly that its rules never saw."""
    points = points.thinned(plan.normal, _POINTS, generator)
    usual = points.classes == plan.normal
    kinds = _kinds(points, usual, generator)
    sizes = np.bincount(kinds[~usual], minlength=kinds.max() + 1)
    kind_fold = np.argsort(np.argsort(-sizes, kind="stable")) % _FOLDS
    fold = np.where(usual, generator.permutation(len(usual)) % _HELD_NORMAL, kind_fold[kinds])
    weights = np.minimum(1, _FULL_KIND / sizes[kinds[~usual]])
    decoys, seed = decoy_count(points, _DECOYS), generator.integers(2**32)

    def flags_on_fold(alpha: float, held: int) -> BoolArray:
        # The same draws for every α, so that the trials differ by α alone.
        draws = np.random.default_rng(seed)
        boxes = choose_boxes(plan, points.where(fold != held), alpha, decoys, draws)
        decided = deciding_box(plan.scales, boxes, points.codes)
        return np.append(boxes.classes != plan.normal, True)[decided] & (fold == held)

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        flags = list(pool.map(lambda run: flags_on_fold(*run), product(ALPHAS, range(_FOLDS))))
    tested = usual & (fold < _FOLDS)
    by_alpha = [np.any(runs, axis=0) for runs in np.reshape(flags, (len(ALPHAS), _FOLDS, -1))]
    return tuple(
        Trial(
            alpha,
            float(np.average(flagged[tested], weights=np.sqrt(points.counts[tested]))),
            None if usual.all() else float(np.average(flagged[~usual], weights=weights)),
        )
        for alpha, flagged in zip(ALPHAS, by_alpha, strict=True)
    )


def best_alpha(trials: tuple[Trial, ...], max_false_alarms: float) -> float:
    """Return the strictest α that is quiet enough and about as accurate as the best quiet one.

    A few held-out kinds measure detection roughly, and a stricter α errs toward finding the
    kinds that training lacks altogether. If no α is quiet enough, the quietest is returned.
    """
    quiet = [trial for trial in trials if trial.false_alarms <= max_false_alarms]
    if not quiet:
        return min(trials, key=lambda trial: trial.false_alarms).alpha
    accuracy = {t.alpha: (1 - t.false_alarms + (t.detection or 0)) / 2 for t in quiet}
    return max(alpha for alpha in accuracy if accuracy[alpha] >= max(accuracy.values()) - _NOISE)


def decoy_count(points: Points, most: int) -> int:
    """Return how many decoys are worth making for these points."""
    return min(most, 500 + 10 * len(points.codes))


def _kinds(points: Points, usual: BoolArray, generator: np.random.Generator) -> IntArray:
    """Return the anomalous classes or, if there is only one, groups of similar anomalies."""
    if len(np.unique(points.classes[~usual])) != 1:
        return points.classes
    codes = points.codes[~usual]
    # Farthest-first centres: each new group starts at the anomaly least like the groups so far.
    groups, distances = np.zeros(len(codes), dtype=np.int64), np.full(len(codes), np.inf)
    centre = generator.integers(len(codes))
    for group in range(_GROUPS):
        to_centre = np.sqrt(np.abs(codes - codes[centre])).sum(axis=1)
        groups[to_centre < distances] = group
        distances = np.minimum(distances, to_centre)
        centre = distances.argmax()
    kinds = np.zeros(len(usual), dtype=np.int64)
    kinds[~usual] = groups
    return kinds
