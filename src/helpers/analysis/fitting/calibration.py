"""Gather the scores that an alert rate refers to.

A detector finds its own training rows milder than new ones, most of all in a wide table. So a
threshold is set on rows that it has not seen, as far as the rows to be scored are such rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from helpers.analysis.fitting.folds import FOLDS, NO_FOLD, Folds
from helpers.arrays import BoolArray, FloatArray

_ALERTS_TO_COUNT = 200  # Enough to meet a rate to within about 7% of itself.
_FEWEST_ROWS, _MOST_ROWS = 20_000, 200_000


def rows_for_rate(rate: float) -> int:
    """Return how many scores it takes to place a threshold for this rate."""
    return int(np.clip(_ALERTS_TO_COUNT / rate, _FEWEST_ROWS, _MOST_ROWS))


def file_scores(
    score: Callable[[pd.DataFrame], FloatArray],
    trained: pd.DataFrame,
    spare: pd.DataFrame,
    total: int,
) -> FloatArray:
    """Return the scores of a fair sample of a file that has `total` rows, `trained` among them."""
    share = min(1, len(spare) / (total - len(trained))) if len(spare) else 1
    parts = trained[: round(share * len(trained))], spare
    return np.concatenate([score(part) for part in parts if len(part)])


def held_out_scores(
    detector: Any,
    folds: Folds,
    trained: pd.DataFrame,
    normal: BoolArray,
    spare: pd.DataFrame,
    rate: float,
) -> FloatArray:
    """Return scores of normal rows from detectors that never saw them: `spare` ones, then folds."""
    parts = [detector.anomaly_score(spare)] if len(spare) else []
    for fold in range(FOLDS):
        rows = trained[normal & (folds.assigned == fold)]
        if len(rows) and 2 * sum(map(len, parts)) < rows_for_rate(rate):
            parts.append(out_of_fold_scores(detector, folds, rows))
    return np.concatenate(parts)


def out_of_fold_scores(detector: Any, folds: Folds, inputs: pd.DataFrame) -> FloatArray:
    """Score each row with a detector that did not learn it."""
    scores, places = np.empty(len(inputs)), folds.fold_of(inputs)
    for fold in np.unique(places):
        scorer = detector if fold == NO_FOLD else folds.detector(fold)
        scores[places == fold] = scorer.anomaly_score(inputs[places == fold])
    return scores
