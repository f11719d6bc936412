"""The members that judge each cell by its own column."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.distinct import Hashes
from helpers.detectors.ensemble.member import Member, Training
from helpers.detectors.ensemble.rows import Rows
from helpers.detectors.ensemble.space import STEPS, Points

_BINS = 256
_MOST_VALUES = 256
_ALIKE = 2  # Counts within this factor may differ by chance.
_LEAST_SHARE = 1 / 2000
_FLOOD_WEIGHT, _CATEGORY_WEIGHT = 25, 30
_COLUMN_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class _TailShares(Member):
    """For each bin of each coordinate, -log of the share of rows at least as extreme."""

    surprises: FloatArray

    @classmethod
    def _of(cls, points: FloatArray, weights: FloatArray) -> Self:
        shape = points.shape[1], _BINS + 2
        bins = _bins(points, _BINS).ravel()
        mass = np.bincount(bins, weights.repeat(shape[0]), np.prod(shape)).reshape(shape)
        tail = np.minimum(mass.cumsum(axis=1), mass[:, ::-1].cumsum(axis=1)[:, ::-1])
        # A training row counts itself, so a new one must not count for less than one row.
        return cls(-np.log(np.maximum(tail, 1) / max(weights.sum(), 1)))

    def _of_cells(self, points: FloatArray) -> FloatArray:
        return self.surprises.take(_bins(points, self.surprises.shape[1] - 2).T).T


class Extreme(_TailShares):
    """The surprise of a row's most extreme number."""

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Count the rows in each numeric column's tails."""
        return cls._of(training.sample.points.numbers, training.weights)

    def score(self, rows: Rows) -> FloatArray:
        """Return the largest -log of a tail's share."""
        return self._of_cells(rows.points.numbers).max(axis=1, initial=0)


class Tails(_TailShares):
    """The summed surprise of a row's coordinates, once each flood counts for little.

    References
    ----------
    Li et al. (2022). ECOD: unsupervised outlier detection using empirical cumulative
    distribution functions.
    """

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Weigh the rows in each coordinate's tails."""
        numbers, indicators = training.sample.points.numbers, training.sample.points.indicators
        # An indicator then lies in its first bin or in its last.
        stretched = Points(numbers, indicators.sign() * STEPS)
        return cls._of(stretched.toarray(), training.weights)

    def score(self, rows: Rows) -> FloatArray:
        """Return the sum of -log of each tail's share."""
        numbers, indicators = rows.points.numbers, rows.points.indicators
        off, on = self.surprises[numbers.shape[1] :, [1, -2]].T
        return self._of_cells(numbers).sum(axis=1) + off.sum() + indicators.sign() @ (on - off)

    @staticmethod
    def weight(training: Training) -> float:
        """Take over where floods fill the table, and distances therefore mislead."""
        return 0.6 + _FLOOD_WEIGHT * training.flooded**2


@dataclass(frozen=True)
class RareValue(Member):
    """How seldom a column holds a value as rare as the row's, in the column where that is least.

    It asks only whether values are equal, so it tells port 445 from 443. A column of measurements,
    in which most values are new, has nothing to say.

    Attributes
    ----------
    repeated : array
        The keys of each column's commonest values that occur more than once.
    shares : array
        For each of those, and then for any other value of each column, the share of rows whose
        value is as rare.
    """

    least_spread: ClassVar[float] = 0.1
    repeated: Hashes
    shares: FloatArray

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Count the values of all rows, for a sample would miss the rare ones."""
        repeated, shares, others, weights = [], [], [], training.whole.counts
        for column in _keys(training.whole.rows):
            values, counts = np.unique(column.repeat(weights), return_counts=True)
            ascending = np.sort(counts)
            least = ascending[-_MOST_VALUES - 1] if len(counts) > _MOST_VALUES else 1
            # Good and Turing: a new value is as likely as all those that were seen once.
            kept = np.append(counts[counts > least], least)
            rows = np.append(0, ascending.cumsum())[ascending.searchsorted(_ALIKE * kept, "right")]
            repeated.append(values[counts > least])
            shares.append(rows[:-1])
            others.append(rows[-1])
        return cls(
            np.concatenate(repeated), np.hstack([*shares, others]) / weights.sum() + _LEAST_SHARE
        )

    def score(self, rows: Rows) -> FloatArray:
        """Return the share's inverse root, which lets one value in a thousand outweigh the rest."""
        keys = _keys(rows.values)
        others = np.arange(len(self.repeated), len(self.shares), dtype=np.int32).repeat(len(rows))
        at = pc.coalesce(pc.index_in(keys.ravel(), pa.array(self.repeated)), others)
        return self.shares.take(at).reshape(keys.shape).min(axis=0, initial=1) ** -0.5

    @staticmethod
    def weight(training: Training) -> float:
        """Count for less among unlabelled rows, where repeated anomalies are not rare."""
        return 1.0 if training.baseline else 0.5


@dataclass(frozen=True)
class RareCategories(Member):
    """The summed rarity of a row's categories, with floods at their full weight.

    Attributes
    ----------
    rarities : tuple of array
        For each category of each column, and last for a new one, -log of its share. That is
        divided by 1 plus the column's entropy, since every value of a diverse column is rare.
    """

    rarities: tuple[FloatArray, ...]

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Count each column's categories."""
        rarities = []
        for codes in training.sample.categories.T:
            rarity = -np.log(np.append(np.bincount(codes), 1).clip(1) / len(codes))
            rarities.append(rarity / (1 + rarity[codes].mean()))
        return cls(tuple(rarities))

    def score(self, rows: Rows) -> FloatArray:
        """Return the sum over the categorical columns."""
        total = np.zeros(len(rows))
        for rarity, codes in zip(self.rarities, rows.categories.T, strict=True):
            total += rarity[codes.clip(max=len(rarity) - 1)]
        return total

    @staticmethod
    def weight(training: Training) -> float:
        """Balance the thinned tails in a log of categories, whose floods are often normal."""
        categorical = training.sample.categories.shape[1] / training.sample.values.shape[1]
        return _CATEGORY_WEIGHT * categorical * training.flooded


def _keys(values: FloatArray) -> Hashes:
    """Return a row of numbers for each column. Only its equal cells, or empty ones, share one."""
    bits = np.add(values.T, 0.0, order="C")  # Adding zero turns -0.0 into 0.0.
    bits[np.isnan(bits)] = np.nan
    return bits.view(np.uint64) + np.arange(len(bits), dtype=np.uint64)[:, None] * _COLUMN_STRIDE


def _bins(points: FloatArray, count: int) -> IntArray:
    """Number the bins of all coordinates in turn. Each has one more beyond either end."""
    places = points * (count / (STEPS + 1))
    np.clip(places, -1, count, out=places)
    places += np.arange(points.shape[1]) * (count + 2) + 1
    return places.astype(np.int64)
