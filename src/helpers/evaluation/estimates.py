"""Means and paired differences over folds and data sets, with their intervals.

`scores` is a table of trials: ``dataset``, ``repeat``, ``fold``, ``method`` and some metrics.
Folds share most of their training rows, so every interval has Nadeau and Bengio's (2003)
correction: it excludes zero just when the corrected resampled t-test rejects it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from helpers.arrays import FloatArray
from helpers.evaluation.intervals import LEVEL, Estimate
from helpers.evaluation.origin import with_origin

_FOLD = ["dataset", "repeat", "fold"]


def by_fold(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one metric with a row per fold and a column per method."""
    wide = scores.set_index([*_FOLD, "method"])[metric].unstack()
    return with_origin(wide.loc[scores["dataset"].unique(), scores["method"].unique()], scores)


def over_splits(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one metric's means over the splits, with a row per data set, for `estimates`."""
    return scores.pivot_table(metric, "dataset", "method", sort=False)


def estimates(values: pd.DataFrame) -> pd.DataFrame:
    """Return an `Estimate` for each column of `by_fold`, each data set counting equally.

    ``sd`` is the spread of whole repeats. The data sets' errors add up by Welch and Satterthwaite's
    rule. Rows without a ``fold`` in their index are independent, and give Student's interval.
    """
    table = pd.DataFrame(_pooled(_moments(values)), values.columns, Estimate._fields)
    return with_origin(table, values)


def gaps_to(values: pd.DataFrame, method: Any) -> pd.DataFrame:
    """Return `estimates` of how far each column lies behind that of `method`, row by row."""
    return estimates(values.rsub(values[method], axis="index"))


def ranking(values: pd.DataFrame) -> pd.DataFrame:
    """Return `estimates` with each column's ``mean_rank``, and its ``gap`` to the best mean.

    ``margin`` is half of the gap's paired interval.
    """
    table = estimates(values)
    gaps = gaps_to(values, table["measured"].idxmax())
    return table.assign(
        mean_rank=values.rank(axis="columns", ascending=False).mean(),
        gap=gaps["measured"],
        margin=gaps["high"] - gaps["measured"],
    )


def each_set(values: pd.DataFrame) -> pd.DataFrame:
    """Return `estimates` for each data set, and for their ``"Mean"``."""
    names, moments = values.index.unique("dataset"), _moments(values)
    parts = [*np.split(moments, len(names), axis=1), moments]
    index = pd.MultiIndex.from_product([[*names, "Mean"], values.columns])
    table = pd.DataFrame(np.vstack([*map(_pooled, parts)]), index, Estimate._fields)
    return with_origin(table.rename_axis(["dataset", "method"]), values)


def _moments(values: pd.DataFrame) -> FloatArray:
    """Stack each data set's mean, repeats' variance, squared error and number of folds."""
    overlap = 0.0
    if "fold" in values.index.names:
        overlap = 1 / max(values.index.get_level_values("fold").max(), 1)
    else:
        values = pd.concat([values.reset_index(drop=True)], keys=[""], names=_FOLD[:2])
    folds = values.groupby("dataset", sort=False)
    repeats = values.groupby(_FOLD[:2], sort=False).mean().groupby("dataset", sort=False)
    # Equal values show no spread, however they were summed.
    spreads, variances, counts = repeats.var().round(20), folds.var().round(20), folds.count()
    return np.stack([repeats.mean(), spreads, variances * (1 / counts + overlap), counts])


@np.errstate(invalid="ignore", divide="ignore")
def _pooled(moments: FloatArray, level: float = LEVEL) -> FloatArray:
    means, spreads, squares, counts = moments
    mean = means.mean(axis=0)
    freedom = np.nan_to_num(
        squares.sum(axis=0) ** 2 / (squares**2 / (counts - 1)).sum(axis=0), nan=1
    )
    margin = stats.t.ppf((1 + level) / 2, freedom) * np.sqrt(squares.sum(axis=0)) / len(means)
    sd = np.sqrt(spreads.sum(axis=0)) / len(means)
    return np.column_stack([mean, sd, mean - margin, mean + margin])


def by_dataset(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one metric's means, with a row per method and a column per data set."""
    means = each_set(by_fold(scores, metric))["measured"]
    methods, sets = means.index.unique("method"), means.index.unique("dataset")
    return with_origin(means.unstack("dataset").loc[methods, sets], scores)


def leads(scores: pd.DataFrame, metric: str, method: Any, others: Iterable[Any]) -> pd.DataFrame:
    """Return, fold by fold, how much better `method` does than each of the `others`."""
    values = by_fold(scores, metric) * (-1 if metric in {"false_positive_rate", "rmse"} else 1)
    return with_origin(values[list(others)].rsub(values[method], axis="index"), scores)


def smallest(values: pd.DataFrame, *, on_each_set: bool = False) -> Estimate:
    """Return the least of the columns' `estimates`, or of those on each data set.

    A claim about all of them fails if any one does, so the upper end has Bonferroni's adjustment.
    It holds only if every one does, so the lower end needs none.
    """
    moments = _moments(values)
    if on_each_set:
        moments = moments.reshape(len(moments), 1, -1)
    plain = _pooled(moments)
    adjusted = _pooled(moments, 1 - (1 - LEVEL) / len(plain))
    measured, _, low, _ = plain.min(axis=0).tolist()
    return Estimate(measured, float(min(plain.tolist())[1]), low, float(adjusted[:, -1].min()))


def standing(table: pd.DataFrame) -> pd.Series:
    """Say on which side of zero the interval of each lead lies."""
    sides = np.select([table["low"] > 0, table["high"] < 0], ["ahead", "behind"], "unclear")
    return pd.Series(sides, table.index)
