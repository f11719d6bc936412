"""Means and paired differences over folds and data sets, with their intervals.

`scores` is a table of trials: ``dataset``, ``repeat``, ``fold``, ``method`` and some metrics.
The data sets are fixed, so the doubt is that of the seeds, which draw the folds and the searches.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from helpers.arrays import FloatArray
from helpers.evaluation.intervals import LEVEL, Estimate, least
from helpers.evaluation.origin import with_origin

_FOLD = ["dataset", "repeat", "fold"]
_ENOUGH_REPEATS = 3


def by_fold(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one metric with a row per fold and a column per method."""
    wide = scores.set_index([*_FOLD, "method"])[metric].unstack()
    return with_origin(wide.loc[scores["dataset"].unique(), scores["method"].unique()], scores)


def estimates(values: pd.DataFrame) -> pd.DataFrame:
    """Return an `Estimate` for each column of `by_fold`, each data set counting equally.

    A data set's error comes from the means of its repeats or, if those are too few, from its
    folds, which overstates it. The errors add up by Welch and Satterthwaite's rule. Rows without
    a ``dataset`` in their index are the repeats on one set, and give Student's interval.
    """
    table = pd.DataFrame(_pooled(_moments(values)), values.columns, Estimate._fields)
    return with_origin(table, values)


def each_set(values: pd.DataFrame) -> pd.DataFrame:
    """Return `estimates` for each data set, and for their ``"Mean"``."""
    names, moments = values.index.unique("dataset"), _moments(values)
    parts = [*np.split(moments, len(names), axis=1), moments]
    index = pd.MultiIndex.from_product([[*names, "Mean"], values.columns])
    table = pd.DataFrame(np.vstack([*map(_pooled, parts)]), index, Estimate._fields)
    return with_origin(table.rename_axis(["dataset", "method"]), values)


def _moments(values: pd.DataFrame) -> FloatArray:
    """Stack the mean, the repeats' variance, and the variance and count behind the error."""
    if "dataset" not in values.index.names:
        values = pd.concat([values.reset_index(drop=True)], keys=[""], names=_FOLD[:2])
    folds = values.groupby("dataset", sort=False)
    repeats = values.groupby(_FOLD[:2], sort=False).mean().groupby("dataset", sort=False)
    spread = repeats.var().to_numpy().round(20)  # Equal repeats show none, however summed.
    n_repeats = repeats.count().to_numpy()
    own = np.where(n_repeats >= _ENOUGH_REPEATS, [spread, n_repeats], [folds.var(), folds.count()])
    return np.stack([repeats.mean(), spread, *own])


@np.errstate(invalid="ignore", divide="ignore")
def _pooled(moments: FloatArray, level: float = LEVEL) -> FloatArray:
    means, spreads, variances, counts = moments
    squares, mean = variances / counts, means.mean(axis=0)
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
    return least(*map(Estimate._make, np.column_stack([plain[:, :-1], adjusted[:, -1]])))


def standing(table: pd.DataFrame) -> pd.Series:
    """Say on which side of zero the interval of each lead lies."""
    sides = np.select([table["low"] > 0, table["high"] < 0], ["ahead", "behind"], "unclear")
    return pd.Series(sides, table.index)
