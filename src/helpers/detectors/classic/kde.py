"""A one-dimensional Gaussian kernel density over repeated values, exact far into the tails."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.compiled import compiled

# In bandwidths. Within _NEAR of a box, _TERMS terms of its series err by about 1e-14, relatively.
_BOX = 0.25
_NEAR = 12.0
_TERMS = 20
_FARTHEST = 1e150  # Its square is still finite.


@dataclass(frozen=True)
class KernelDensity:
    """Sorted distinct values, how often each occurred, and the kernel's standard deviation."""

    values: FloatArray
    counts: FloatArray
    bandwidth: float

    def __post_init__(self) -> None:
        # The compiled sum checks no bounds, and a density may come from a file.
        if not 0 < len(self.values) == len(self.counts):
            raise ValueError("A density needs at least one value, and a count for each.")

    @classmethod
    def fit(cls, values: FloatArray, counts: IntArray, bandwidth: float | None = None) -> Self:
        """Fit to the repeated values; the default bandwidth is Scott's, as in SciPy."""
        levels, inverse = np.unique(values, return_inverse=True)
        weights = np.bincount(inverse, weights=counts).astype(np.float64)
        if bandwidth is None and len(levels) > 1:
            variance = np.cov(values, fweights=counts)
            bandwidth = float(np.sqrt(variance) * counts.sum() ** -0.2)
        return cls(levels, weights, bandwidth or 1.0)

    def log_density(self, values: FloatArray) -> FloatArray:
        """Return the logarithm of the density, which is finite where the density underflows."""
        limit = _FARTHEST * self.bandwidth
        queries = values.clip(-limit, limit) / self.bandwidth
        sums = _log_kernel_sums(self.values / self.bandwidth, self.counts, queries)
        return sums - np.log(self.counts.sum() * self.bandwidth * np.sqrt(2 * np.pi))


@compiled
def _boxes(sources: FloatArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
    """Cut the sources into boxes; return where each starts, and its Taylor coefficients.

    A source δ from the middle adds exp(-(t - δ)²/2) = exp(-t²/2) exp(-δ²/2) Σ (tδ)ᵏ/k!.
    """
    starts = [0]
    for source in range(len(sources)):
        if sources[source] - sources[starts[-1]] > _BOX:
            starts.append(source)
    starts.append(len(sources))
    series = np.zeros((len(starts) - 1, _TERMS))
    for box in range(len(series)):
        for source in range(starts[box], starts[box + 1]):
            offset = sources[source] - sources[starts[box]] - _BOX / 2
            term = weights[source] * np.exp(-(offset**2) / 2)
            for power in range(_TERMS):
                series[box, power] += term
                term *= offset / (power + 1)
    return np.array(starts), series


@compiled
def _log_kernel_sums(sources: FloatArray, weights: FloatArray, queries: FloatArray) -> FloatArray:
    """Return log Σ weight × exp(-distance²/2) for each query, by a fast Gauss transform."""
    starts, series = _boxes(sources, weights)
    lows, highs = sources[starts[:-1]], sources[starts[1:] - 1]
    negligible = 2 * (np.log(weights.sum()) + 32)
    sums = np.empty(len(queries))
    for position, query in enumerate(queries):
        above = min(np.searchsorted(sources, query), len(sources) - 1)
        closest = min((sources[above] - query) ** 2, (sources[max(above - 1, 0)] - query) ** 2)
        reach = np.sqrt(closest + negligible) * (1 + 1e-12)
        total = 0.0
        box = np.searchsorted(highs, query - reach)
        while box < len(lows) and lows[box] <= query + reach:
            distance = query - lows[box] - _BOX / 2
            if abs(distance) <= _NEAR and starts[box + 1] - starts[box] > 2:
                polynomial = 0.0
                for power in range(_TERMS - 1, -1, -1):
                    polynomial = polynomial * distance + series[box, power]
                total += polynomial * np.exp((closest - distance**2) / 2)
            else:
                for source in range(starts[box], starts[box + 1]):
                    square = (sources[source] - query) ** 2
                    total += weights[source] * np.exp((closest - square) / 2)
            box += 1
        sums[position] = np.log(total) - closest / 2
    return sums
