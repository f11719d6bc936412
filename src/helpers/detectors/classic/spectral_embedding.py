"""The spectral embedding of repeated points under an RBF affinity, without the dense matrix.

Let K be the affinity of the distinct points, w their counts, and d = Kw - 1 each row's affinity
to all other rows. The leading eigenvectors of the expanded graph are equal on equal rows, and
solve (I - S) g = μ B g, where S = diag(s) K diag(s), s² = w / (d + 1) and B = diag(d / (d + 1)).
S is positive semi-definite and, for few coordinates, of low numerical rank. So S = FᵀF for a
short F, and Woodbury's identity gives the shifted inverse that Lanczos iteration needs.
"""

from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.linalg.lapack import dpstrf
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state, gen_batches

from helpers.arrays import FloatArray, IntArray

MAX_RANK = 3_000
"""The most rows in the factor F."""

_BLOCK = 128
_CACHED_ROWS = 8  # So few rows of the affinity stay in the processor's cache.
_ISOLATED = 1e-6  # A row with less affinity to all others together is linked to none.
_RESIDUAL = 1e-8  # No entry of S - FᵀF is larger, and the embedding errs by about as much.
_SHIFT = 1e-5


class RankTooHighError(Exception):
    """The affinity has no factor of `MAX_RANK` rows."""


def spectral_embedding(
    points: FloatArray, counts: IntArray, n_clusters: int, gamma: float, random_state: Any
) -> FloatArray:
    """Return scikit-learn's embedding of the repeated points, less its constant first column.

    Isolated rows lie at the origin, as they do there.
    """
    degrees = _degrees(points, counts, gamma)
    linked = degrees > _ISOLATED
    n_vectors = min(n_clusters, int(linked.sum())) - 1
    embedding = np.zeros((len(points), max(n_vectors, 1)))
    if n_vectors < 1:
        return embedding
    if not linked.all():
        degrees = _degrees(points[linked], counts[linked], gamma).clip(min=_ISOLATED)
    points, counts = points[linked], counts[linked]
    generator = check_random_state(random_state)
    factor = _factor(points, np.sqrt(counts / (degrees + 1)), gamma, generator)
    volumes = np.sqrt(counts * degrees)
    operator = _shifted_inverse(factor, degrees / (degrees + 1), volumes / np.linalg.norm(volumes))
    start = generator.uniform(-1, 1, len(points))
    basis = min(len(points), 2 * n_vectors + 20)
    _, vectors = eigsh(operator, n_vectors, which="LA", v0=start, ncv=basis, tol=1e-9)
    embedding[linked] = vectors[:, ::-1] / volumes[:, None]
    return embedding


def _affinity(some: FloatArray, others: FloatArray, gamma: float) -> FloatArray:
    return _exponential(-gamma * cdist(some, others, "sqeuclidean"))


def _exponential(exponents: FloatArray) -> FloatArray:
    # Anything smaller is nothing here, and numbers near underflow are slow to multiply.
    return np.exp(exponents.clip(min=-100, out=exponents), out=exponents)


def _degrees(points: FloatArray, counts: IntArray, gamma: float) -> FloatArray:
    """Return each row's affinity to all other rows, visiting each pair once."""
    weights = counts.astype(np.float64)
    degrees = weights - 1
    # One product gives the exponents: -γ|x - y|² = 2γ x·y - γ|x|² - γ|y|².
    squares, ones = -gamma * (points**2).sum(axis=1), np.ones(len(points))
    left = np.column_stack([2 * gamma * points, squares, ones])
    right = np.vstack([points.T.copy(), ones, squares])
    for block in gen_batches(len(points), _CACHED_ROWS):
        affinity = _exponential(left[block] @ right[:, : block.stop])
        affinity[:, block] = np.tril(affinity[:, block], -1)
        degrees[block] += affinity @ weights[: block.stop]
        degrees[: block.stop] += weights[block] @ affinity
    return degrees


def _factor(
    points: FloatArray, scales: FloatArray, gamma: float, generator: np.random.RandomState
) -> FloatArray:
    """Return F by Cholesky's method, with blocks of pivots drawn where the residual is large."""
    factor = np.empty((min(len(points), MAX_RANK), len(points)))
    residual, rank = scales**2, 0
    while len(unmet := np.flatnonzero(residual > _RESIDUAL)):
        if rank == len(factor):
            raise RankTooHighError
        size = min(_BLOCK, len(unmet), len(factor) - rank)
        chances = residual[unmet] / residual[unmet].sum()
        drawn = generator.choice(unmet, size, replace=False, p=chances)
        block = _affinity(points[drawn], points[drawn], gamma)
        block *= np.outer(scales[drawn], scales[drawn])
        known = factor[:rank, drawn]
        # A pivot far below the largest residual would magnify rounding; it waits for its turn.
        least = max(_RESIDUAL / 2, residual[drawn].max() / 1e3)
        lower, order, found, _ = dpstrf(block - known.T @ known, tol=least, lower=True)
        pivots = order[:found] - 1
        rows = _affinity(points[drawn[pivots]], points, gamma) * scales
        rows *= scales[drawn[pivots], None]
        rows -= known[:, pivots].T @ factor[:rank]
        inverse = solve_triangular(lower[:found, :found], np.eye(found), lower=True)
        new = np.matmul(inverse, rows, out=factor[rank : rank + found])
        residual -= np.einsum("ij,ij->j", new, new)
        residual[drawn[pivots] if found else drawn] = 0
        rank += found
    return factor[:rank]


def _shifted_inverse(factor: FloatArray, mass: FloatArray, trivial: FloatArray) -> LinearOperator:
    """Return √B (I - S + shift B)⁻¹ √B, with the known eigenvector `trivial` projected out.

    `factor` is overwritten.
    """
    diagonal = 1 + _SHIFT * mass
    factor /= np.sqrt(diagonal)
    core = cho_factor(np.eye(len(factor)) - factor @ factor.T, overwrite_a=True)
    scales = np.sqrt(mass / diagonal)

    def apply(vector: FloatArray) -> FloatArray:
        vector = scales * (vector - trivial * (trivial @ vector))
        vector = scales * (vector + cho_solve(core, factor @ vector, check_finite=False) @ factor)
        return vector - trivial * (trivial @ vector)

    return LinearOperator((len(mass), len(mass)), matvec=apply, dtype=np.float64)
