"""The paper's six rates, and their intervals over trials: alone, or as paired differences."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.arrays import FloatArray, IntArray
from helpers.evaluation.intervals import Estimate, mean_interval
from helpers.evaluation.metrics import flag_metrics
from helpers.evaluation.splits import Split, row_groups
from helpers.evaluation.trial import Trial, Trials

RATES = ("normal TPR", "attack TPR", "normal FPR", "attack FPR", "average TPR", "average FPR")
"""The columns of the paper's Tables 2 and 3."""


def paper_rates(labels: ArrayLike, flags: ArrayLike) -> dict[str, float]:
    """Return the six `RATES`, where a class's "FPR" is one minus its TPR, and the accuracy.

    >>> paper_rates([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0])["average TPR"]
    0.625
    """
    metrics = flag_metrics(labels, flags)
    normal, attack = 1 - metrics["false_positive_rate"], metrics["recall"]
    average = (normal + attack) / 2
    rates = (normal, attack, 1 - normal, 1 - attack, average, 1 - average)
    return dict(zip(RATES, rates, strict=True)) | {"accuracy": metrics["accuracy"]}


def estimate(trials: Trials, rate: str = "average TPR") -> Estimate:
    """Return one method's mean `rate` over its trials, with the interval."""
    values = [_rate(trial, rate) for trial in trials]
    mean = _interval(values, trials, trials[0].flags, rate)
    return mean._replace(low=float(np.maximum(mean.low, 0)), high=float(np.minimum(mean.high, 1)))


def lead(first: Trials, second: Trials, rate: str = "average TPR") -> Estimate:
    """Return how far `first` exceeds `second` in `rate`, paired on the same test rows.

    Trials pair by their seed. A lone trial pairs with every trial that has its test rows.
    """
    lone = 1 in (len(first), len(second))
    pairs = [
        (one, other)
        for one in first
        for other in second
        if (lone or one.split.seed == other.split.seed) and _same_rows(one, other)
    ]
    if not pairs:
        raise ValueError("These trials share no test rows, so they cannot be paired.")
    differences = [_rate(one, rate) - _rate(other, rate) for one, other in pairs]
    disagreements = pairs[0][0].flags.astype(int) - pairs[0][1].flags
    return _interval(differences, [one for one, _ in pairs], disagreements, rate)


def rate_cells(trials: Trials, *by: str, rate: str = "average TPR") -> pd.DataFrame:
    """Return the `estimate` of each group of trials, and its number of ``splits``."""
    return trials.summary(
        lambda own: {"splits": len(own), "metric": rate, **estimate(own, rate)._asdict()}, *by
    )


def _rate(trial: Trial, rate: str) -> float:
    return paper_rates(trial.labels, trial.flags)[rate]


def _same_rows(one: Trial, other: Trial) -> bool:
    return np.array_equal(one.split.test, other.split.test)


def _interval(
    values: Sequence[float], trials: Sequence[Trial], outcomes: ArrayLike, rate: str
) -> Estimate:
    """Different splits show the luck of the test rows. Fixed rows do not, so it is computed."""
    first, outcomes = trials[0], np.asarray(outcomes, dtype=float)
    attack = first.labels.to_numpy() == 1
    weight = {"normal": 0, "attack": 1, "average": 0.5, "accuracy": attack.mean()}[rate.split()[0]]
    groups = _test_groups(first.split)
    classes = (1 - weight, ~attack), (weight, attack)
    error = math.sqrt(
        sum(w**2 * _variance(outcomes[rows], groups[rows]) for w, rows in classes if rows.any())
    )
    if all(_same_rows(first, trial) for trial in trials):
        return mean_interval(values, floor=error)
    spread = mean_interval(values, overlap=len(first.split.test) / len(first.split.train))
    # A few splits can agree by chance, more closely than their test rows warrant.
    binomial = mean_interval([spread.measured], floor=error)
    return spread._replace(low=min(spread.low, binomial.low), high=max(spread.high, binomial.high))


def _variance(outcomes: FloatArray, groups: IntArray) -> float:
    """Return the variance of a mean, where the copies of a row are one draw of greater weight."""
    residuals = np.bincount(groups, outcomes - outcomes.mean()) / len(outcomes)
    # Two more errors than were seen, so that a flawless run keeps some doubt (Agresti and Coull).
    return float(np.square(residuals).sum() + 2 / np.count_nonzero(np.bincount(groups)) ** 2)


@lru_cache(maxsize=8)
def _test_groups(split: Split) -> IntArray:
    return row_groups(split.data.features.iloc[split.test])
