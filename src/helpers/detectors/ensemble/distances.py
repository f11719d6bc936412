"""The members that compare a row with other rows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.ensemble.member import Member, Training
from helpers.detectors.ensemble.references import ReferenceRows
from helpers.detectors.ensemble.rows import Rows
from helpers.detectors.ensemble.space import DEVIATION, Points, evenly

_REFERENCES, _TRIED_ROWS = 128, 1000
_CLUMP, _ODD_SHARE = 0.1, 0.2  # So much of an unlabelled table may be one clump, and anomalous.
_SHRINKAGE = 0.01
_DAMPING = 0.3


@dataclass(frozen=True)
class Nearest(Member):
    """The mean whitened distance to the two nearest rows."""

    reads_neighbours: ClassVar[bool] = True

    @classmethod
    def fit(cls, training: Training) -> Self:
        """The neighbours are all that it needs."""
        return cls()

    def score(self, rows: Rows) -> FloatArray:
        """Return the distance in standard deviations."""
        assert rows.near is not None
        return rows.near.distances[:, :2].mean(axis=1) / DEVIATION


@dataclass(frozen=True)
class LocalRatio(Member):
    """How far a row lies from its neighbours, over how far they lie from theirs.

    References
    ----------
    Breunig, Kriegel, Ng and Sander (2000). LOF: identifying density-based local outliers.
    """

    reads_neighbours: ClassVar[bool] = True
    apart: FloatArray
    damping: float

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Measure how far each reference row lies from its neighbours."""
        apart = training.neighbours.among_themselves().apart
        return cls(apart, _DAMPING * float(apart.mean()) + 1)

    def score(self, rows: Rows) -> FloatArray:
        """Return the ratio, damped so that it stays finite beside equal rows."""
        assert rows.near is not None
        theirs = self.apart[rows.near.positions].mean(axis=1)
        return (rows.near.apart + self.damping) / (theirs + self.damping)


@dataclass(frozen=True)
class _WideDistance(Member):
    """The mean distance to the nearest tenth of the rows, which a smaller clump cannot supply.

    It is learnt a second time without the oddest rows, which would vouch for each other. It reads
    the numbers, and the `indicators` of the categories with at least `least_share` of the rows.
    """

    least_share: ClassVar[float] = 0.0
    references: ReferenceRows
    first: int
    last: int
    indicators: IntArray

    @staticmethod
    @abstractmethod
    def _references(usual: Points, columns: int) -> ReferenceRows: ...

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Keep a few rows. As many of the nearest as floods fill are passed over."""
        rows = evenly(training.sample, _TRIED_ROWS)
        share = min(training.flooded, 0.5 - _CLUMP)
        points = training.sample.points
        read = np.flatnonzero(points.indicators.sign().sum(axis=0) >= cls.least_share * len(points))
        distances = cls._among(rows, share, read).score(rows)
        usual = distances <= np.quantile(distances, 1 - _ODD_SHARE) * (1 + 1e-6)
        return cls._among(rows[usual], share, read)

    @classmethod
    def _among(cls, usual: Rows, passed: float, read: IntArray) -> Self:
        references = cls._references(usual.points.with_indicators(read), usual.values.shape[1])
        first, last = np.array([passed, passed + _CLUMP]) * len(references.cells)
        return cls(references, int(first), max(2, int(first) + 1, round(last)), read)

    def score(self, rows: Rows) -> FloatArray:
        """Return the distance in standard deviations."""
        sums = []
        for squares in self.references.squares(rows.points.with_indicators(self.indicators)):
            short = squares.astype(np.float32)  # They sort twice as fast.
            short.sort(axis=1)
            # Less than a step means nothing, and near 0 a root would magnify the rounding.
            sums.append(
                np.einsum(
                    "ij->i", np.sqrt(short[:, self.first : self.last].clip(1), dtype=np.float64)
                )
            )
        return np.concatenate(sums) / (self.last - self.first) / DEVIATION


class Plain(_WideDistance):
    """Euclid's distance to the nearest tenth of the rows, which sees unusual values."""

    @staticmethod
    def _references(usual: Points, columns: int) -> ReferenceRows:
        return ReferenceRows.plain(evenly(usual, _REFERENCES).toarray())


class Whitened(_WideDistance):
    """Mahalanobis's distance to them, which sees usual values that do not go together."""

    # A smaller category can be left out whole as odd, and would then lie beyond everything.
    least_share = _ODD_SHARE

    @staticmethod
    def _references(usual: Points, columns: int) -> ReferenceRows:
        # Few rows for each column give a poor covariance, which is then trusted less.
        shrinkage = _SHRINKAGE + columns / len(usual)
        points = usual.toarray()
        centred = points - points.mean(axis=0)
        return ReferenceRows.whitened(evenly(points, _REFERENCES), centred, shrinkage)
