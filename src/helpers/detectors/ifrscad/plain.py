"""IFRSCAD as the paper states it, on every pair of rows: O(m²n) in time.

This plain form is the oracle for the estimator, and what the complexity chapter times.
"""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.schema import Schema
from helpers.detectors.ifrscad.levels import LEVELS, NumberScale, fit_scales
from helpers.fuzzy.intuitionistic import correlation, term_degrees
from helpers.fuzzy.rough import Approximations, Reading, approximate, reaches

_BLOCK_ROWS = 128  # Rows compared at a time, so that the working memory is linear.

# A numeric attribute has each row's μ and ν in each term. A category is a term of its own, with
# μ = 1, so a categorical attribute needs only each row's code.
_Attributes = list[NDArray[Any]]


def plain_relation(
    X: Any, alpha: float = 0.4, *, reading: Reading = "attribute", hesitancy: float = 0.5
) -> BoolArray:
    """Return which rows are α-related (steps 1 and 3); row i of the result is row i's granule.

    The parameters and the scaling are `IFRSCAD`'s, with no rounding and no merging of equal rows.

    >>> plain_relation([[0.0], [0.25], [0.5], [1.0]]).astype(int).tolist()
    [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]
    """
    frame = pd.DataFrame(X)
    schema = Schema.of(frame)
    columns = schema.values(frame).T
    attributes = [
        term_degrees(scale.positions[scale.codes(column)], hesitancy)
        if isinstance(scale, NumberScale)
        else scale.codes(column)
        for scale, column in zip(
            fit_scales(schema, columns, LEVELS, exact=True), columns, strict=True
        )
    ]
    correlate = _least_correlation if reading == "attribute" else _whole_row_correlation
    related = np.empty((len(frame), len(frame)), dtype=bool)
    for block in gen_batches(len(frame), _BLOCK_ROWS):
        related[block] = reaches(correlate(attributes, block), alpha)
    return related


def plain_fit(X: Any, y: Any, alpha: float = 0.4, **settings: Any) -> Approximations:
    """Return every row's granule counts and degrees; `settings` go to `plain_relation`.

    >>> plain_fit([[0.0], [0.1], [0.5], [1.0]], [0, 0, 1, 1]).counts.tolist()
    [[2, 0], [2, 1], [1, 1], [0, 1]]
    """
    return approximate(plain_relation(X, alpha, **settings), np.unique(y, return_inverse=True)[1])


def _least_correlation(attributes: _Attributes, block: slice) -> FloatArray:
    each = (correlation(a[block], a) if a.ndim == 2 else a[block, None] == a for a in attributes)
    return reduce(np.minimum, each)


def _whole_row_correlation(attributes: _Attributes, block: slice) -> FloatArray:
    products = sum(a[block] @ a.T if a.ndim == 2 else a[block, None] == a for a in attributes)
    energy = sum((a**2).sum(axis=1) if a.ndim == 2 else np.ones(len(a)) for a in attributes)
    return products / np.sqrt(np.outer(np.asarray(energy)[block], energy))
