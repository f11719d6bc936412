"""Turn a schema's values into the finite, scaled coordinates that distances need."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.codes import CommonCategories
from helpers.detectors.core.schema import Schema

Scaling = Literal["standard", "minmax", "none"]

MAX_CATEGORIES = 100
"""Past this many in one column, the rarer categories share an indicator with unseen ones."""

_LIMIT = 1e100  # Squares of anything larger would overflow.


def most_coordinates(schema: Schema) -> int:
    """Return how wide an encoding of these columns can be."""
    return sum(min(len(categories or ()), MAX_CATEGORIES) + 1 for categories in schema.categories)


@dataclass(frozen=True)
class NumberEncoding:
    """One coordinate for a numeric column.

    An empty cell takes the training median. An infinite one lies a whole training range beyond
    the finite values: unusual, but not so far out that it flattens the column.
    """

    median: float
    below: float
    above: float
    centre: float
    scale: float
    size: ClassVar[int] = 1

    @classmethod
    def fit(cls, column: FloatArray, counts: IntArray, scaling: Scaling) -> Self:
        """Learn from the finite values, each repeated as often as `counts` says."""
        finite = np.isfinite(column)
        if not finite.any():
            return cls(0.0, -1.0, 1.0, 0.0, 1.0)
        numbers, weights = column[finite].clip(-_LIMIT, _LIMIT), counts[finite]
        low, high = float(numbers.min()), float(numbers.max())
        span = high - low or 1.0
        # Weights force a full sort, where equal ones need only a partition.
        unequal = weights if weights.max() > 1 else None
        median = float(np.quantile(numbers, 0.5, weights=unequal, method="inverted_cdf"))
        centre, scale = (0.0, 1.0) if scaling == "none" else (low, span)
        if scaling == "standard" and high > low:
            centre = float(np.average(numbers, weights=weights))
            scale = float(np.sqrt(np.average((numbers - centre) ** 2, weights=weights))) or 1.0
        return cls(median, low - span, high + span, centre, scale)

    def transform(self, column: FloatArray) -> FloatArray:
        """Return each cell's coordinate."""
        if not np.isfinite(column).all():
            column = np.nan_to_num(column, nan=self.median, neginf=self.below, posinf=self.above)
        scaled = column.clip(-_LIMIT, _LIMIT)
        scaled -= self.centre
        scaled /= self.scale
        return scaled.clip(-_LIMIT, _LIMIT, out=scaled)


@dataclass(frozen=True)
class Encoding:
    """A coordinate for each number, and an indicator for each code of a categorical column."""

    columns: tuple[NumberEncoding | CommonCategories, ...]

    @classmethod
    def fit(
        cls, schema: Schema, values: FloatArray, scaling: Scaling, counts: IntArray | None = None
    ) -> Self:
        """Learn from `values`; with `counts`, exactly as if each row were repeated that often."""
        counts = np.ones(len(values), dtype=np.int64) if counts is None else counts
        return cls(
            tuple(
                NumberEncoding.fit(column, counts, scaling)
                if categories is None
                else CommonCategories.of(
                    np.bincount(column.astype(np.int64), counts), MAX_CATEGORIES
                )
                for column, categories in zip(values.T, schema.categories, strict=True)
            )
        )

    @property
    def origins(self) -> IntArray:
        """For each coordinate, the position of the column that it encodes."""
        return np.repeat(np.arange(len(self.columns)), [column.size for column in self.columns])

    def transform(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of each row."""
        numeric = self._is_number[self.origins]
        points = np.zeros((len(values), len(numeric)))
        points[:, numeric] = self.numbers(values)
        ones = self.indicators(values)
        places = np.flatnonzero(~numeric)[ones.indices].reshape(len(values), -1)
        np.put_along_axis(points, places, 1, axis=1)
        return points

    def numbers(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of the numeric columns alone."""
        return self._all_numbers.transform(values[:, self._is_number])

    def indicators(self, values: FloatArray) -> csr_array:
        """Return the coordinates of the categorical columns alone."""
        lists = [
            (c, v)
            for c, v in zip(self.columns, values.T, strict=True)
            if isinstance(c, CommonCategories)
        ]
        places, width = np.empty((len(values), len(lists)), np.int32), 0
        for at, (common, column) in enumerate(lists):
            places[:, at] = width + common.codes(column)
            width += common.size
        starts = np.arange(len(values) + 1, dtype=np.int32) * len(lists)
        return csr_array((np.ones(places.size), places.ravel(), starts), (len(values), width))

    @cached_property
    def _is_number(self) -> BoolArray:
        return np.array([isinstance(column, NumberEncoding) for column in self.columns])

    @cached_property
    def _all_numbers(self) -> NumberEncoding:
        """An encoding whose fields are arrays, and which so transforms all columns at once."""
        fields = [[*vars(c).values()] for c in self.columns if isinstance(c, NumberEncoding)]
        return NumberEncoding(*np.reshape(fields, (-1, 5)).T)
