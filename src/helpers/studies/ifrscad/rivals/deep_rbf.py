"""The IFRSCAD paper's "Deep-RBF network", rebuilt."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import softmax

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import in_chunks
from helpers.detectors.core.parameters import Count, estimator
from helpers.evaluation.rival import Rival, signed_log, train

MARGIN = 4.0
"""The distance at which a class stops pushing other rows away, and rejects a row."""

_HIDDEN_UNITS = 64
_LEARNING_RATE = 0.01
_BATCH_ROWS = 256
_EPOCHS = 20
_MIN_STEPS = 300
_CLASS_DIMENSIONS = 8


@estimator
class DeepRBF(Rival):
    """A network with one radial-basis output per class, which rejects rows far from every class.

    Two ReLU layers give features f(x), and class k's output is the distance ``‖Aₖ f(x) + bₖ‖²``.
    The loss pulls a row toward its own class and pushes it a `MARGIN` from the others. A row
    whose features lie beyond the margin of every class is an anomaly. Batches draw from the
    classes equally.

    Parameters
    ----------
    max_steps : int, default=2000
        The most batches of 256 rows. Below that, training makes 20 passes over the rows, in at
        least 300 batches.

    Attributes
    ----------
    weights_ : list of ndarray
        Each layer's weights, then its biases.

    References
    ----------
    Zadeh, Hosseini and Sra, "Deep-RBF networks revisited: robust classification with
    rejection", 2018.

    Examples
    --------
    >>> model = DeepRBF().fit([[1.0], [2.0], [8.0], [9.0]], [0, 0, 1, 1])
    >>> model.is_anomaly([[1.5], [8.5]]).tolist()
    [False, True]
    """

    _scaling, _logarithm = "standard", signed_log

    max_steps: Count = 2000

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        import torch

        self._fit_encoding(values)
        points = in_chunks(lambda rows: self._points(rows).astype(np.float32), values)
        generator, classes = np.random.RandomState(self.random_state), len(self.classes_)
        sizes = points.shape[1], _HIDDEN_UNITS, _HIDDEN_UNITS, _CLASS_DIMENSIONS * classes
        weights = [
            torch.tensor(array, dtype=torch.float32, requires_grad=True)
            for shape in pairwise(sizes)
            for array in (generator.normal(0, shape[0] ** -0.5, shape), np.zeros(shape[1]))
        ]
        own = torch.eye(classes, dtype=torch.bool)

        def loss(batch: IntArray) -> Any:
            distances = _class_distances(weights, torch.from_numpy(points[batch]))
            return torch.where(own[codes[batch]], distances, (MARGIN - distances).relu()).mean()

        train(weights, loss, self._batches(codes, generator), _LEARNING_RATE)
        self.weights_ = [tensor.detach().double().numpy() for tensor in weights]

    def _batches(self, codes: IntArray, generator: Any) -> IntArray:
        steps = min(self.max_steps, max(_MIN_STEPS, _EPOCHS * len(codes) // _BATCH_ROWS))
        shape = (steps, max(1, _BATCH_ROWS // len(self.classes_)))
        members = (np.flatnonzero(codes == code) for code in range(len(self.classes_)))
        return np.hstack([generator.choice(rows, shape) for rows in members])

    def _distances(self, values: FloatArray) -> FloatArray:
        return _class_distances(self.weights_, self._points(values))

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return softmax(-self._distances(values), axis=1)

    def _score_values(self, values: FloatArray) -> FloatArray:
        """Return how much farther the normal class is than another class, or than the margin."""
        distances, normal = self._distances(values), self._normal_code()
        rival = np.delete(distances, normal, axis=1).min(axis=1, initial=MARGIN)
        return distances[:, normal] - rival

    def _flag_values(self, values: FloatArray) -> BoolArray:
        return self._score_values(values) > 0


def _class_distances(weights: list[Any], points: Any) -> Any:
    """Run the network, on tensors in training and on float64 arrays in scoring."""
    for at in 0, 2:
        points = points @ weights[at] + weights[at + 1]
        points = points.clip(min=0) if isinstance(points, np.ndarray) else points.relu()
    offsets = (points @ weights[4] + weights[5]).reshape(len(points), -1, _CLASS_DIMENSIONS)
    return (offsets * offsets).sum(-1)
