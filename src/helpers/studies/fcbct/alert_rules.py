"""A Mamdani system that reproduces the alert levels in F-CBCT's Table 3, fitted to that table."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from helpers.arrays import FloatArray
from helpers.fuzzy.shapes import membership
from helpers.studies.fcbct.mamdani import Mamdani, Terms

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
_UNIVERSE = np.linspace(0, 1, 101)


def alert_system(shape: str, parameters: FloatArray) -> Mamdani:
    """Build the system from 14 numbers in the order of `EVENLY_SPACED`."""
    inputs = (_terms(shape, LEVELS, np.linspace(0, 1, 3), parameters[at : at + 3]) for at in (0, 3))
    output = _terms(shape, ALERTS, parameters[10:], parameters[6:10])
    return Mamdani(tuple(inputs), output, RULES, _UNIVERSE)


def fit_alert_system(shape: str, inputs: FloatArray, alerts: FloatArray) -> FloatArray:
    """Return the 14 numbers with the least squared error, starting from evenly spaced sets."""

    def errors(parameters: FloatArray) -> FloatArray:
        return alert_system(shape, parameters).infer(inputs) - alerts

    fits = [
        least_squares(errors, start, bounds=_BOUNDS, max_nfev=20, ftol=1e-3)
        for start in (EVENLY_SPACED, _NARROW)
    ]
    return min(fits, key=lambda fit: fit.cost).x


def left_out_alerts(
    shape: str, inputs: FloatArray, alerts: FloatArray, rows: list[int]
) -> pd.Series:
    """Predict each of `rows` with a system that is fitted afresh to all the other rows."""
    predictions = []
    for row in rows:
        parameters = fit_alert_system(shape, np.delete(inputs, row, axis=0), np.delete(alerts, row))
        predictions.append(alert_system(shape, parameters).infer(inputs[[row]])[0])
    return pd.Series(predictions, rows)


def alert_grid(parameters: dict[str, FloatArray], steps: int) -> pd.DataFrame:
    """Return each shape's alert level on an even grid of the two inputs."""
    grid = np.array(list(product(np.linspace(0, 1, steps), repeat=2)))
    alerts = {shape: alert_system(shape, fit).infer(grid) for shape, fit in parameters.items()}
    return pd.DataFrame({"C-measure": grid[:, 0], "AD-measure": grid[:, 1], **alerts})


def _terms(shape: str, names: tuple[str, ...], centres: FloatArray, widths: FloatArray) -> Terms:
    def term(centre: float, width: float, x: FloatArray) -> FloatArray:
        return membership(shape, (x - centre) / width)

    return {name: partial(term, *at) for name, *at in zip(names, centres, widths, strict=True)}
