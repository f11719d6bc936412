"""Cut numeric attributes into intervals where the class changes.

Fayyad and Irani, "Multi-interval discretization of continuous-valued attributes for
classification learning", IJCAI 1993.
"""

import heapq
import math
from typing import Annotated

import numpy as np
from scipy.special import xlogy

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import estimator, whole
from helpers.evaluation.rival import Rival

_LIMIT = 1e300  # Infinite values join the extreme finite ones, and midpoints cannot overflow.


@estimator
class DiscreteRival(Rival):
    """A rival that sees each attribute's level, where 0 is an empty number or a new category.

    Parameters
    ----------
    max_intervals : int, default=32
        The most intervals into which a numeric attribute is cut.

    Attributes
    ----------
    cuts_ : dict
        The cut points of each numeric attribute, by its position.
    sizes_ : list of int
        For each attribute its number of levels.
    """

    max_intervals: Annotated[int, whole(2)] = 32

    def _fit_levels(self, values: FloatArray, codes: IntArray) -> IntArray:
        self.cuts_, self.sizes_ = {}, []
        for at, categories in enumerate(self.schema_.categories):
            if categories is None:
                self.cuts_[at] = entropy_cuts(values[:, at], codes, self.max_intervals)
            self.sizes_.append(
                len(self.cuts_[at]) + 2 if categories is None else len(categories) + 1
            )
        return self._levels(values)

    def _levels(self, values: FloatArray) -> IntArray:
        levels = np.empty(values.shape, dtype=np.int64, order="F")
        for at, column in enumerate(values.T):
            places = np.searchsorted(self.cuts_[at], column) if at in self.cuts_ else column
            levels[:, at] = np.where(np.isnan(column), 0, places + 1)
        return levels


def entropy_cuts(column: FloatArray, codes: IntArray, max_intervals: int) -> FloatArray:
    """Return the cuts that pass the minimum-description-length test, taking the best first.

    >>> entropy_cuts(np.arange(20.0), np.repeat([0, 1], 10), max_intervals=8)
    array([9.5])
    """
    present = ~np.isnan(column)
    numbers, classes = column[present].clip(-_LIMIT, _LIMIT), codes[present]
    values = np.unique(numbers)
    if len(values) < 2:
        return np.empty(0)
    counts = [
        np.searchsorted(np.sort(numbers[classes == code]), values, side="right")
        for code in range(classes.max() + 1)
    ]
    below = np.pad(np.array(counts, dtype=np.float64), ((0, 0), (1, 0)))
    # The best cut never lies inside a run of values that all belong to one class.
    held = np.diff(below) > 0
    inside_run = (held[:, 1:] | held[:, :-1]).sum(axis=0) == 1
    edges = np.flatnonzero(np.concatenate([[True], ~inside_run, [True]]))
    chosen = edges[_best_cuts(below[:, edges], max_intervals - 1)]
    return (values[chosen - 1] + values[chosen]) / 2


def total_entropy(counts: FloatArray) -> FloatArray:
    """Return the entropy of class counts (first axis), in nats, times the number of rows."""
    rows = counts.sum(axis=0)
    return xlogy(rows, rows) - xlogy(counts, counts).sum(axis=0)


def _best_cuts(below: FloatArray, max_cuts: int) -> list[int]:
    """Choose among candidate cuts, given the count of each class below each of them."""
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, stop: int) -> None:
        if stop - start < 2:
            return
        left = below[:, start + 1 : stop + 1] - below[:, start, None]
        right = left[:, -1:] - left
        remaining = total_entropy(left) + total_entropy(right)
        best = int(remaining[:-1].argmin())
        gain = remaining[-1] - remaining[best]
        if gain > _description_length(left[:, best], right[:, best]):
            heapq.heappush(waiting, (-gain, start, start + 1 + best, stop))

    consider(0, below.shape[1] - 1)
    cuts: list[int] = []
    while waiting and len(cuts) < max_cuts:
        _, start, cut, stop = heapq.heappop(waiting)
        cuts.append(cut)
        consider(start, cut)
        consider(cut, stop)
    return sorted(cuts)


def _description_length(left: FloatArray, right: FloatArray) -> float:
    """Return the cost, in nats, of stating a cut and the classes on its two sides."""
    parts = np.array([left + right, left, right]).T
    rows, classes = parts.sum(axis=0), (parts > 0).sum(axis=0)
    whole, first, second = classes * total_entropy(parts) / rows
    return math.log(rows[0] - 1) + math.log(3 ** int(classes[0]) - 2) - (whole - first - second)
