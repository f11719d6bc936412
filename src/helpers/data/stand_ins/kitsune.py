"""A stand-in for a Kitsune capture: damped statistics of a few hosts, with a late attack."""

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.data.catalogue import CATALOGUE
from helpers.data.kitsune import DECAY_RATES, KITSUNE_FEATURES, STAND_IN_MARK, STREAMS

_SENDERS = 6  # The last is the attacker.


def _smooth(noise: FloatArray, memory: float) -> FloatArray:
    """Return noise of about unit variance in which neighbouring packets are alike."""
    damped = pd.Series(noise).ewm(alpha=1 / memory).mean().to_numpy()
    return damped * np.sqrt(np.minimum(2 * memory - 1, np.arange(1, len(noise) + 1)))


def simulate_kitsune(
    capture: str, rows: int = 2000, random_state: int = 0
) -> tuple[pd.DataFrame, IntArray]:
    """Return a stand-in's features, indexed by packet number, and its labels."""
    rng = np.random.default_rng([random_state, list(CATALOGUE["kitsune"]).index(capture)])
    time = np.linspace(0, 1, rows)
    start, intensity = rng.uniform(0.45, 0.7), rng.uniform(0.3, 0.7)
    labels = ((time > start) & (rng.random(rows) < intensity)).astype("int64")
    # Some attack packets pass through an ordinary host, and look like its own.
    exposed = (labels == 1) & (rng.random(rows) > 0.08)
    sender = np.where(exposed, _SENDERS - 1, rng.integers(0, _SENDERS - 1, rows))
    pace, size = rng.normal(3, 0.8, _SENDERS), rng.normal(5.8, 0.7, _SENDERS)
    pace[-1] = pace[:-1].mean() + 1.2

    columns = []
    for stream, statistics in STREAMS.items():
        own_pace, own_size = (base + rng.normal(0, 0.2, _SENDERS) for base in (pace, size))
        noise = rng.normal(size=(4, rows))
        for rate in DECAY_RATES:
            busy, large, varied, linked = (_smooth(row, 1 + 3 / rate**0.5) for row in noise)
            # Slow windows are still filling, so they carry the capture time, as the real ones do.
            weight = (
                1 + np.exp(own_pace[sender] + 0.4 * busy) * -np.expm1(-200 * rate * time) / rate
            )
            mean = np.clip(np.exp(own_size[sender] + 0.3 * large), 60, 1514)
            if stream == "HH_jit":
                mean = np.exp(-own_pace[sender] + 0.6 * large)
            variance = (0.3 * mean * np.exp(0.5 * varied)) ** 2
            correlation = np.tanh(0.2 * linked)
            values = {
                "weight": weight,
                "mean": mean,
                "variance": variance,
                "std": np.sqrt(variance),
                "radius": np.hypot(variance, 400),
                "magnitude": np.hypot(mean, 60),
                "covariance": correlation * 20 * np.sqrt(variance),
                "correlation": correlation,
            }
            columns += [values[statistic] for statistic in statistics]
    columns[-1] = np.full(rows, STAND_IN_MARK)
    first = 0 if capture == "mirai" else 1
    packets = pd.RangeIndex(first, first + rows, name="packet")
    return pd.DataFrame(dict(zip(KITSUNE_FEATURES, columns, strict=True)), index=packets), labels
