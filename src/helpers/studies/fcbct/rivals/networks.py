"""Small networks of the three kinds for which F-CBCT's Table 1 quotes a range of results."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import Count, estimator
from helpers.evaluation.rival import Rival, train

_LEARNING_RATE = 0.02
_BATCH_ROWS = 128
_SCORED_ROWS = 1024
_LSTM_STEPS = 4


@estimator
class Network(Rival):
    """Trains for two classes, on logarithms scaled to [0, 1], in `steps` batches of 128 rows."""

    _logarithm = np.arcsinh

    steps: Count = 800

    @abstractmethod
    def _layers(self, nn: Any, width: int) -> Any:
        """Return the untrained layers for rows of `width` coordinates."""

    def _forward(self, points: Any) -> Any:
        """Return one number per row: the log-odds of the second class."""
        return self.layers_(points)[:, 0]

    def _loss(self, nn: Any, outputs: Any, codes: Any) -> Any:
        return nn.functional.binary_cross_entropy_with_logits(outputs, codes)

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        import torch

        rng = np.random.default_rng(self.random_state)
        self._fit_encoding(values)
        points, targets = self._tensor(values), torch.tensor(codes, dtype=torch.float32)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.random_state)
            self.layers_ = self._layers(torch.nn, points.shape[1])

        def loss(batch: IntArray) -> Any:
            return self._loss(torch.nn, self._forward(points[batch]), targets[batch])

        batches = rng.integers(len(points), size=(self.steps, _BATCH_ROWS))
        train(self.layers_.parameters(), loss, batches, _LEARNING_RATE)

    def _tensor(self, values: FloatArray) -> Any:
        import torch

        return torch.from_numpy(
            self._in_chunks(lambda rows: self._points(rows).astype(np.float32), values)
        )

    def _outputs(self, values: FloatArray) -> FloatArray:
        parts = self._tensor(values).split(_SCORED_ROWS)
        return np.concatenate([self._forward(part).detach().double().numpy() for part in parts])

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return expit(np.outer(self._outputs(values), [-1, 1]))


class CNN(Network):
    """Sixteen filters slide along the row, and a dense layer of 32 units reads their output."""

    def _layers(self, nn: Any, width: int) -> Any:
        return nn.Sequential(
            nn.Unflatten(1, (1, width)),
            nn.Conv1d(1, 16, kernel_size=5, stride=3, padding=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(16 * -(-width // 3), 32),
            nn.LeakyReLU(),
            nn.Linear(32, 1),
        )


class LSTM(Network):
    """Thirty-two cells read the row in four pieces. NSL-KDD's rows have no order in time."""

    def _layers(self, nn: Any, width: int) -> Any:
        piece = -(-width // _LSTM_STEPS)
        pieces = nn.Sequential(
            nn.ZeroPad1d((0, piece * _LSTM_STEPS - width)), nn.Unflatten(1, (_LSTM_STEPS, piece))
        )
        return nn.ModuleList([pieces, nn.LSTM(piece, 32, batch_first=True), nn.Linear(32, 1)])

    def _forward(self, points: Any) -> Any:
        pieces, cells, last = self.layers_
        return last(cells(pieces(points))[0][:, -1])[:, 0]


class Autoencoder(Network):
    """Rebuilds normal rows from 16 numbers. The labels place one threshold on its error."""

    def _layers(self, nn: Any, width: int) -> Any:
        encoder = [nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 16)]
        return nn.Sequential(*encoder, nn.Linear(16, 64), nn.ReLU(), nn.Linear(64, width))

    def _forward(self, points: Any) -> Any:
        return ((self.layers_(points) - points) ** 2).sum(dim=1)

    def _loss(self, nn: Any, outputs: Any, codes: Any) -> Any:
        return outputs.mean()

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        normal = codes == self._normal_code()
        super()._fit_values(values[normal], codes[normal])
        errors = self._outputs(values)[:, None]
        self.threshold_ = DecisionTreeClassifier(max_depth=1).fit(errors, codes)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.threshold_.predict_proba(self._outputs(values)[:, None])
