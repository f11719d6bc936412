"""Detection metrics. Labels are 1 for an anomaly; a metric that does not exist is NaN."""

import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve


def _has_both_classes(labels: ArrayLike, weights: ArrayLike | None) -> bool:
    positive = np.asarray(labels, dtype=bool)
    present = positive if weights is None else positive[np.asarray(weights) > 0]
    return bool(present.any() and not present.all())


def roc_auc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Return the chance that an anomaly outscores a normal row, a tie counting half."""
    if not _has_both_classes(labels, weights):
        return math.nan
    return float(roc_auc_score(labels, scores, sample_weight=weights))


def pr_auc(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Return average precision: each threshold's precision, weighted by the recall that it adds."""
    if not _has_both_classes(labels, weights):
        return math.nan
    return float(average_precision_score(labels, scores, sample_weight=weights))


def detection_at_false_alarms(labels: ArrayLike, scores: ArrayLike, rate: float) -> float:
    """Return the height of the ROC curve at a false-alarm `rate`.

    Tied rows count in proportion, as in `roc_auc`, so that a method with few distinct scores,
    such as a tree, is not put at a disadvantage.

    >>> detection_at_false_alarms([0, 0, 1, 1], [0, 1, 1, 1], 0.25)
    0.5
    """
    if not _has_both_classes(labels, None):
        return math.nan
    false_alarms, detections, _ = roc_curve(labels, scores)
    corner = np.searchsorted(false_alarms, rate, side="right") - 1
    return float(np.interp(rate, false_alarms[corner:][:2], detections[corner:][:2]))


def false_alarms_at_recall(
    labels: ArrayLike, scores: ArrayLike, recall: float, weights: ArrayLike | None = None
) -> float:
    """Return the lowest false-positive rate of any threshold that reaches `recall`."""
    if not _has_both_classes(labels, weights):
        return math.nan
    curve = roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    false_alarms, detections, _ = curve
    return float(false_alarms[detections >= recall].min())


def flag_metrics(labels: ArrayLike, flags: ArrayLike) -> dict[str, float]:
    """Return the rates of a confusion matrix, as shares between 0 and 1."""
    positive, flagged = np.asarray(labels, dtype=bool), np.asarray(flags, dtype=bool)
    hits, misses = int((positive & flagged).sum()), int((positive & ~flagged).sum())
    false_alarms, quiet = int((~positive & flagged).sum()), int((~positive & ~flagged).sum())
    recall = _share(hits, hits + misses)
    false_positive_rate = _share(false_alarms, false_alarms + quiet)
    return {
        "recall": recall,
        "false_positive_rate": false_positive_rate,
        "precision": _share(hits, hits + false_alarms) if positive.any() else math.nan,
        "f1": _share(2 * hits, 2 * hits + false_alarms + misses) if positive.any() else math.nan,
        "accuracy": _share(hits + quiet, len(positive)),
        "balanced_accuracy": (recall + 1 - false_positive_rate) / 2,
    }


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
