"""Cuckoo search (Yang and Deb, 2009), with Mantegna's (1994) Lévy steps."""

import math
from collections.abc import Callable

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.search.population import Problem, SearchResult, keep_better

LEVY_EXPONENT = 1.5

_MANTEGNA_SIGMA = (
    math.gamma(1 + LEVY_EXPONENT)
    * math.sin(math.pi * LEVY_EXPONENT / 2)
    / (math.gamma((1 + LEVY_EXPONENT) / 2) * LEVY_EXPONENT * 2 ** ((LEVY_EXPONENT - 1) / 2))
) ** (1 / LEVY_EXPONENT)


def levy_steps(shape: tuple[int, ...], rng: np.random.Generator) -> FloatArray:
    """Draw symmetric steps whose chance of exceeding s falls as s to the power -1.5."""
    numerator, denominator = rng.standard_normal((2, *shape), dtype=np.float32)
    return _MANTEGNA_SIGMA * numerator / (np.abs(denominator) + 1e-12) ** (1 / LEVY_EXPONENT)


def levy_flights(
    nests: FloatArray, values: FloatArray, step_size: float, rng: np.random.Generator
) -> FloatArray:
    """Return one egg per nest, a Lévy step away, in units of the nest's offset from the best."""
    best = values.argmin()
    offsets = nests - nests[best]
    # The best nest has no offset of its own, so it borrows another's.
    offsets[best] = offsets[(best + rng.integers(1, len(nests))) % len(nests)]
    offsets *= step_size * levy_steps(nests.shape, rng)
    return nests + offsets


def abandoned_nests(n_nests: int, discovery_rate: float) -> int:
    """Return how many nests are given up in each round; the best one never is."""
    return min(round(discovery_rate * n_nests), n_nests - 1)


def cuckoo_evaluations(n_nests: int, discovery_rate: float, max_iter: int) -> int:
    """Return how many candidates `cuckoo_search` evaluates.

    >>> cuckoo_evaluations(25, 0.25, 100)
    3125
    """
    return n_nests + max_iter * (n_nests + abandoned_nests(n_nests, discovery_rate))


def cuckoo_search(
    problem: Problem,
    rng: np.random.Generator,
    *,
    max_iter: int = 100,
    discovery_rate: float = 0.25,
    step_size: float = 0.1,
    flights: Callable[..., FloatArray] = levy_flights,
) -> SearchResult:
    """Minimise by Lévy flights, abandoning the worst nests and always keeping the best.

    In each round every nest lays an egg, which replaces it if it is no worse. Then the worst
    `discovery_rate` of the nests are rebuilt by a random walk from surviving ones.
    """
    nests = problem.start.copy()
    values = problem.evaluate(nests)
    history = [values.min()]
    n_lost = abandoned_nests(len(nests), discovery_rate)
    for _ in range(max_iter):
        eggs = flights(nests, values, step_size, rng)
        keep_better(nests, values, eggs, problem.evaluate(eggs))
        if n_lost:
            ranking = values.argsort(kind="stable")
            rebuilt = _rebuild(nests, ranking[:-n_lost], n_lost, rng)
            values[ranking[-n_lost:]] = problem.evaluate(rebuilt)
            nests[ranking[-n_lost:]] = rebuilt
        history.append(values.min())
    return SearchResult(nests, values, np.array(history))


def _rebuild(
    nests: FloatArray, survivors: IntArray, count: int, rng: np.random.Generator
) -> FloatArray:
    """Step from surviving nests along the difference between two random nests."""
    bases = nests[survivors[rng.integers(len(survivors), size=count)]]
    first, second = nests[rng.integers(len(nests), size=(2, count))]
    lengths = rng.random((count,) + (1,) * (nests.ndim - 1))
    return bases + lengths * (first - second)
