"""Coordinates for comparators that measure distances between rows of traffic."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.encoding import Encoding, Scaling
from helpers.detectors.core.schema import Schema


@dataclass(frozen=True)
class LogEncoding:
    """An `Encoding` after a signed logarithm of the numbers.

    Byte counts and variances span many orders of magnitude. Scaled as they are, nearly all rows
    would lie at one point.
    """

    numeric: BoolArray
    encoding: Encoding

    @classmethod
    def fit(cls, schema: Schema, values: FloatArray, scaling: Scaling) -> Self:
        """Learn the scales from `Schema.values`."""
        numeric = np.array([categories is None for categories in schema.categories])
        return cls(numeric, Encoding.fit(schema, _signed_log(values, numeric), scaling))

    def transform(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of each row."""
        return self.encoding.transform(_signed_log(values, self.numeric))


def _signed_log(values: FloatArray, numeric: BoolArray) -> FloatArray:
    return np.where(numeric, np.copysign(np.log1p(np.abs(values)), values), values)
