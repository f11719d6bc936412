"""Gather the scores that an alert rate refers to.

A detector finds its own training rows milder than new ones, most of all in a wide table. So a
threshold is set on rows that it has not seen, as far as the rows to be scored are such rows.
"""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from helpers.analysis.fitting.folds import NO_FOLD, Folds
from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.ensemble.detector import EnsembleDetector

_ALERTS_TO_COUNT = 200  # Enough to meet a rate to within about 7% of itself.
_FEWEST_ROWS, _MOST_ROWS = 20_000, 200_000


def rows_for_rate(rate: float) -> int:
    """Return how many scores it takes to place a threshold for this rate."""
    return int(np.clip(_ALERTS_TO_COUNT / rate, _FEWEST_ROWS, _MOST_ROWS))


def fair_sample(trained: pd.DataFrame, spare: pd.DataFrame, total: int) -> list[pd.DataFrame]:
    """Return, in parts, a fair sample of a file that has `total` rows, `trained` among them."""
    share = min(1, len(spare) / (total - len(trained))) if len(spare) else 1
    parts = trained[: round(share * len(trained))], spare
    return [part for part in parts if len(part)]


def held_out_scores(
    detector: Any,
    folds: Folds,
    normal: BoolArray,
    trained: pd.DataFrame,
    spare: pd.DataFrame,
    rate: float,
) -> tuple[FloatArray, FloatArray]:
    """Return the scores and the glare of normal rows, from detectors that never saw them.

    The `spare` rows come first. Folds are fitted only as long as more rows are needed.
    """
    judged = [(detector, spare)] if len(spare) else []
    for fold in np.unique(folds.assigned[normal]):
        if 2 * sum(len(rows) for _, rows in judged) < rows_for_rate(rate):
            judged += _by_fold(detector, folds, trained[normal & (folds.assigned == fold)])
    scores, glare = zip(*(_on_scale_of(detector, *pair) for pair in judged), strict=True)
    return np.concatenate(scores), np.concatenate(glare)


def _on_scale_of(detector: Any, scorer: Any, rows: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Return the scorer's scores and glare, on the detector's scale.

    A fold's fit may settle on another scale, as a mixture does. To be new makes no row milder, so
    no score is left below the detector's of the same rank.
    """
    if isinstance(detector, EnsembleDetector):
        # Only its weights set its scale. Its own scores are no floor: a training row has lost a
        # neighbour, itself, which counts for much in a rare category.
        scorer = copy(scorer)
        scorer.weights_ = detector.weights_
        return scorer.anomaly_score(rows), scorer.glare(rows)
    scores, glare = scorer.anomaly_score(rows), scorer.glare(rows)
    ordinary = np.flatnonzero(glare == 0)
    if scorer is not detector and len(ordinary):
        own = detector.anomaly_score(rows.iloc[ordinary])[~detector.is_glaring(rows.iloc[ordinary])]
        ranked = ordinary[np.argsort(scores[ordinary])][len(ordinary) - len(own) :]
        scores[ranked] = np.maximum(scores[ranked], np.sort(own))
    return scores, glare


def out_of_fold_scores(detector: Any, folds: Folds, rows: pd.DataFrame) -> FloatArray:
    """Return the rows' scores, in no particular order, from detectors that did not learn them."""
    parts = _by_fold(detector, folds, rows)
    return np.concatenate([scorer.anomaly_score(part) for scorer, part in parts])


def _by_fold(detector: Any, folds: Folds, rows: pd.DataFrame) -> list[tuple[Any, pd.DataFrame]]:
    places = folds.fold_of(rows)
    return [
        (detector if fold == NO_FOLD else folds.detector(fold), rows[places == fold])
        for fold in np.unique(places)
    ]
