"""Intuitionistic fuzzy sets: a membership μ and a non-membership ν, with μ + ν ≤ 1."""

import numpy as np

from helpers.arrays import FloatArray

TERMS = ("low", "medium", "high")
"""The words that describe a position in [0, 1]; they peak at 0, 0.5 and 1."""


def term_memberships(positions: FloatArray, terms: int = len(TERMS)) -> FloatArray:
    """Return each position's triangular membership in evenly spaced terms, along a new last axis.

    >>> term_memberships(np.array([0.0, 0.125])).tolist()
    [[1.0, 0.0, 0.0], [0.75, 0.25, 0.0]]
    """
    peaks = np.linspace(0, 1, terms)
    return np.maximum(1 - np.abs(positions[..., None] - peaks) / peaks[1], 0)


def sugeno_non_membership(membership: FloatArray, hesitancy: float) -> FloatArray:
    """Return ν for each μ, with μ + ν ≤ 1; `hesitancy=0` gives an ordinary fuzzy set."""
    return (1 - membership) / (1 + hesitancy * membership)


def term_degrees(positions: FloatArray, hesitancy: float, terms: int = len(TERMS)) -> FloatArray:
    """Return each position's μ in every term and then its ν in every term, along a new axis."""
    membership = term_memberships(positions, terms)
    return np.concatenate([membership, sugeno_non_membership(membership, hesitancy)], axis=-1)


def correlation(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return Gerstenkorn and Mańko's correlation (the paper's equation 3) of each pair of sets.

    A set is a row that holds all its μ and ν, so the equation is the cosine between two rows.

    >>> low_and_high = term_degrees(np.array([0.0, 1.0]), hesitancy=0.5)
    >>> correlation(low_and_high, low_and_high).round(3).tolist()
    [[1.0, 0.333], [0.333, 1.0]]
    """
    energy = np.outer((first**2).sum(axis=1), (second**2).sum(axis=1))
    return np.minimum(first @ second.T / np.sqrt(energy), 1.0)


def difference(
    first: tuple[FloatArray, FloatArray], second: tuple[FloatArray, FloatArray]
) -> tuple[FloatArray, FloatArray]:
    """Return the (μ, ν) of being in `first` and not in `second` (equation 8)."""
    return np.minimum(first[0], second[1]), np.maximum(first[1], second[0])
