"""Choose a rule book's α on its training rows: each half is tested on rules from the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray, IntArray
from helpers.detectors.rulebook.covering import Plan, attack_boxes, normal_boxes
from helpers.detectors.rulebook.points import Points
from helpers.detectors.rulebook.search import in_any

ALPHAS = (0.0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9)
"""The values tried, loosest first."""

_SMALLEST_HALF = 0.1
_KINDS = 12
_FULL_KIND = 50  # Kinds with this many rows or more count alike; smaller ones count less.
_LEAST_NOISE = 0.02
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Trial:
    """The share of held-out normal rows that one α calls novel, and of held-out kinds it finds."""

    alpha: float
    false_alarms: float
    detection: float | None


def periods(groups: Any, normal: BoolArray, count: int) -> IntArray | None:
    """Cut the sorted groups into up to `count` runs with about as many normal rows each.

    Returns None if no cut leaves a fair share of the normal rows on either side.
    """
    places, distinct = pd.factorize(np.asarray(groups), sort=True, use_na_sentinel=False)
    shares = np.bincount(places[normal], minlength=len(distinct)) / max(normal.sum(), 1)
    if not 0 < shares.max() <= 1 - _SMALLEST_HALF:
        return None
    middles = np.cumsum(shares) - shares / 2
    return np.minimum(middles * count, count - 1).astype(np.int64)[places]


def try_alphas(
    plan: Plan, points: Points, max_false_alarms: float, generator: np.random.Generator
) -> tuple[Trial, ...]:
    """Rate `ALPHAS` on normal rows and on kinds of attack that the rules never saw.

    It stops at the first α that is too loud, or that finds nearly all: no stricter one can win.
    """
    usual = points.classes == plan.normal
    kinds = _kinds(points.where(~usual))
    sizes = np.bincount(kinds, points.counts[~usual])
    weights = points.counts[~usual] * np.minimum(1, _FULL_KIND / sizes[kinds])
    halves = points.halves.copy()
    halves[~usual] = (np.argsort(np.argsort(-sizes, kind="stable")) % 2)[kinds]
    known, folds = np.zeros(len(usual), dtype=bool), []
    for held in halves == 0, halves == 1:
        seen = points.where(~held)
        attacks = [box for box, _ in attack_boxes(plan, seen, alone=False)]
        known[held] = in_any(attacks, points.codes[held])
        folds.append((held, seen, plan.decoys(seen, generator), attacks))
    trials: list[Trial] = []
    for alpha in ALPHAS:
        novel = np.zeros(len(usual), dtype=bool)
        for held, seen, decoys, attacks in folds if alpha else ():
            boxes = normal_boxes(plan, seen, decoys, alpha, attacks)
            novel[held] = ~known[held] & ~in_any(boxes, points.codes[held])
        false_alarms = float(np.average(novel[usual], weights=points.counts[usual]))
        found = None if usual.all() else float(np.average((novel | known)[~usual], weights=weights))
        trials.append(Trial(alpha, false_alarms, found))
        if false_alarms > max_false_alarms or (found or 0) >= _NEARLY_ALL:
            break
    return tuple(trials)


def best_alpha(trials: tuple[Trial, ...], max_false_alarms: float, attacks: float) -> float:
    """Return the strictest quiet α of those tried, or 0 if it gains nothing beyond noise.

    Tightness that is not needed raises false alarms once the traffic changes. Noise is two
    standard errors of a share of so many `attacks`.
    """
    best = [trial for trial in trials if trial.false_alarms <= max_false_alarms][-1]
    if best.detection is None:
        return best.alpha
    gain = best.detection - best.false_alarms - (trials[0].detection or 0)
    return best.alpha if gain > max(_LEAST_NOISE, attacks**-0.5) else 0.0


def _kinds(attacks: Points) -> IntArray:
    """Return the attacks' classes or, if there is only one, groups of similar attacks."""
    if len(np.unique(attacks.classes)) != 1:
        return attacks.classes
    # Farthest-first centres: each new group starts at the attack least like the groups so far.
    scaled = attacks.codes / np.maximum(attacks.codes.max(axis=0), 1).astype(np.float32)
    kinds, distances, centre = (
        np.zeros(len(scaled), dtype=np.int64),
        np.full(len(scaled), np.inf),
        0,
    )
    for kind in range(_KINDS):
        to_centre = np.sqrt(np.abs(scaled - scaled[centre])).sum(axis=1)
        kinds[to_centre < distances] = kind
        distances = np.minimum(distances, to_centre)
        centre = int(distances.argmax())
    return kinds
