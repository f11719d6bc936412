"""Collapse repeated rows, so that each is fitted and scored once."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from helpers.arrays import BoolArray, FloatArray, IntArray

Hashes = NDArray[np.uint64]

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


def fingerprints(frame: pd.DataFrame) -> Hashes:
    """Return a number that equal rows share, also when one was saved with fewer digits.

    Model files hold these, so they never change.
    """

    def bits(column: pd.Series) -> NDArray[Any]:
        if column.dtype.kind != "f":
            return pd.util.hash_array(column.array)
        with np.errstate(over="ignore"):
            short = column.to_numpy(np.float32)
        return np.where(np.isnan(short), np.float32("nan"), short).view(np.uint32)

    return _stirred(np.zeros(len(frame), np.uint64), (bits(column) for _, column in frame.items()))


def _hashes(values: FloatArray, seed: int) -> Hashes:
    hashes = np.full(len(values), seed, dtype=np.uint64)
    for block in gen_batches(len(values), _CACHED_ROWS) if len(values) else ():
        # Adding zero turns -0.0 into 0.0. A round number's low bits are all zero.
        bits = (np.add(column, 0.0, dtype=np.float64).view(np.uint64) for column in values[block].T)
        _stirred(hashes[block], (cells ^ (cells >> 32) for cells in bits))
    return hashes


def _stirred(hashes: Hashes, columns: Iterable[NDArray[Any]]) -> Hashes:
    """Mix each column of integers into the hashes, in place."""
    for cells in columns:
        hashes ^= cells
        hashes *= _ODD
        hashes ^= hashes >> 29
    return hashes
