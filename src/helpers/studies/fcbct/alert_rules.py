"""A Mamdani system that reproduces the alert levels in F-CBCT's Table 3, fitted to that table."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from helpers.arrays import FloatArray
from helpers.fuzzy.shapes import membership

LEVELS = ("low", "medium", "high")
ALERTS = ("normal", "low", "high", "abnormal")
RULES: dict[tuple[str, ...], str] = dict(
    zip(
        product(LEVELS, LEVELS),
        ("normal", "normal", "high", "normal", "high", "abnormal", "low", "high", "abnormal"),
        strict=True,
    )
)
"""From the levels of C-measure and AD-measure to the alert, as read from the table."""

EVENLY_SPACED = np.array([0.25] * 6 + [0.125] * 4 + [0.125, 0.375, 0.625, 0.875])
"""The half-widths of the six input sets and the four output sets, then the outputs' centres."""

_NARROW = EVENLY_SPACED * np.array([0.8] * 6 + [1.0] * 8)  # A second start: there are local minima.
_BOUNDS = ([0.02] * 10 + [0.0] * 4, [1.0] * 14)
_INPUT_CENTRES = np.linspace(0, 1, 3)[:, None]
_UNIVERSE = np.linspace(0, 1, 101)


def infer(shape: str, parameters: FloatArray, inputs: FloatArray) -> FloatArray:
    """Return the alert level for each pair of inputs, given 14 numbers like `EVENLY_SPACED`.

    Minimum stands for "and" and for implication, and maximum joins the rules. The level is the
    centroid of what they give, or one half where no rule fires.
    """
    first, second = (
        membership(shape, (column - _INPUT_CENTRES) / widths[:, None])
        for column, widths in zip(inputs.T, parameters[:6].reshape(2, 3), strict=True)
    )
    strengths = np.minimum(first[:, None], second).reshape(len(RULES), -1, 1)
    sets = membership(shape, (_UNIVERSE - parameters[10:, None]) / parameters[6:10, None])
    conclusions = np.array([ALERTS.index(alert) for alert in RULES.values()])
    clipped = [np.minimum(strengths[conclusions == n].max(axis=0), s) for n, s in enumerate(sets)]
    return _centroids(np.max(clipped, axis=0))


def fit_alert_system(shape: str, inputs: FloatArray, alerts: FloatArray) -> FloatArray:
    """Return the 14 numbers with the least squared error, starting from evenly spaced sets."""

    def errors(parameters: FloatArray) -> FloatArray:
        return infer(shape, parameters, inputs) - alerts

    fits = [
        least_squares(errors, start, bounds=_BOUNDS, max_nfev=20, ftol=1e-3)
        for start in (EVENLY_SPACED, _NARROW)
    ]
    return min(fits, key=lambda fit: fit.cost).x


def alert_grid(parameters: dict[str, FloatArray]) -> pd.DataFrame:
    """Return each shape's alert level on Table 3's grid of the two inputs."""
    grid = np.array(list(product(np.linspace(0, 1, 5), repeat=2)))
    alerts = {shape: infer(shape, fit, grid) for shape, fit in parameters.items()}
    return pd.DataFrame({"C-measure": grid[:, 0], "AD-measure": grid[:, 1], **alerts})


def _centroids(heights: FloatArray) -> FloatArray:
    """Integrate exactly, taking each set as straight between its samples."""
    left, right = _UNIVERSE[:-1], _UNIVERSE[1:]
    low, high, gaps = heights[:, :-1], heights[:, 1:], right - left
    areas = (low @ gaps + high @ gaps) / 2
    moments = (low @ (gaps * (2 * left + right)) + high @ (gaps * (left + 2 * right))) / 6
    return np.divide(moments, areas, out=np.full(len(heights), 0.5), where=areas != 0)
