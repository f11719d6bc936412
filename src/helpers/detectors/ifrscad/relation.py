"""The α-relation between rounded rows, as small tables per column and as bit sets over rows."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.codes import Codes
from helpers.detectors.ifrscad.levels import NumberScale, Scale
from helpers.fuzzy.bitsets import WORD, Bits, pack
from helpers.fuzzy.intuitionistic import TERMS, correlation, term_degrees
from helpers.fuzzy.rough import Reading, reaches

_MAX_TABLE_CELLS = 10**8
_BLOCK_WORDS = 2**17  # A megabyte of granules at a time stays in the processor's cache.


@dataclass(frozen=True)
class Relation:
    """What α makes of each pair of codes in each column; see `IFRSCAD` for the first fields.

    Attributes
    ----------
    category_gap : float
        How far outside a rule another category lies, where a whole numeric scale counts 1.
    least_gap : float
        The gap of a number that only just fails a condition.
    least_weight : float
        The voice of a rule that matches at exactly α.
    """

    scales: tuple[Scale, ...]
    alpha: float
    hesitancy: float
    reading: Reading
    terms: tuple[str, ...] = TERMS
    category_gap: float = 0.25
    least_gap: float = 1e-3
    least_weight: float = 1e-6

    @cached_property
    def sizes(self) -> IntArray:
        """Each column's number of codes."""
        return np.array([scale.size for scale in self.scales])

    @cached_property
    def degrees(self) -> list[FloatArray]:
        """For each column, every code's μ and ν in every term."""
        if (self.sizes**2).sum() > _MAX_TABLE_CELLS:
            raise ValueError("These columns have too many levels to compare. Set levels=33.")
        return [
            term_degrees(scale.positions, self.hesitancy, len(self.terms))
            if isinstance(scale, NumberScale)
            else np.eye(scale.size)
            for scale in self.scales
        ]

    @cached_property
    def correlations(self) -> list[FloatArray]:
        """For each column, equation 3 for every pair of codes."""
        tables = [correlation(degrees, degrees) for degrees in self.degrees]
        for scale, table in zip(self.scales, tables, strict=True):
            if isinstance(scale, NumberScale):
                table[scale.far, :] = table[:, scale.far] = 0
                table[scale.far, scale.far] = 1
        return tables

    @cached_property
    def related(self) -> list[BoolArray]:
        """For each column, the α-cut of its `correlations`."""
        return [reaches(table, self.alpha) & (table > 0) for table in self.correlations]

    @cached_property
    def ranked_weights(self) -> tuple[FloatArray, list[NDArray[Any]]]:
        """The weights that a vote can have, in order, and for each column each pair's rank.

        The least of several ranks gives the least of their weights, and takes far fewer bytes.
        """
        tables = [
            np.maximum(table - self.alpha, self.least_weight) * related
            for table, related in zip(self.correlations, self.related, strict=True)
        ]
        weights = np.unique(self.flat(tables))
        narrow = np.promote_types(np.min_scalar_type(len(weights)), np.uint16)
        return weights, [
            weights.searchsorted(table.T).astype(narrow, order="C") for table in tables
        ]

    def flat(self, tables: list[FloatArray]) -> FloatArray:
        """Join one table per column for compiled code, which indexes it through `row_starts`."""
        return np.concatenate([table.ravel() for table in tables])

    def row_starts(self, codes: Codes) -> IntArray:
        """Return where each cell's row of its column's table starts in `flat`."""
        cells = self.sizes**2
        return np.ascontiguousarray(np.cumsum(cells) - cells + codes * self.sizes)

    @cached_property
    def gaps(self) -> list[FloatArray]:
        """For each column, how far each code lies outside the granule around each other code."""
        tables = []
        for scale, related in zip(self.scales, self.related, strict=True):
            inside = related if self.reading == "attribute" else np.eye(scale.size, dtype=bool)
            gap = np.full(inside.shape, self.category_gap)
            if isinstance(scale, NumberScale):
                places = scale.positions[:, None]
                low = np.where(inside, places, np.inf).min(axis=0)
                high = np.where(inside, places, -np.inf).max(axis=0)
                gap = np.maximum(low - places, places - high).clip(self.least_gap)
                gap[scale.far] += 2 * self.category_gap
            tables.append(np.where(inside, 0.0, gap))
        return tables

    def whole_rows(self, codes: Codes) -> FloatArray:
        """Return each row as one intuitionistic set, over the terms of all its columns."""
        return np.hstack(
            [table[column] for table, column in zip(self.degrees, codes.T, strict=True)]
        )

    def granules(self, centres: Codes, rows: Codes) -> Iterator[tuple[IntArray, Bits]]:
        """Yield, a block at a time, positions among `centres` and their granules among `rows`."""
        block = max(_BLOCK_WORDS * WORD // len(rows), 16)
        if self.reading == "row":
            yield from self._whole_row_granules(centres, rows, block)
            return
        columns = steadiest_first(centres)
        order = np.lexsort(centres.T[columns[::-1]])
        sets = np.concatenate([_sets(self.related[column], rows[:, column]) for column in columns])
        first_set = np.cumsum(self.sizes[columns]) - self.sizes[columns]
        partial = np.empty((len(columns), sets.shape[1]), dtype=np.uint64)
        previous = np.full(len(columns), -1)
        ordered = centres[:, columns].take(order, axis=0)
        for start in range(0, len(order), block):
            wanted = ordered[start : start + block] + first_set
            yield order[start : start + block], _intersect(sets, wanted, previous, partial)

    def _whole_row_granules(
        self, centres: Codes, rows: Codes, block: int
    ) -> Iterator[tuple[IntArray, Bits]]:
        others = self.whole_rows(rows)
        for start in range(0, len(centres), block):
            chosen = np.arange(start, min(start + block, len(centres)))
            related = reaches(correlation(self.whole_rows(centres[chosen]), others), self.alpha)
            for column, scale in enumerate(self.scales):
                if isinstance(scale, NumberScale):
                    codes = centres[chosen, column]
                    far = scale.far[codes]
                    related[far] &= codes[far, None] == rows[:, column]
            yield chosen, pack(related)


def in_threads(
    function: Callable[[Codes], tuple[Any, ...]], rows: Codes, n_jobs: int | None
) -> tuple[Any, ...]:
    """Share `rows` among threads, and join each of the arrays that a row-wise function returns."""
    parts = np.array_split(rows, min(effective_n_jobs(n_jobs or 1), len(rows)))
    with ThreadPoolExecutor(len(parts)) as pool:
        results = pool.map(function, parts) if len(parts) > 1 else [function(rows)]
        return tuple(map(np.concatenate, zip(*results, strict=True)))


def steadiest_first(codes: Codes) -> IntArray:
    """Order the columns so that sorted rows share their longest beginnings."""
    agreement = [(np.bincount(column).astype(float) ** 2).sum() for column in codes.T]
    return np.argsort(-np.array(agreement), kind="stable")


@compiled
def _sets(related: BoolArray, column: Codes) -> Bits:
    """Return, for each code, the rows whose code is related to it."""
    equal = np.zeros((len(related), (len(column) + WORD - 1) // WORD), dtype=np.uint64)
    present = np.zeros(len(related), dtype=np.bool_)
    for row, code in enumerate(column):
        equal[code, row // WORD] |= np.uint64(1) << np.uint64(row % WORD)
        present[code] = True
    sets = np.zeros_like(equal)
    for other in np.flatnonzero(present):
        for code in np.flatnonzero(related[other]):
            for word in range(sets.shape[1]):
                sets[code, word] |= equal[other, word]
    return sets


@compiled
def _intersect(sets: Bits, wanted: IntArray, previous: IntArray, partial: Bits) -> Bits:
    """AND each row's wanted sets, reusing the partial results that it shares with the last."""
    granules = np.empty((len(wanted), sets.shape[1]), dtype=np.uint64)
    for row in range(len(wanted)):
        shared = 0
        while shared < len(previous) and wanted[row, shared] == previous[shared]:
            shared += 1
        for column in range(shared, len(previous)):
            previous[column] = wanted[row, column]
            new, result = sets[wanted[row, column]], partial[column]
            before = partial[column - 1] if column else new
            for word in range(len(new)):
                result[word] = before[word] & new[word]
        last, granule = partial[-1], granules[row]
        for word in range(len(last)):
            granule[word] = last[word]
    return granules
