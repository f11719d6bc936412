"""What the classifiers share that we rebuild from a paper's name for them."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.encoding import Encoding, Scaling
from helpers.detectors.core.parameters import Seed, estimator

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
_ADAM |= {"amsgrad": False, "maximize": False}


@estimator
class Rival(AnomalyClassifier):
    """A classifier of raw mixed columns, for which class 0 is normal.

    `_points` gives a row's coordinates, once `_fit_encoding` has learnt their `_scaling`. Byte
    counts span many orders of magnitude, so a rival may take a `_logarithm` of the numbers first.
    """

    _scaling: ClassVar[Scaling] = "minmax"
    _logarithm: ClassVar[Any] = None
    normal_label = 0

    random_state: Seed = 0

    def _fit_encoding(self, values: FloatArray) -> None:
        self.encoding_ = Encoding.fit(self.schema_, self._numbers(values), self._scaling)

    def _points(self, values: FloatArray) -> FloatArray:
        return self.encoding_.transform(self._numbers(values))

    def _numbers(self, values: FloatArray) -> FloatArray:
        logarithm, numeric = type(self)._logarithm, [c is None for c in self.schema_.categories]
        return np.where(numeric, logarithm(values), values) if logarithm else values


def signed_log(numbers: FloatArray) -> FloatArray:
    """Return ln(1 + |x|), with the sign of x."""
    return np.copysign(np.log1p(np.abs(numbers)), numbers)


def train(
    weights: Iterable[Any], loss: Callable[[IntArray], Any], batches: IntArray, rate: float
) -> None:
    """Take one step of Adam on the `loss` of each batch, at a `rate` that falls evenly to zero."""
    import torch
    from torch.optim.adam import adam  # The optimiser's class would load a compiler.

    tensors = list(weights)
    first, second = ([torch.zeros_like(each) for each in tensors] for _ in range(2))
    taken = [torch.zeros(()) for _ in tensors]
    for step, batch in enumerate(batches):
        gradients = list(torch.autograd.grad(loss(batch), tensors))
        now = rate * (1 - step / len(batches))
        with torch.no_grad():
            adam(tensors, gradients, first, second, [], taken, fused=True, lr=now, **_ADAM)
