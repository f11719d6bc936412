"""Find the rows that would hide themselves if a detector learnt from them.

Tail shares know only ranks: among its own training rows, an upload of 50,000 times the usual size
is merely the largest. Left out of training, it lies far beyond every value that the detector knows.
"""

import numpy as np

from helpers.arrays import BoolArray, FloatArray
from helpers.detectors.core.schema import Schema

_NUMBER_GAP, _NUMBER_SHARE = 5, 0.02
_CATEGORY_GAP, _CATEGORY_SHARE = 20, 0.002
_MOST_ROWS = 0.05


def far_out_rows(schema: Schema, values: FloatArray) -> BoolArray:
    """Mark the few rows that a wide gap parts from all others in some column.

    >>> sizes = np.array([[8.0], [9], [10], [11], [12], [900]])
    >>> far_out_rows(Schema(("bytes",), (None,)), sizes).tolist()
    [False, False, False, False, False, True]
    """
    widths = np.zeros(len(values))
    for column, categories in zip(values.T, schema.categories, strict=True):
        gaps = _number_gaps if categories is None else _category_gaps
        widths = np.maximum(widths, gaps(column))
    return widths > max(1, np.quantile(widths, 1 - _MOST_ROWS, method="lower"))


def _number_gaps(column: FloatArray) -> FloatArray:
    values = column.clip(-1e300, 1e300)
    filled = values[~np.isnan(values)]
    if len(filled) == 0:
        return np.zeros(len(values))
    distances = np.nan_to_num(np.abs(values - np.quantile(filled, 0.5, method="lower")))
    # A count that is nearly always 0 has no spread, but it has a unit.
    unit = float((filled % 1 == 0).all())
    return _widest_gaps(np.maximum(distances, unit), _NUMBER_SHARE) / _NUMBER_GAP


def _category_gaps(column: FloatArray) -> FloatArray:
    codes = column.astype(np.int64)
    return _widest_gaps(1 / np.bincount(codes)[codes], _CATEGORY_SHARE) / _CATEGORY_GAP


def _widest_gaps(sizes: FloatArray, share: float) -> FloatArray:
    """Give each of the largest sizes the greatest ratio of neighbours below it, and others 0."""
    count = min(max(1, int(share * len(sizes))), len(sizes) - 1)
    largest = np.argsort(sizes)[-count - 1 :]
    lower, upper = sizes[largest[:-1]], sizes[largest[1:]]
    with np.errstate(over="ignore"):
        ratios = np.divide(upper, lower, out=np.zeros(count), where=lower > 0)
    widths = np.zeros(len(sizes))
    widths[largest[1:]] = np.maximum.accumulate(ratios)
    return widths
