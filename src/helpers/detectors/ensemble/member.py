"""What a member of the ensemble is, and what it learns from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.core.distinct import DistinctRows
from helpers.detectors.ensemble.floods import thinned_weights
from helpers.detectors.ensemble.neighbours import Neighbours
from helpers.detectors.ensemble.rows import Rows


@dataclass(frozen=True)
class Training:
    """The training rows, and what several members need to know of them.

    Attributes
    ----------
    whole : DistinctRows
        All of them, as `Schema.values`.
    sample : Rows
        A fair sample, in an order in which every nth row is a fair sample too.
    baseline : bool
        Whether they are known to be normal.
    """

    whole: DistinctRows
    sample: Rows
    baseline: bool

    @cached_property
    def neighbours(self) -> Neighbours:
        """The reference rows among which a row's nearest are sought."""
        return Neighbours.fit(self.sample)

    @cached_property
    def weights(self) -> FloatArray:
        """The weights of the sample's rows. Unless they are normal, a flood counts for little."""
        return (
            np.ones(len(self.sample))
            if self.baseline
            else thinned_weights(self.sample.points.toarray())
        )

    @property
    def flooded(self) -> float:
        """The share of the rows' weight that thinning took from floods."""
        return float(1 - self.weights.mean())


class Member(ABC):
    """A small scorer, which holds plain data only. Higher is more anomalous.

    Attributes
    ----------
    reads_neighbours : bool
        Whether it needs `Rows.near`.
    least_spread : float
        A spread of its scores that means nothing, and so must not be magnified.
    """

    reads_neighbours: ClassVar[bool] = False
    least_spread: ClassVar[float] = 0.01

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> Self:
        """Learn what is usual."""

    @abstractmethod
    def score(self, rows: Rows) -> FloatArray:
        """Score each row on its own."""

    @staticmethod
    def weight(training: Training) -> float:
        """Return how much a typical deviation of its score counts in the sum."""
        return 1.0
