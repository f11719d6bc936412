"""The IFRSCAD paper's "Deep-RBF network", rebuilt."""

from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.utils import check_random_state

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier, in_chunks
from helpers.detectors.core.parameters import Interval
from helpers.studies.ifrscad.rivals.log_encoding import LogEncoding

_BATCH_ROWS = 256
_EPOCHS = 20
_MIN_STEPS = 300
_CLASS_DIMENSIONS = 8


class DeepRBF(AnomalyClassifier):
    """A network with one radial-basis output per class, which rejects rows far from every class.

    Two ReLU layers give features f(x), and class k's output is the distance ``‖Aₖ f(x) + bₖ‖²``.
    The loss pulls a row toward its own class and pushes it a `margin` from the others. A row
    whose features lie beyond the margin of every class is an anomaly. Batches draw from the
    classes equally.

    Parameters
    ----------
    hidden_size : int, default=64
        Units in each hidden layer.
    margin : float, default=4.0
        The distance at which a class stops pushing other rows away, and rejects a row.
    max_steps : int, default=2000
        The most batches of 256 rows. Below that, training makes 20 passes over the rows, in at
        least 300 batches.
    learning_rate : float, default=0.01
        Adam's first step size, which falls linearly to zero.
    normal_label : object, default=0
        The class that means normal.
    random_state : int, RandomState or None, default=0
        Seeds the weights and the batches.

    Attributes
    ----------
    layers_ : tuple
        Each layer's weights and biases.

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

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "hidden_size": [Interval(Integral, 1, None, closed="left")],
        "margin": [Interval(Real, 0, None, closed="neither")],
        "max_steps": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden_size: int = 64,
        margin: float = 4.0,
        max_steps: int = 2000,
        learning_rate: float = 0.01,
        normal_label: Any = 0,
        random_state: Any = 0,
    ) -> None:
        self.hidden_size = hidden_size
        self.margin = margin
        self.max_steps = max_steps
        self.learning_rate = learning_rate
        self.normal_label = normal_label
        self.random_state = random_state

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        import torch

        self.encoding_ = LogEncoding.fit(self.schema_, values, "standard")
        points = in_chunks(lambda rows: self.encoding_.transform(rows).astype(np.float32), values)
        generator = check_random_state(self.random_state)
        layers = [
            [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in layer]
            for layer in self._first_layers(points.shape[1], generator)
        ]
        optimiser = torch.optim.Adam([tensor for layer in layers for tensor in layer], fused=True)
        batches = self._batches(codes, generator)
        own = torch.eye(len(self.classes_), dtype=torch.bool)
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - step / len(batches))
            distances = _class_distances(layers, torch.from_numpy(points[batch]))
            loss = torch.where(own[codes[batch]], distances, (self.margin - distances).relu())
            optimiser.zero_grad()
            torch.autograd.backward(loss.mean())
            optimiser.step()
        self.layers_ = tuple(
            tuple(tensor.detach().double().numpy() for tensor in layer) for layer in layers
        )

    def _first_layers(self, inputs: int, generator: Any) -> list[tuple[FloatArray, FloatArray]]:
        outputs = _CLASS_DIMENSIONS * len(self.classes_)
        return [
            (generator.normal(0, fan_in**-0.5, (fan_in, fan_out)), np.zeros(fan_out))
            for fan_in, fan_out in pairwise([inputs, self.hidden_size, self.hidden_size, outputs])
        ]

    def _batches(self, codes: IntArray, generator: Any) -> IntArray:
        steps = min(self.max_steps, max(_MIN_STEPS, _EPOCHS * len(codes) // _BATCH_ROWS))
        shape = (steps, max(1, _BATCH_ROWS // len(self.classes_)))
        members = (np.flatnonzero(codes == code) for code in range(len(self.classes_)))
        return np.hstack([generator.choice(rows, shape) for rows in members])

    def _distances(self, values: FloatArray) -> FloatArray:
        return _class_distances(self.layers_, self.encoding_.transform(values))

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return softmax(-self._distances(values), axis=1)

    def _score_values(self, values: FloatArray) -> FloatArray:
        """Return how much farther the normal class is than another class, or than the margin."""
        distances, normal = self._distances(values), self._normal_code()
        rival = np.delete(distances, normal, axis=1).min(axis=1, initial=self.margin)
        return distances[:, normal] - rival

    def _flag_values(self, values: FloatArray) -> BoolArray:
        return self._score_values(values) > 0


def _class_distances(layers: Any, points: Any) -> Any:
    """Run the network, on tensors in training and on float64 arrays in scoring."""
    for weights, biases in layers[:-1]:
        points = points @ weights + biases
        points = points.clip(min=0) if isinstance(points, np.ndarray) else points.relu()
    weights, biases = layers[-1]
    offsets = (points @ weights + biases).reshape(len(points), -1, _CLASS_DIMENSIONS)
    return (offsets * offsets).sum(-1)
