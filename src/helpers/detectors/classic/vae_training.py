"""Train a variational autoencoder in torch.

A narrow latent space has many local optima, and the start decides more than further steps do. So
several networks train side by side, on the same batches, and the worse ones drop out in rounds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sklearn.utils import check_random_state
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

_Batch = tuple[Tensor, Tensor, Tensor]


def train_autoencoder(points: FloatArray, counts: IntArray, model: VAEDoSEDetector) -> Autoencoder:
    """Minimise the mean loss of the repeated points with Adam, by the settings of `model`."""
    seed = check_random_state(model.random_state).randint(np.iinfo(np.int32).max)
    generator, width = np.random.default_rng(seed), points.shape[1]
    hidden, latent = model.hidden_size, model.latent_size
    layers = [(width, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, width)]
    # Each layer's weights, then its biases, started as in `torch.nn.Linear`. Axis 0 is the network.
    parameters = [
        _tensor(generator.uniform(-1, 1, (model.n_init, rows, outputs)) / np.sqrt(inputs))
        for inputs, outputs in layers
        for rows in (inputs, 1)
    ]
    batches = _batches(points, counts, model.batch_size, latent, generator)
    steps = model.steps or int(np.clip(counts.sum() // 2, *_STEPS))
    for share_kept, share_of_steps in _ROUNDS:
        parameters = [part[: max(1, round(share_kept * model.n_init))] for part in parameters]
        length = max(1, round(share_of_steps * steps))
        parameters = _train_and_rank(parameters, batches, length, model.learning_rate)
    arrays = [part[0].double().numpy() for part in parameters]
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("The autoencoder's training diverged; lower learning_rate.")
    return Autoencoder(tuple(arrays[::2]), tuple(biases[0] for biases in arrays[1::2]))


def _tensor(array: FloatArray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


def _batches(
    points: FloatArray, counts: IntArray, size: int, latent: int, generator: np.random.Generator
) -> Iterator[_Batch]:
    """Yield rows, their weights in the mean loss, and their latent noise, for ever.

    Far-out points dominate the gradient's noise. They are drawn more often and weighted less,
    which leaves the expected loss as it is and takes far fewer steps.
    """
    emphasis = np.sqrt(1 + np.einsum("ij,ij->i", points, points))
    chances = np.cumsum(counts * emphasis)
    weights = chances[-1] / counts.sum() / emphasis / size
    while True:
        strata = (np.arange(size) + generator.random(size)) / size
        drawn = np.searchsorted(chances, strata * chances[-1])
        noise = generator.standard_normal((size, latent))
        yield _tensor(points[drawn]), _tensor(weights[drawn]), _tensor(noise)


def _losses(parameters: list[Tensor], batch: _Batch) -> Tensor:
    """Return each network's mean loss."""
    (w1, b1, w2, b2, w3, b3, w4, b4), (rows, weights, noise) = parameters, batch
    hidden = b1.baddbmm(rows.expand(len(w1), -1, -1), w1).relu_()
    mean, log_variance = b2.baddbmm(hidden, w2).chunk(2, dim=2)
    log_variance = log_variance.clamp(-LOG_VARIANCE_LIMIT, LOG_VARIANCE_LIMIT)
    variance = log_variance.exp()
    code = mean.addcmul(variance.sqrt(), noise)
    error = b4.baddbmm(b3.baddbmm(code, w3).relu_(), w4) - rows
    divergence = (variance - log_variance - 1).addcmul(mean, mean).sum(dim=2)
    return (error * error).sum(dim=2).add(divergence, alpha=0.5) @ weights


def _train_and_rank(
    start: list[Tensor], batches: Iterator[_Batch], steps: int, learning_rate: float
) -> list[Tensor]:
    """Run one round, and return the networks in order of their last losses."""
    parameters = [part.clone().requires_grad_() for part in start]
    first, second = ([torch.zeros_like(part) for part in start] for _ in range(2))
    taken, judged = [torch.zeros(()) for _ in start], torch.zeros(len(start[0]))
    for step in range(steps):
        losses = _losses(parameters, next(batches))
        gradients = list(torch.autograd.grad(losses.sum(), parameters))
        left = 1 - step / steps
        rate = learning_rate * min((step + 1) / steps / _WARMING, 1, left / _COOLING)
        with torch.no_grad():
            adam(parameters, gradients, first, second, [], taken, lr=rate, **_ADAM)
            if left <= _JUDGED:
                judged += losses
    return [part.detach()[judged.argsort(stable=True)] for part in parameters]
