"""The score distribution as bars, in percentages of the plot's width and height."""

from typing import NamedTuple

import numpy as np

from helpers.arrays import FloatArray

_BINS = 50


class Bar(NamedTuple):
    """One bin, which lies wholly on one side of the threshold."""

    left: float
    width: float
    height: float
    flagged: bool
    title: str


class Histogram(NamedTuple):
    """Bars, and labelled positions on each axis. Heights are logarithmic."""

    bars: list[Bar]
    threshold: float
    score_ticks: list[tuple[float, str]]
    count_ticks: list[tuple[float, str]]
    compressed: bool


def histogram(scores: FloatArray, threshold: float) -> Histogram:
    """Bin the scores. If a few lie very far out, the axis is compressed toward them."""
    low, high = min(scores.min(), threshold), max(scores.max(), threshold)
    unit = max(threshold, np.median(scores[:: len(scores) // 100_000 + 1])) - low
    compressed = bool(high - low > 20 * unit > 1e-6)

    def position(score: float) -> float:
        return np.log1p((score - low) / unit) if compressed else score - low

    def score_at(place: FloatArray) -> FloatArray:
        return low + (unit * np.expm1(place) if compressed else place)

    step = (position(high) or 1.0) / _BINS
    below = int(position(threshold) // step) + 1
    places = position(threshold) + step * (np.arange(_BINS + 3) - below)
    edges = score_at(places)
    edges[below] = threshold
    # Bins are closed on the right, since a score equal to the threshold is not flagged.
    inner = np.nextafter(edges[1:-1], np.inf)
    counts = np.histogram(scores, [-np.inf, *inner, np.inf])[0]
    top, width = np.log10(counts.max()) + 0.4, 100 / len(counts)

    def height(count: int) -> float:
        return float(100 * (np.log10(count) + 0.3) / top)

    bars = [
        Bar(
            n * width,
            width,
            height(count),
            n >= below,
            f"{count:,} row(s) from {edges[n]:.4g} to {edges[n + 1]:.4g}",
        )
        for n, count in enumerate(counts.tolist())
        if count
    ]
    score_ticks = [(n * width, f"{edges[n]:.3g}") for n in range(4, _BINS, 11)]
    count_ticks = [(height(10**n), f"{10**n:,}") for n in range(len(str(counts.max())))]
    return Histogram(bars, below * width, score_ticks, count_ticks, compressed)
