"""Run the paper's O(m²n) algorithm on a raw table, scaled as the estimator scales it."""

from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray
from helpers.detectors.core.schema import Schema
from helpers.detectors.ifrscad.levels import LEVELS, NumberScale, fit_scales
from helpers.fuzzy.rough import Approximations, Reading, alpha_relation, approximate


def plain_relation(
    X: Any, alpha: float = 0.4, *, reading: Reading = "attribute", hesitancy: float = 0.5
) -> BoolArray:
    """Return which rows of `X` are α-related, with no rounding and no merging of equal rows."""
    frame = pd.DataFrame(X)
    schema = Schema.of(frame)
    values = schema.values(frame)
    positions, categories = [np.empty((len(values), 0))], [np.empty((len(values), 0), np.int64)]
    for scale, column in zip(
        fit_scales(schema, values.T, LEVELS, exact=True), values.T, strict=True
    ):
        if isinstance(scale, NumberScale):
            positions.append(scale.positions[scale.codes(column)])
        else:
            categories.append(scale.codes(column))
    return alpha_relation(
        np.column_stack(positions), np.column_stack(categories), alpha, hesitancy, reading
    )


def plain_fit(X: Any, y: Any, alpha: float = 0.4, **settings: Any) -> Approximations:
    """Return every row's granule counts and degrees; `settings` go to `plain_relation`.

    >>> plain_fit([[0.0], [0.1], [0.5], [1.0]], [0, 0, 1, 1]).counts.tolist()
    [[2, 0], [2, 1], [1, 1], [0, 1]]
    """
    return approximate(plain_relation(X, alpha, **settings), np.unique(y, return_inverse=True)[1])
