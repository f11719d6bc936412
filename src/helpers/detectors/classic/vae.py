"""A trained variational autoencoder: four plain matrices, which score without torch."""

from dataclasses import dataclass

import numpy as np

from helpers.arrays import FloatArray
from helpers.detectors.core.rowwise import product

LOG_VARIANCE_LIMIT = 20.0  # A row far outside the training range must not overflow.


@dataclass(frozen=True)
class Autoencoder:
    """An encoder and a decoder with one hidden ReLU layer each.

    The loss of a row is its squared error, summed over coordinates, plus the Kullback-Leibler
    divergence of its posterior from the standard normal.
    """

    weights: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]
    log_variance_limit: float = LOG_VARIANCE_LIMIT

    def losses(self, points: FloatArray, noise: FloatArray | float = 0.0) -> FloatArray:
        """Return two columns: each point's squared error, and its divergence.

        The decoder gets the posterior mean, plus `noise` posterior standard deviations.
        """
        mean, log_variance = np.hsplit(self._network(points, 0), 2)
        log_variance = log_variance.clip(-self.log_variance_limit, self.log_variance_limit)
        rebuilt = self._network(mean + np.exp(log_variance / 2) * noise, 2)
        divergence = (mean**2 + np.exp(log_variance) - log_variance - 1).sum(axis=1) / 2
        return np.column_stack([((rebuilt - points) ** 2).sum(axis=1), divergence])

    def _network(self, values: FloatArray, first: int) -> FloatArray:
        hidden = np.maximum(product(values, self.weights[first]) + self.biases[first], 0)
        return product(hidden, self.weights[first + 1]) + self.biases[first + 1]
