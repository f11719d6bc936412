"""A stand-in for an ADBench set: a few clusters, with scattered, local and clumped anomalies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.data.adbench import STAND_IN_MARK
from helpers.data.catalogue import FACTS


def simulate_adbench(name: str, rows: int = 1500, random_state: int = 0) -> dict[str, NDArray[Any]]:
    """Return the arrays of a stand-in with the named set's columns and share of anomalies."""
    facts = FACTS["adbench"]["parts"][name]
    rng, columns = np.random.default_rng([random_state, facts["number"]]), facts["width"]
    anomalies = max(1, round(rows * facts["counts"]["anomalies"] / facts["rows"]))
    y = (rng.permutation(rows) < anomalies).astype("int64")
    kind = y * rng.integers(1, 4, rows)
    # In many dimensions a small change to each column is already conspicuous.
    shift = 2.5 / columns**0.25
    centres = rng.normal(0, shift, (4, columns))
    centres[3] *= 1.8
    cluster = np.where(kind == 3, 3, rng.choice(3, rows, p=[0.6, 0.3, 0.1]))
    spread = np.array([1, 1 + shift, 1 + shift / 3, 0.5])[kind]
    hidden = centres[cluster] + spread[:, None] * rng.standard_t(8, (rows, columns))
    mixing = np.eye(columns) + rng.normal(0, 0.5 / np.sqrt(columns), (columns, columns))
    return {"X": hidden @ mixing, "y": y, STAND_IN_MARK: np.array(True)}
