"""Collapse repeated rows, so that each is fitted and scored once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray, FloatArray, IntArray


class DistinctRows(NamedTuple):
    """Rows in order of first appearance, such that ``rows[inverse]`` is the original matrix."""

    rows: FloatArray
    counts: IntArray
    inverse: IntArray

    def where(self, kept: BoolArray) -> "DistinctRows":
        """Return some of the distinct rows, each with all its repeats."""
        if kept.all():
            return self
        inverse = (np.cumsum(kept) - 1)[self.inverse[kept[self.inverse]]]
        return DistinctRows(self.rows[kept], self.counts[kept], inverse)


def distinct_rows(values: FloatArray) -> DistinctRows:
    """Group equal rows exactly and in linear time. NaN equals NaN."""
    key = np.zeros(len(values), dtype=np.int64)
    key_range = 1
    for column in values.T:
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if key_range * len(levels) >= 2**63:
            key, seen = pd.factorize(key)
            key_range = len(seen)
            if key_range == len(values):
                break
        key = key * len(levels) + codes
        key_range *= len(levels)
    inverse, seen = pd.factorize(key)
    first = np.full(len(seen), len(values))
    np.minimum.at(first, inverse, np.arange(len(values)))
    return DistinctRows(np.ascontiguousarray(values[first]), np.bincount(inverse), inverse)
