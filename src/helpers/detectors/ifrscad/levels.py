"""Give each cell one of a few codes per column, which is all that a rule can tell apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.codes import Codes, CommonCategories, Intervals
from helpers.detectors.core.encoding import MAX_CATEGORIES
from helpers.detectors.core.range_check import excess_in_spans
from helpers.detectors.core.schema import Schema

Scaling = Literal["auto", "linear", "quantile"]

LEVELS = 33
"""The usual number of steps on a numeric scale: 16 from each term to the next."""

_LIMIT = 1e300  # The span of anything larger would overflow.
_HEAVY_KURTOSIS = 9.0  # The exponential distribution's.
# A value is far out when it leaves the training range by a share of that range: the wider one for
# few rows or a heavy tail, whose range says less about the next row.
_NARROW_MARGIN, _WIDE_MARGIN = 0.15, 0.5
_FEW = 10


@dataclass(frozen=True)
class NumberScale(Intervals):
    """A numeric column, scaled to [0, 1] and rounded to levels.

    Code 0 is far below the training range, then come the levels, then far above, and last empty.

    Attributes
    ----------
    positions : array
        Each code's place in [0, 1]. An empty cell stands at the training median.
    logarithmic : bool
        Whether the scale follows a signed logarithm, because the column is heavy-tailed.
    had_empty : bool
        Whether a training cell was empty.
    """

    positions: FloatArray
    logarithmic: bool
    had_empty: bool

    @classmethod
    def fit(cls, column: FloatArray, levels: int, *, exact: bool, scaling: Scaling) -> Self:
        """Place `levels` even steps; with `exact`, each training value is a level too."""
        distinct, counts = np.unique(column, return_counts=True)
        had_empty, usable = bool(np.isnan(distinct[-1])), np.abs(distinct) <= _LIMIT
        distinct, counts = distinct[usable], counts[usable]
        low, high = (distinct[0], distinct[-1]) if usable.any() else (0.0, 0.0)
        if low == high:
            return cls(np.array([low, np.nextafter(low, np.inf)]), np.zeros(4), False, had_empty)
        logarithmic = scaling == "auto" and _is_heavy_tailed(distinct, counts)
        warped = _signed_log(distinct) if logarithmic else distinct
        if scaling == "quantile":
            warped = np.cumsum(counts) - counts / 2
        places = (warped - warped[0]) / (warped[-1] - warped[0])

        def value_at(place: FloatArray) -> FloatArray:
            if scaling == "quantile":
                return np.interp(place, places, distinct)
            value = warped[0] + place * (warped[-1] - warped[0])
            return np.sign(value) * np.expm1(np.abs(value)) if logarithmic else value

        positions = np.linspace(0, 1, levels)
        whole = bool((distinct == np.rint(distinct)).all())
        if exact:
            steps = np.concatenate([distinct, value_at(positions[1:-1])])
            steps, first = np.unique(steps, return_index=True)
            positions = np.concatenate([places, positions[1:-1]])[first]
            inner = np.maximum(steps[:-1] / 2 + steps[1:] / 2, np.nextafter(steps[:-1], np.inf))
        else:
            inner = value_at((positions[:-1] + positions[1:]) / 2)
            inner = _shorten(inner, np.diff(value_at(positions)), whole)
        share = np.clip(1 if logarithmic else 3 / counts.sum() ** 0.5, _NARROW_MARGIN, _WIDE_MARGIN)
        margin = (high - low) * share
        below, above = _shorten(np.array([low - margin, high + margin]), np.full(2, margin), whole)
        below = min(max(below, 0.0) if low >= 0 else below, low)
        above = max(above, np.nextafter(high, np.inf))
        edges = np.maximum.accumulate(np.concatenate([[below], inner, [above]]))
        median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
        positions = np.concatenate([[0.0], positions, [1.0]])
        empty = positions[np.searchsorted(edges, median, side="right")]
        return cls(edges, np.append(positions, empty), logarithmic, had_empty)

    @property
    def far(self) -> BoolArray:
        """Whether each code lies far outside the training range."""
        far = np.zeros(self.size, dtype=bool)
        far[0] = far[-2] = True
        return far

    def codes(self, column: FloatArray) -> Codes:
        """Return each cell's code, by a faster search that needs numba."""
        return _look_up(self.edges, np.ascontiguousarray(column, float))


Scale = NumberScale | CommonCategories


def _fit_categories(column: FloatArray) -> CommonCategories:
    """Keep every category or, in a column of ids, where a new value is no surprise, the common."""
    counts = np.bincount(column.astype(np.int64))
    present = int(np.count_nonzero(counts))
    if present > min(MAX_CATEGORIES, max(_FEW, len(column) / _FEW)) or present == len(column) > 2:
        return CommonCategories.of(counts, min(MAX_CATEGORIES, present // 2), _FEW)
    return CommonCategories.of(counts, present)


def fit_scales(
    schema: Schema,
    columns: Iterable[NDArray[Any]],
    levels: int,
    *,
    exact: bool = False,
    scaling: Scaling = "auto",
) -> tuple[Scale, ...]:
    """Learn one scale per column from training rows."""
    return tuple(
        NumberScale.fit(np.asarray(column, float), levels, exact=exact, scaling=scaling)
        if categories is None
        else _fit_categories(column)
        for column, categories in zip(columns, schema.categories, strict=True)
    )


def encode(scales: tuple[Scale, ...], values: FloatArray) -> Codes:
    """Return the code of every cell."""
    codes = np.empty(values.shape, dtype=np.int16, order="F")
    for position, scale in enumerate(scales):
        codes[:, position] = scale.codes(values[:, position])
    return codes


def encode_distinct(
    scales: tuple[Scale, ...], columns: Iterable[NDArray[Any]]
) -> tuple[Codes, IntArray]:
    """Return the distinct rows of codes, and each row's position among them."""
    cells = [
        scale.codes(column).astype(np.min_scalar_type(scale.size))
        for scale, column in zip(scales, columns, strict=True)
    ]
    key, key_range = np.zeros(len(cells[0]), dtype=np.int64), 1
    for codes in cells:
        size = int(codes.max()) + 1
        if key_range * size >= 2**63:
            key, seen = pd.factorize(key)
            key_range = len(seen)
        key *= size
        key += codes
        key_range *= size
    inverse, seen = pd.factorize(key)
    examples = np.empty(len(seen), dtype=np.int64)
    examples[inverse] = np.arange(len(inverse))
    return np.array([codes[examples] for codes in cells], dtype=np.int16).T, inverse


def total_excess(scales: tuple[Scale, ...], values: FloatArray) -> FloatArray:
    """Return how far out each row's numbers are, so that far rows stay in order."""
    total = np.zeros(len(values))
    for scale, column in zip(scales, values.T, strict=True):
        if isinstance(scale, NumberScale):
            total += excess_in_spans(column, scale.edges[0], scale.edges[-1], _LIMIT * 1e4)
    return total


@compiled
def _look_up(edges: FloatArray, column: FloatArray) -> Codes:
    """Search only where a value differs from the one before it, which in logs is seldom."""
    codes = np.empty(len(column), dtype=np.int16)
    previous, code = np.nan, 0
    for row, value in enumerate(column):
        if value != previous:
            previous, code = value, len(edges) + 1
            if not np.isnan(value):
                code, above = 0, len(edges) + 1
                while above > 1:  # A binary search without branches to mispredict.
                    code += (edges[code + above // 2 - 1] <= value) * (above // 2)
                    above -= above // 2
        codes[row] = code
    return codes


def _signed_log(numbers: FloatArray) -> FloatArray:
    return np.sign(numbers) * np.log1p(np.abs(numbers))


def _is_heavy_tailed(distinct: FloatArray, counts: IntArray) -> bool:
    ends = _signed_log(distinct[[0, -1]])
    if ends[1] - ends[0] < 1e-6 or np.abs(distinct).max() <= _FEW:
        return False  # The logarithm would be all but straight.
    unit = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    squares = (unit - np.average(unit, weights=counts)) ** 2
    kurtosis = np.average(squares**2, weights=counts) / np.average(squares, weights=counts) ** 2
    return bool(kurtosis > _HEAVY_KURTOSIS)


def _shorten(edges: FloatArray, steps: FloatArray, whole: bool) -> FloatArray:
    """Round each edge by at most a twentieth of its step, so that rules print exactly."""
    decimals = 1 - np.floor(np.log10(np.maximum(steps, 1 / _LIMIT)))
    rounded = np.array([round(float(e), int(d)) for e, d in zip(edges, decimals, strict=True)])
    # Neither choice moves a whole number across an edge.
    return (np.ceil(rounded) - 0.5 * (steps < 2) if whole else rounded) + 0.0
