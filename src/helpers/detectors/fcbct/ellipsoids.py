"""Fuzzy clusters that each have their own shape, after Gustafson and Kessel (1978)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from helpers.arrays import FloatArray

_DEGREES_OF_FREEDOM = 4  # Heavy tails, so that one odd coordinate cannot decide a membership.


def shrunk_covariance(points: FloatArray, prior: FloatArray) -> FloatArray:
    """Blend the points' covariance with `prior`, which counts as one point per coordinate."""
    centred = points - points.mean(axis=0)
    return (centred.T @ centred + len(prior) * prior) / (len(points) + len(prior))


@dataclass(frozen=True)
class Ellipsoid:
    """A bell-shaped membership: Student's t density, times the number of members."""

    centre: FloatArray
    whitening: FloatArray
    log_height: float
    freedom: float = _DEGREES_OF_FREEDOM

    @classmethod
    def around(cls, points: FloatArray, prior: FloatArray) -> Self:
        """Fit to `points`; the fewer they are, the closer the shape stays to `prior`."""
        root = np.linalg.cholesky(shrunk_covariance(points, prior))
        whitening = solve_triangular(root, np.eye(len(root)), lower=True).T
        height = np.log(len(points)) - np.log(root.diagonal()).sum()
        return cls(points.mean(axis=0), whitening, float(height))

    def log_membership(self, points: FloatArray) -> FloatArray:
        """Return the logarithm, up to a constant that all ellipsoids in this space share."""
        whitened = (points - self.centre) @ self.whitening
        squares = np.einsum("ij,ij->i", whitened, whitened)
        power = (len(self.centre) + self.freedom) / 2
        return self.log_height - power * np.log1p(squares / self.freedom)
