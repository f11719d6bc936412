"""Rank rows by reading the rules as fuzzy sets: a row near a limit meets it only in part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.codes import Codes
from helpers.detectors.rulebook.grid import Grid

_SOFTNESS = 0.05  # Over this share of the rows, the odds of meeting a limit change by a factor e.
_CRISP = 0.05  # The degree of a category, or an empty cell, that a condition does not allow.
_C = 2.0  # The regression's, as scikit-learn names it.


def grade_of_odds(odds: FloatArray) -> FloatArray:
    """Squeeze log-odds between 0 and 1, so gently that large ones stay apart."""
    return 0.5 + np.arctan(odds / 4) / np.pi


def odds_of_grade(grade: float) -> float:
    """Undo `grade_of_odds`."""
    return float(4 * np.tan((grade - 0.5) * np.pi))


@dataclass(frozen=True)
class Grades:
    """A weighted sum of the degrees to which a row meets each rule.

    Attributes
    ----------
    grid : Grid
        The cuts of the columns that the rules use.
    rules, columns, memberships : arrays with one entry per condition
        Its rule, its column in `grid`, and the degree to which each code meets it. A rule's
        degree is the product of its conditions' degrees.
    weights, intercept
        A logistic regression on the rules' degrees.
    """

    grid: Grid
    rules: tuple[int, ...]
    columns: tuple[int, ...]
    memberships: FloatArray
    weights: FloatArray
    intercept: float

    @classmethod
    def fit(
        cls,
        grid: Grid,
        boxes: Sequence[BoolArray],
        codes: Codes,
        odd: BoolArray,
        counts: FloatArray,
    ) -> Self:
        """Learn to tell the `odd` rows from the others."""
        conditions = [
            (n, int(at)) for n, box in enumerate(boxes) for at in np.flatnonzero(~box.all(axis=1))
        ]
        used = sorted({at for _, at in conditions})
        # Distances are shares of rows, with both sides weighted alike, so units do not matter.
        balanced = counts / np.bincount(odd, counts)[odd.astype(np.int64)]
        memberships = np.zeros((len(conditions), grid.sizes.max()), dtype=np.float32)
        for line, (rule, at) in zip(memberships, conditions, strict=True):
            shares = np.bincount(codes[:, at], balanced, minlength=grid.sizes[at]) / balanced.sum()
            line[: len(shares)] = _membership(
                boxes[rule][at, : len(shares)], shares, grid.ordered[at]
            )
        grades = cls(
            Grid(tuple(grid.positions[at] for at in used), tuple(grid.columns[at] for at in used)),
            tuple(rule for rule, _ in conditions),
            tuple(used.index(at) for _, at in conditions),
            memberships,
            np.zeros(len(boxes)),
            0.0,
        )
        if not conditions or odd.all() or not odd.any():
            return grades
        regression = LogisticRegression(C=_C, solver="newton-cholesky", tol=1e-6)
        regression.fit(grades._degrees(codes[:, used]), odd, counts)
        return replace(
            grades, weights=regression.coef_[0], intercept=float(regression.intercept_[0])
        )

    def _degrees(self, codes: Codes) -> FloatArray:
        by_column = np.ascontiguousarray(codes.T, dtype=np.intp)
        degrees = np.ones((len(self.weights), len(codes)))
        for rule, column, membership in zip(
            self.rules, self.columns, self.memberships, strict=True
        ):
            degrees[rule] *= membership.take(by_column[column])
        return degrees.T

    def odds(self, values: FloatArray) -> FloatArray:
        """Return the log-odds that each row of `Schema.values` is an anomaly."""
        odds = np.full(len(values), self.intercept)
        # Not a matrix product, whose rounding would depend on the size of the batch.
        for weight, degree in zip(
            self.weights, self._degrees(self.grid.codes(values)).T, strict=True
        ):
            odds += weight * degree
        return odds


def _membership(allowed: BoolArray, shares: FloatArray, ordered: bool) -> FloatArray:
    """Return each code's degree in a condition: one half at a limit, rising toward the inside."""
    degrees = np.where(allowed, 1 - _CRISP, _CRISP)
    if ordered and (run := np.flatnonzero(allowed[:-1])).size:
        edges = np.append(0, np.cumsum(shares[:-1]))
        places = (edges[:-1] + edges[1:]) / 2
        low = edges[run[0]] if run[0] > 0 else -np.inf
        high = edges[run[-1] + 1] if run[-1] < len(places) - 1 else np.inf
        degrees[:-1] = expit((places - low) / _SOFTNESS) * expit((high - places) / _SOFTNESS)
    return degrees
