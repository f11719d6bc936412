"""Mamdani inference: minimum for "and" and for implication, maximum to join, then the centroid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from helpers.arrays import FloatArray

Terms = Mapping[str, Callable[[FloatArray], FloatArray]]
"""A variable's fuzzy sets, such as ``"low"``, each as its membership function."""


@dataclass(frozen=True)
class Mamdani:
    """A rule system with any number of inputs and one output.

    Attributes
    ----------
    inputs : tuple of Terms
        The fuzzy sets of each input.
    output : Terms
        The fuzzy sets of the output.
    rules : mapping
        From one term per input to the output's term.
    universe : ndarray
        The ascending output values at which its sets are sampled.

    Examples
    --------
    >>> terms = {"low": lambda x: 1 - x, "high": lambda x: x}
    >>> rules = {("low",): "high", ("high",): "low"}
    >>> system = Mamdani((terms,), terms, rules, np.linspace(0, 1, 101))
    >>> system.infer(np.array([[0.0], [0.5]])).round(3).tolist()
    [0.667, 0.5]
    """

    inputs: tuple[Terms, ...]
    output: Terms
    rules: Mapping[tuple[str, ...], str]
    universe: FloatArray

    def infer(self, rows: FloatArray) -> FloatArray:
        """Return each row's crisp output; the middle of the universe where no rule fires."""
        degrees = [
            {name: term(column) for name, term in terms.items()}
            for terms, column in zip(self.inputs, rows.T, strict=True)
        ]
        strengths = {name: np.zeros(len(rows)) for name in self.output}
        for conditions, conclusion in self.rules.items():
            parts = (degree[name] for degree, name in zip(degrees, conditions, strict=True))
            strengths[conclusion] = np.maximum(strengths[conclusion], reduce(np.minimum, parts))
        clipped = (
            np.minimum(strengths[name][:, None], term(self.universe))
            for name, term in self.output.items()
        )
        return self._centroids(reduce(np.maximum, clipped))

    def _centroids(self, heights: FloatArray) -> FloatArray:
        """Integrate exactly, taking each set as straight between its samples."""
        left, right = self.universe[:-1], self.universe[1:]
        low, high, gaps = heights[:, :-1], heights[:, 1:], right - left
        areas = (low @ gaps + high @ gaps) / 2
        moments = (low @ (gaps * (2 * left + right)) + high @ (gaps * (left + 2 * right))) / 6
        middle = np.full(len(heights), (left[0] + right[-1]) / 2)
        return np.divide(moments, areas, out=middle, where=areas != 0)
