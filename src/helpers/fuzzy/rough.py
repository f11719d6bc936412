"""Rough sets: the α-cut of a relation, and the approximation of classes by its granules."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import connected_components

from helpers.arrays import BoolArray, FloatArray, IntArray

Reading = Literal["attribute", "row"]

_ROUNDING = 1e-12


def reaches(correlations: FloatArray, alpha: float) -> BoolArray:
    """Return the α-cut (equation 4). Rounding must not part a value from itself at α = 1."""
    return correlations >= alpha - _ROUNDING


@dataclass(frozen=True)
class Approximations:
    """The classes as the granules see them: one row per granule, one column per class.

    Attributes
    ----------
    counts : array of int
        The granule's rows in the class.
    least, greatest : array of float
        The infimum and supremum of the class's membership over the granule (equations 6 and 7),
        where the granule meets the class; elsewhere 0.
    """

    counts: IntArray
    least: FloatArray
    greatest: FloatArray

    @property
    def membership(self) -> FloatArray:
        """The class's share of the granule, which is the fuzzy decision of step 2."""
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def lower(self) -> BoolArray:
        """Whether the granule lies inside the class: a certain rule."""
        return self.counts == self.counts.sum(axis=1, keepdims=True)

    @property
    def upper(self) -> BoolArray:
        """Whether the granule meets the class: a possible rule."""
        return self.counts > 0

    @property
    def boundary(self) -> BoolArray:
        """Whether the granule meets both the class and another: a boundary rule."""
        return self.upper & ~self.lower


def approximate(related: BoolArray, classes: IntArray) -> Approximations:
    """Approximate each class, coded 0, 1, ..., by the granules of a relation (steps 2, 4, 5)."""
    counts = np.array([np.bincount(classes[row], minlength=classes.max() + 1) for row in related])
    membership = counts / counts.sum(axis=1, keepdims=True)
    least = np.array([membership[row].min(axis=0) for row in related])
    greatest = np.array([membership[row].max(axis=0) for row in related])
    return Approximations(counts, least * (counts > 0), greatest * (counts > 0))


def transitive_closure(related: BoolArray) -> BoolArray:
    """Return the smallest equivalence relation that contains a symmetric, reflexive relation."""
    _, component = connected_components(related, directed=False)
    return component[:, None] == component
