"""Train a variational autoencoder in torch.

A narrow latent space has many local optima, and the start decides more than further steps do. So
several networks train side by side, on the same batches, and the worse ones drop out in rounds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits
from torch import Tensor

# The optimiser's class would load a compiler, which takes half as long as the training.
from torch.optim.adam import adam

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.classic.vae import LOG_VARIANCE_LIMIT, Autoencoder
from helpers.detectors.classic.vae_dose import VAEDoSEDetector

_STEPS = 200, 4_000
_ROUNDS = ((1.0, 0.15), (0.25, 0.3), (0.0, 0.55))  # The share of the starts, and of the steps.
_WARMING, _COOLING = 0.05, 0.4  # The shares of a round in which the rate rises and falls.
_JUDGED = 0.15  # The last share of a round, whose losses rank the networks.
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"amsgrad": False, "maximize": False, "fused": True}

_through_relu = torch.ops.aten.threshold_backward.default

_Batch = tuple[Tensor, Tensor, Tensor]


def train_autoencoder(points: FloatArray, counts: IntArray, model: VAEDoSEDetector) -> Autoencoder:
    """Minimise the mean loss of the repeated points with Adam, by the settings of `model`."""
    seed = check_random_state(model.random_state).randint(np.iinfo(np.int32).max)
    generator, width = np.random.default_rng(seed), points.shape[1]
    hidden, latent = model.hidden_size, model.latent_size
    layers = [(width, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, width)]
    # Each layer's weights, then its biases, started as in `torch.nn.Linear`. Axis 0 is the network.
    w1, b1, w2, b2, w3, b3, w4, b4 = (
        _tensor(generator.uniform(-1, 1, (model.n_init, rows, outputs)) / np.sqrt(inputs)).mT
        for inputs, outputs in layers
        for rows in (inputs, 1)
    )
    # A hidden layer's biases are its weights for an input of one, which saves two passes over it.
    parameters = [torch.cat([w1, b1], dim=2), w2, b2, torch.cat([w3, b3], dim=2), w4, b4]
    batches = _batches(points, counts, model.batch_size, latent, generator)
    steps = model.steps or int(np.clip(counts.sum() // 2, *_STEPS))
    torch.get_num_threads()  # torch sizes its pool at first use, which would undo the limit.
    with threadpool_limits(1, "openmp"):  # That pool is loaded too late for `one_thread`.
        for share_kept, share_of_steps in _ROUNDS:
            parameters = [part[: max(1, round(share_kept * model.n_init))] for part in parameters]
            length = max(1, round(share_of_steps * steps))
            parameters = _train_and_rank(parameters, batches, length, model.learning_rate)
    arrays = [part[0].T.double().contiguous().numpy() for part in parameters]
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("The autoencoder's training diverged; lower learning_rate.")
    stacked = arrays[0], np.vstack(arrays[1:3]), arrays[3], np.vstack(arrays[4:])
    return Autoencoder(tuple(each[:-1] for each in stacked), tuple(each[-1] for each in stacked))


def _tensor(array: FloatArray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32, order="C"))


def _batches(
    points: FloatArray, counts: IntArray, size: int, latent: int, generator: np.random.Generator
) -> Iterator[_Batch]:
    """Yield rows as columns above a one, their weights in the mean loss, and their latent noise.

    Far-out points dominate the gradient's noise. They are drawn more often and weighted less,
    which leaves the expected loss as it is and takes far fewer steps.
    """
    emphasis = np.sqrt(1 + np.einsum("ij,ij->i", points, points))
    chances = np.cumsum(counts * emphasis)
    weights = chances[-1] / counts.sum() / emphasis / size
    points = np.column_stack([points, np.ones(len(points))])
    while True:
        strata = (np.arange(size) + generator.random(size)) / size
        drawn = np.searchsorted(chances, strata * chances[-1])
        noise = generator.standard_normal((size, latent))
        yield _tensor(points.take(drawn, axis=0).T), _tensor(weights[drawn]), _tensor(noise.T)


def losses_and_gradients(parameters: list[Tensor], batch: _Batch) -> tuple[Tensor, list[Tensor]]:
    """Return each network's mean loss, and its gradient. Autograd would take twice as long."""
    (w1, w2, b2, w3, w4, b4), (rows, weights, noise) = parameters, batch
    rows = rows.expand(len(w1), -1, -1)
    encoding = w1.bmm(rows).relu_()
    mean, unbounded = b2.baddbmm(w2, encoding).chunk(2, dim=1)
    log_variance = unbounded.clamp(-LOG_VARIANCE_LIMIT, LOG_VARIANCE_LIMIT)
    variance = log_variance.exp()
    offset, excess = variance.sqrt() * noise, variance - 1
    code = torch.cat([mean + offset, rows[:, -1:]], dim=1)
    decoding = w3.bmm(code).relu_()
    error = (b4 - rows[:, :-1]).baddbmm_(w4, decoding)
    divergence = (excess - log_variance).addcmul_(mean, mean).sum(dim=1)
    losses = (error * error).sum(dim=1).add_(divergence, alpha=0.5) @ weights

    # Each `by_` is the loss's derivative by that quantity, before any ReLU.
    by_error = error * (2 * weights)
    by_decoding = _through_relu(w4.mT.bmm(by_error), decoding, 0)
    by_code = w3.mT.bmm(by_decoding)[:, :-1]
    by_log_variance = (excess * weights).addcmul_(by_code, offset).div_(2)
    by_log_variance *= log_variance == unbounded
    by_posterior = torch.cat([by_code.addcmul(mean, weights), by_log_variance], dim=1)
    by_encoding = _through_relu(w2.mT.bmm(by_posterior), encoding, 0)
    return losses, [
        by_encoding.bmm(rows.mT),
        by_posterior.bmm(encoding.mT),
        by_posterior.sum(dim=2, keepdim=True),
        by_decoding.bmm(code.mT),
        by_error.bmm(decoding.mT),
        by_error.sum(dim=2, keepdim=True),
    ]


@torch.inference_mode()
def _train_and_rank(
    start: list[Tensor], batches: Iterator[_Batch], steps: int, learning_rate: float
) -> list[Tensor]:
    """Run one round, and return the networks in order of their last losses."""
    parameters = [part.contiguous() for part in start]
    first, second = ([torch.zeros_like(part) for part in parameters] for _ in range(2))
    taken, judged = [torch.zeros(()) for _ in start], torch.zeros(len(start[0]))
    for step in range(steps):
        losses, gradients = losses_and_gradients(parameters, next(batches))
        left = 1 - step / steps
        rate = learning_rate * min((step + 1) / steps / _WARMING, 1, left / _COOLING)
        adam(parameters, gradients, first, second, [], taken, lr=rate, **_ADAM)
        if left <= _JUDGED:
            judged += losses
    return [part[judged.argsort(stable=True)] for part in parameters]
