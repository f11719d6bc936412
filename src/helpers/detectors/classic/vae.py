"""A variational autoencoder that trains in torch, and is then four plain matrices."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.rowwise import product

_LOG_VARIANCE_LIMIT = 20.0  # A row far outside the training range must not overflow.


@dataclass(frozen=True)
class Autoencoder:
    """An encoder and a decoder with one hidden ReLU layer each.

    The loss of a row is its squared error, summed over coordinates, plus the Kullback-Leibler
    divergence of its posterior from the standard normal.
    """

    weights: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]
    log_variance_limit: float = _LOG_VARIANCE_LIMIT

    @classmethod
    def train(
        cls,
        points: FloatArray,
        counts: IntArray,
        *,
        hidden_size: int,
        latent_size: int,
        steps: int,
        batch_size: int,
        learning_rate: float,
        seed: int,
    ) -> Self:
        """Minimise the mean loss of the repeated points with Adam and a falling learning rate.

        Far-out points dominate the gradient's noise. They are drawn more often and weighted
        less, which leaves the expected loss as it is and takes far fewer steps.
        """
        import torch

        generator = np.random.default_rng(seed)
        width = points.shape[1]
        shapes = [
            (width, hidden_size),
            (hidden_size, 2 * latent_size),
            (latent_size, hidden_size),
            (hidden_size, width),
        ]

        def tensor(array: Any) -> torch.Tensor:
            return torch.from_numpy(array.astype(np.float32))

        # Each layer's matrix has its biases as a last row, and all lie in one flat vector.
        sizes = [(inputs + 1) * outputs for inputs, outputs in shapes]
        bounds = np.repeat([inputs**-0.5 for inputs, _ in shapes], sizes)
        parameters = tensor(generator.uniform(-bounds, bounds)).requires_grad_()

        def layers() -> list[tuple[torch.Tensor, ...]]:
            pieces = zip(torch.split(parameters, sizes), shapes, strict=True)
            return [torch.split(flat.view(n + 1, -1), [n, 1]) for flat, (n, _) in pieces]

        def losses(batch: torch.Tensor) -> torch.Tensor:
            (w1, b1), (w2, b2), (w3, b3), (w4, b4) = layers()
            mean, log_variance = b2.addmm(b1.addmm(batch, w1).relu(), w2).chunk(2, dim=1)
            log_variance = log_variance.clamp(-_LOG_VARIANCE_LIMIT, _LOG_VARIANCE_LIMIT)
            variance = log_variance.exp()
            code = mean + variance.sqrt() * tensor(generator.standard_normal(mean.shape))
            error = b4.addmm(b3.addmm(code, w3).relu(), w4) - batch
            divergence = (mean * mean + variance - log_variance - 1).sum(dim=1) / 2
            return (error * error).sum(dim=1) + divergence

        emphasis = np.sqrt(1 + np.einsum("ij,ij->i", points, points))
        chances = np.cumsum(counts * emphasis)
        corrections = chances[-1] / counts.sum() / emphasis / batch_size
        # Adam is written out: torch.optim loads a compiler, which takes as long as the training.
        first, second = torch.zeros_like(parameters), torch.zeros_like(parameters)
        for step in range(1, steps + 1):
            strata = (np.arange(batch_size) + generator.random(batch_size)) / batch_size
            drawn = np.searchsorted(chances, strata * chances[-1])
            loss = losses(tensor(points[drawn])) @ tensor(corrections[drawn])
            (gradient,) = torch.autograd.grad(loss, parameters)
            first.lerp_(gradient, 1 - 0.9)
            second.lerp_(gradient * gradient, 1 - 0.99)
            spread = (second / (1 - 0.99**step)).sqrt_().add_(1e-8)
            rate = learning_rate * (steps - step + 1) / steps
            parameters.detach().addcdiv_(first, spread, value=-rate / (1 - 0.9**step))
        if not parameters.isfinite().all():
            raise ValueError("The autoencoder's training diverged; lower learning_rate.")
        arrays = [[part.detach().double().numpy() for part in layer] for layer in layers()]
        return cls(tuple(w for w, _ in arrays), tuple(b[0] for _, b in arrays))

    def losses(self, points: FloatArray, noise: FloatArray | float = 0.0) -> FloatArray:
        """Return two columns: each point's squared error, and its divergence.

        The decoder gets the posterior mean, plus `noise` posterior standard deviations.
        """
        mean, log_variance = np.hsplit(self._network(points, 0), 2)
        log_variance = log_variance.clip(-self.log_variance_limit, self.log_variance_limit)
        rebuilt = self._network(mean + np.exp(log_variance / 2) * noise, 2)
        divergence = (mean**2 + np.exp(log_variance) - log_variance - 1).sum(axis=1) / 2
        return np.column_stack([((rebuilt - points) ** 2).sum(axis=1), divergence])

    def _network(self, values: FloatArray, first: int) -> FloatArray:
        hidden = np.maximum(product(values, self.weights[first]) + self.biases[first], 0)
        return product(hidden, self.weights[first + 1]) + self.biases[first + 1]
