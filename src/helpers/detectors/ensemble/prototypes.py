"""Distance to the nearest of a few random training rows, averaged over many draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from helpers.arrays import FloatArray

_SOFTENING = 1e-4  # A root is steep at zero, where it would magnify BLAS's rounding.


@dataclass(frozen=True)
class Prototypes:
    """A few rows seldom include an anomaly, so anomalies cannot vouch for one another.

    References
    ----------
    Sugiyama and Borgwardt (2013). Rapid distance-based outlier detection via sampling.
    """

    centre: FloatArray
    scale: FloatArray
    draws: FloatArray
    softening: float = _SOFTENING

    @classmethod
    def fit(
        cls,
        points: FloatArray,
        weights: FloatArray,
        scale: FloatArray,
        shape: tuple[int, int],
        generator: np.random.RandomState,
    ) -> Self:
        """Draw ``shape = (rows in a draw, draws)`` points, to be compared in units of `scale`."""
        drawn = points[generator.choice(len(points), shape, p=weights / weights.sum())]
        centre = drawn.mean(axis=(0, 1))
        return cls(centre, scale, (drawn - centre) / scale)

    def distance(self, points: FloatArray) -> FloatArray:
        """Return each point's mean distance to its nearest prototype."""
        scaled = (points - self.centre) / self.scale
        nearest = np.full((len(points), self.draws.shape[1]), np.inf)
        for prototypes in self.draws:
            squares = scaled @ (-2 * prototypes.T)
            squares += (prototypes**2).sum(axis=1)
            np.minimum(nearest, squares, out=nearest)
        nearest += np.einsum("ij,ij->i", scaled, scaled)[:, None]
        return np.sqrt(nearest.clip(0) + self.softening).mean(axis=1)
