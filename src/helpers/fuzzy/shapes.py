"""The five membership shapes, under their usual toolbox names."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from helpers.arrays import FloatArray


def trimf(x: FloatArray, left: float, peak: float, right: float) -> FloatArray:
    """Return a triangle that rises from `left` to one at `peak` and falls to `right`."""
    return trapmf(x, left, peak, peak, right)


def trapmf(x: FloatArray, left: float, start: float, end: float, right: float) -> FloatArray:
    """Return a trapezoid that is one from `start` to `end` and zero beyond `left` and `right`."""
    if not left <= start <= end <= right:
        raise ValueError(f"The corners must be in order, not {(left, start, end, right)}.")
    rising = (x - left) / (start - left) if start > left else x >= start
    falling = (right - x) / (right - end) if right > end else x <= end
    return np.minimum(rising, falling, dtype=np.float64).clip(0, 1)


def gaussmf(x: FloatArray, centre: float, sigma: float) -> FloatArray:
    """Return a Gaussian curve of height one."""
    return np.exp(-0.5 * ((x - centre) / sigma) ** 2)


def gbellmf(x: FloatArray, width: float, slope: float, centre: float) -> FloatArray:
    """Return a generalised bell, which is one half at `width` from its centre."""
    return 1 / (1 + np.abs((x - centre) / width) ** (2 * slope))


def psigmf(x: FloatArray, left: float, rise: float, right: float, fall: float) -> FloatArray:
    """Return the product of two sigmoids, centred at `left` and `right`; `fall` is negative."""
    return expit(rise * (x - left)) * expit(fall * (x - right))


_FUNCTIONS: dict[str, Callable[..., FloatArray]] = {
    function.__name__: function for function in (trimf, trapmf, gaussmf, gbellmf, psigmf)
}

UNIT_PARAMETERS: dict[str, tuple[float, ...]] = {
    "trimf": (-2, 0, 2),
    "trapmf": (-1.5, -0.5, 0.5, 1.5),
    "gaussmf": (0, float(1 / np.sqrt(2 * np.log(2)))),
    "gbellmf": (1, 2, 0),
    "psigmf": (-1, 4, 1, -4),
}
"""With these, each shape peaks at zero and is one half at an offset of one."""

SHAPES = tuple(UNIT_PARAMETERS)

_FAR = 1e30  # Every shape is zero to double precision here, and no power overflows yet.
_NEGLIGIBLE = 1e-6


def membership(shape: str, offset: FloatArray, parameters: Sequence[float] = ()) -> FloatArray:
    """Return a named shape, by default with its `UNIT_PARAMETERS`.

    Sharing the half-way point lets the shapes be compared on their form alone.

    >>> membership("trimf", np.array([0.0, 1.0, 3.0])).tolist()
    [1.0, 0.5, 0.0]
    """
    if shape not in _FUNCTIONS:
        raise ValueError(f"Unknown shape {shape!r}. Choose from {', '.join(SHAPES)}.")
    return _FUNCTIONS[shape](offset.clip(-_FAR, _FAR), *(parameters or UNIT_PARAMETERS[shape]))


@cache
def horizon(shape: str) -> float:
    """Return the offset past which a shape's membership is too small to order rows by."""
    return float(brentq(lambda x: membership(shape, np.array(x)) - _NEGLIGIBLE, 0, 100))
