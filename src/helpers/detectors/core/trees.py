"""Fitted scikit-learn trees as plain arrays, which outlive the library's versions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.compiled import compiled

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_SIDE_BY_SIDE = 256
_FEW_POINTS = 2048  # NumPy walks so few through a forest sooner than numba loads.


def as_tree_input(points: FloatArray) -> Any:
    """Round to float32, as scikit-learn's trees do, without overflowing."""
    return np.ascontiguousarray(points.clip(-_FLOAT32_MAX, _FLOAT32_MAX), dtype=np.float32)


@dataclass(frozen=True)
class Tree:
    """A binary tree. At a leaf, `left` is -1 and `value` holds the answer."""

    left: IntArray
    right: IntArray
    feature: IntArray
    threshold: FloatArray
    value: FloatArray

    def __post_init__(self) -> None:
        # The compiled walk checks no bounds, and a tree may come from a file.
        nodes = np.arange(len(self.left))
        arrays = (self.right, self.feature, self.threshold, self.value)
        sound = len(nodes) > 0 and all(len(array) == len(nodes) for array in arrays)
        if sound:
            children = np.stack([self.left, self.right])
            valid = ((children > nodes) & (children < len(nodes))).all(axis=0) & (self.feature >= 0)
            sound = bool((valid | (self.left == -1)).all())
        if not sound:
            raise ValueError("These arrays do not form a tree.")

    @classmethod
    def of(cls, fitted: Any, value: FloatArray | None = None) -> Self:
        """Copy a scikit-learn tree, with its class shares unless `value` is given per node."""
        tree = fitted.tree_
        return cls(
            tree.children_left.astype(np.int64),
            tree.children_right.astype(np.int64),
            tree.feature.astype(np.int64),
            tree.threshold.copy(),
            tree.value[:, 0, :].copy() if value is None else value,
        )

    def predict(self, points: Any) -> FloatArray:
        """Return the value of each point's leaf; `points` come from `as_tree_input`."""
        if points.shape[1] <= self.feature.max():
            raise ValueError("The tree splits on a coordinate that the points lack.")
        if len(points) <= _FEW_POINTS:
            return self.value[self._leaves_by_level(points)]
        leaves = _leaves(self.left, self.right, self.feature, self.threshold, points)
        return self.value.take(leaves, axis=0)

    def _leaves_by_level(self, points: Any) -> IntArray:
        nodes, rows = np.zeros(len(points), dtype=np.int64), np.arange(len(points))
        while len(rows := rows[self.left[nodes[rows]] != -1]):
            at = nodes[rows]
            goes_left = points[rows, self.feature[at]] <= self.threshold[at]
            nodes[rows] = np.where(goes_left, self.left[at], self.right[at])
        return nodes


@compiled
def _leaves(
    left: IntArray, right: IntArray, feature: IntArray, threshold: FloatArray, points: Any
) -> Any:
    # A leaf leads to itself, so that rows walk side by side with no branch to mispredict.
    nodes = np.arange(len(left))
    children = np.empty(2 * len(left), dtype=np.uint32)
    children[::2], children[1::2] = (
        np.where(left < 0, nodes, left),
        np.where(left < 0, nodes, right),
    )
    tested, leaves = np.maximum(feature, 0).astype(np.uint32), np.zeros(len(points), np.uint32)
    for start in range(0, len(points), _SIDE_BY_SIDE):
        at, rows = leaves[start : start + _SIDE_BY_SIDE], points[start : start + _SIDE_BY_SIDE]
        arrived = 0
        while arrived < len(at):
            for row in range(len(at)):
                node = np.uint64(at[row])
                side = np.uint64(not rows[row, tested[node]] <= threshold[node])
                at[row] = children[node + node + side]
            while arrived < len(at) and left[at[arrived]] < 0:
                arrived += 1
    return leaves
