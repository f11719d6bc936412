"""The BETH study's metrics. Scores have a column per trial; unlabelled events are left out."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from helpers.arrays import BoolArray, FloatArray
from helpers.evaluation.metrics import false_alarms_at_recall, flag_metrics, pr_auc, roc_auc
from helpers.evaluation.origin import with_origin

LABELS = ("sus", "evil")

_CURVE_STEP = 0.002  # Finer than a figure can show.


def per_model(
    metrics: Callable[[BoolArray, FloatArray], dict[str, float]],
    labels: pd.Series,
    values: pd.DataFrame,
) -> pd.DataFrame:
    """Return a row of `metrics` for each column of scores or flags, on the labelled events."""
    known = labels.notna().to_numpy()
    truth = labels[known].to_numpy(dtype=bool)
    rows = [metrics(truth, column.to_numpy()[known]) for _, column in values.items()]
    return with_origin(pd.DataFrame(rows, index=values.columns), values)


def by_label(
    table: Callable[[pd.Series, pd.DataFrame], pd.DataFrame],
    events: pd.DataFrame,
    values: pd.DataFrame,
) -> pd.DataFrame:
    """Set a `table` of scores or flags for ``sus`` beside the same for ``evil``."""
    tables = [table(events[label], values).add_prefix(f"{label} ") for label in LABELS]
    return pd.concat(tables, axis="columns")


def tally(labels: BoolArray, scores: FloatArray) -> tuple[BoolArray, FloatArray, FloatArray]:
    """Return the distinct pairs of label and score, and how many events have each."""
    codes, levels = pd.factorize(scores, use_na_sentinel=False)
    counts = np.bincount(2 * codes + labels)
    pairs = np.flatnonzero(counts)
    return pairs % 2 == 1, levels[pairs // 2], counts[pairs].astype(np.float64)


def auc_table(labels: pd.Series, scores: pd.DataFrame) -> pd.DataFrame:
    """Return each model's ROC AUC and PR AUC."""

    def aucs(truth: BoolArray, values: FloatArray) -> dict[str, float]:
        if np.isnan(values).any():
            raise ValueError("A detector gave NaN as a score, so its events cannot be ranked.")
        counted = tally(truth, values)
        return {"ROC AUC": roc_auc(*counted), "PR AUC": pr_auc(*counted)}

    return per_model(aucs, labels, scores)


def trapezoid_aucs(labels: pd.Series, scores: pd.DataFrame) -> pd.Series:
    """Return each model's PR AUC with straight lines between the curve's points."""

    def area(truth: BoolArray, values: FloatArray) -> dict[str, float]:
        if truth.all() or not truth.any():
            return {"PR AUC": np.nan}
        classes, levels, counts = tally(truth, values)
        precision, recall, _ = precision_recall_curve(classes, levels, sample_weight=counts)
        return {"PR AUC": auc(recall, precision)}

    return per_model(area, labels, scores)["PR AUC"]


def curves(labels: pd.Series, scores: pd.DataFrame) -> pd.DataFrame:
    """Return points of each model's ROC and precision-recall curves; none with only one class."""
    known = labels.dropna().astype(bool)
    if known.nunique() < 2:
        return pd.DataFrame(columns=["model", "false-positive rate", "recall", "precision"])
    frames = []
    for model, column in scores.loc[known.index].items():
        truth, values, counts = tally(known.to_numpy(), column.to_numpy())
        rate, recall, _ = roc_curve(truth, values, sample_weight=counts, drop_intermediate=False)
        precision = precision_recall_curve(truth, values, sample_weight=counts)[0][::-1]
        points = pd.DataFrame({"false-positive rate": rate, "recall": recall})
        points["precision"] = precision
        cells = points // _CURVE_STEP
        moved = (cells.diff() != 0).any(axis="columns") | (cells.diff(-1) != 0).any(axis="columns")
        frames.append(points[moved].assign(model=model))
    return pd.concat(frames, ignore_index=True)


def flag_top(scores: pd.DataFrame, share: float, *, ties: bool = True) -> pd.DataFrame:
    """Flag each model's top `share` of events, with or without those at the threshold itself."""
    if not 0 < share <= 1:
        raise ValueError(
            f"The share of events to flag must be above 0 and at most 1, not {share}. "
            "If no test event is labelled suspicious, give alert_share."
        )
    thresholds = scores.quantile(1 - share)
    return scores >= thresholds if ties else scores > thresholds


def flag_table(labels: pd.Series, flags: pd.DataFrame) -> pd.DataFrame:
    """Return each model's precision, recall, F1, false-positive rate and false alerts."""

    def rates(truth: BoolArray, flagged: FloatArray) -> dict[str, float]:
        found = flag_metrics(truth, flagged)
        return {
            "precision": found["precision"],
            "recall": found["recall"],
            "F1": found["f1"],
            "false-positive rate": found["false_positive_rate"],
            "false alerts": int(flagged[~truth].sum()) if len(truth) else np.nan,
        }

    return per_model(rates, labels, flags)


def operating_points(events: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
    """Return the paper's Table 2: one set of flags, judged by each of the two labels."""
    rates = by_label(flag_table, events, flags)
    return rates.filter(regex="precision|recall|F1").assign(alerts=flags.sum())


def false_positive_rates(labels: pd.Series, scores: pd.DataFrame) -> pd.DataFrame:
    """Return each model's lowest false-positive rate at 80% and 90% recall."""

    def rates(truth: BoolArray, values: FloatArray) -> dict[str, float]:
        classes, levels, counts = tally(truth, values)
        return {
            f"FPR at {recall:.0%} recall": false_alarms_at_recall(classes, levels, recall, counts)
            for recall in (0.8, 0.9)
        }

    return per_model(rates, labels, scores)


def mcnemar_pairs(labels: pd.Series, flags: pd.DataFrame) -> pd.DataFrame:
    """Return McNemar's exact test for every pair of models."""
    known = labels.dropna().astype(bool)
    right = flags.loc[known.index].eq(known, axis="index")
    rows = []
    for first, second in combinations(flags.columns, 2):
        wins = int((right[first] & ~right[second]).sum())
        losses = int((right[second] & ~right[first]).sum())
        p = binomtest(wins, wins + losses).pvalue if wins + losses else 1.0
        rows.append((first, second, wins, losses, p if len(known) else np.nan))
    columns = ["first", "second", "only first right", "only second right", "p"]
    return with_origin(pd.DataFrame(rows, columns=columns), flags)
