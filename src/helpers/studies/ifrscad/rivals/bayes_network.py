"""The IFRSCAD paper's "Bayes network", rebuilt as tree-augmented naive Bayes."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import softmax

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.distinct import distinct_rows
from helpers.studies.ifrscad.rivals.discretisation import DiscreteRival, total_entropy

_SMOOTHING = 5.0  # Rows' worth of pull toward an attribute's distribution in the whole class.


class BayesNetwork(DiscreteRival):
    """Tree-augmented naive Bayes: each attribute depends on the class and on one other attribute.

    Classes have equal priors, because the paper's tables weigh them equally.

    Attributes
    ----------
    parents_ : ndarray of int
        Each attribute's parent. The root is its own.
    log_probabilities_ : tuple of ndarray
        For each attribute, indexed by the parent's level, its own level and the class.

    References
    ----------
    Friedman, Geiger and Goldszmidt, "Bayesian network classifiers", Machine Learning 29, 1997.

    Examples
    --------
    >>> rows = [["tcp", "web"], ["udp", "dns"], ["tcp", "dns"], ["udp", "web"]] * 10
    >>> BayesNetwork().fit(rows, [0, 0, 1, 1] * 10).predict(rows[:4]).tolist()
    [0, 0, 1, 1]
    """

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        levels, sizes = self._fit_levels(values, codes), self.sizes_
        self.parents_ = _strongest_tree(class_conditional_information(levels, codes))
        tables = []
        for child, parent in enumerate(self.parents_):
            shape = (sizes[parent], sizes[child], len(self.classes_))
            cells = (levels[:, parent] * shape[1] + levels[:, child]) * shape[2] + codes
            counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
            alone = counts.sum(axis=0, keepdims=True) + 1 / sizes[child]
            alone /= alone.sum(axis=1, keepdims=True)
            joint = _SMOOTHING * alone + (0 * counts if parent == child else counts)
            tables.append(np.log(joint / joint.sum(axis=1, keepdims=True)))
        self.log_probabilities_ = tuple(tables)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        levels = self._levels(values)
        evidence = sum(
            self.log_probabilities_[child][levels[:, parent], levels[:, child]]
            for child, parent in enumerate(self.parents_)
        )
        return softmax(evidence, axis=1)


def class_conditional_information(levels: IntArray, codes: IntArray) -> FloatArray:
    """Return the mutual information, given the class, of each pair of attributes, in nats."""
    sizes = levels.max(axis=0) + 1
    starts = np.cumsum(sizes) - sizes
    joint = np.zeros((len(sizes), len(sizes)))
    for code in np.unique(codes):
        rows, counts, _ = distinct_rows(levels[codes == code].astype(np.float64))
        cells = np.ascontiguousarray(rows.T, dtype=np.int64)
        weights = np.tile(counts.astype(np.float64), len(sizes))
        slots = cells + starts[:, None]
        for first, size in enumerate(sizes):
            # One count gives this attribute's table against every attribute up to it.
            pairs = (slots[: first + 1] * size + cells[first]).ravel()
            table = np.bincount(pairs, weights[: len(pairs)], (starts[first] + size) * size)
            by_level = total_entropy(table.astype(np.float64).reshape(-1, size).T)
            given = np.add.reduceat(by_level, starts[: first + 1])
            alone = total_entropy(np.bincount(cells[first], counts).astype(np.float64))
            joint[first, : first + 1] += alone - given
    return (joint + np.tril(joint, -1).T) / len(codes)


def _strongest_tree(information: FloatArray) -> IntArray:
    """Return each node's parent in the maximum spanning tree, rooted at node 0."""
    tree = minimum_spanning_tree(1 + information.max() - information)
    parents = breadth_first_order(tree, 0, directed=False)[1]
    return np.maximum(parents, 0).astype(np.int64)
