"""Collapse repeated rows, so that each is fitted and scored once."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from helpers.arrays import BoolArray, FloatArray, IntArray

_CACHED_ROWS = 16_384
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which spreads bits well.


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
    seeds = itertools.count()
    while True:
        inverse, seen = pd.factorize(_hashes(values, next(seeds)))
        first = np.empty(len(seen), dtype=np.int64)
        first[inverse[::-1]] = np.arange(len(values))[::-1]
        rows = values.copy() if len(seen) == len(values) else np.ascontiguousarray(values[first])
        # Two unequal rows share a hash about once in 2**64 pairs; another seed then parts them.
        if len(seen) == len(values) or all(
            np.array_equal(kept[inverse], column, equal_nan=bool(np.isnan(kept).any()))
            for kept, column in zip(rows.T.copy(), values.T, strict=True)
        ):
            return DistinctRows(rows, np.bincount(inverse), inverse)


def _hashes(values: FloatArray, seed: int) -> NDArray[np.uint64]:
    hashes = np.full(len(values), seed, dtype=np.uint64)
    for block in gen_batches(len(values), _CACHED_ROWS) if len(values) else ():
        part = hashes[block]
        for column in values[block].T:
            part ^= np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0.
            part ^= part >> 32
            part *= _ODD
            part ^= part >> 29
    return hashes
