"""Score a row by how rare its autoencoder energy was in training."""

from typing import Literal

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import GuardedDetector, in_chunks
from helpers.detectors.classic.kde import KernelDensity
from helpers.detectors.core.parameters import Count, Positive, estimator


@estimator
class VAEDoSEDetector(GuardedDetector):
    """A variational autoencoder with density-of-states (DoSE) scoring.

    A row's energy is its squared reconstruction error, from the posterior mean, plus the
    posterior's divergence from the prior. Its score is the negative log density of that energy
    among the training rows' energies. Only fitting needs torch.

    Parameters
    ----------
    hidden_size : int, default=64
        The width of the encoder's and the decoder's hidden layer.
    latent_size : int, default=2
        The number of latent coordinates.
    n_init : int, default=12
        The networks that start. They train side by side, and the worse ones drop out in rounds.
    steps : int or None, default=None
        The number of Adam steps. ``None`` is one for every two rows, from 200 to 4,000.
    batch_size : int, default=256
        The rows in each step.
    learning_rate : float, default=0.02
        Adam's rate. It falls to zero at the end of each round, and so can be high.
    bandwidth : float or None, default=None
        The Gaussian kernel's standard deviation; ``None`` is Scott's rule.
    scoring : {"dose", "reconstruction"}, default="dose"
        ``"reconstruction"`` is the BETH study's baseline: the squared error alone.
    contamination : float or None, default=0.01
        The share of rows like the training rows to flag. ``None`` flags only those that outscore
        the training rows.
    guard : bool, default=True
        Whether to flag glaring rows that the method alone would pass. ``False`` gives the method
        as published.
    random_state : int, RandomState or None, default=42
        Seeds the weights, the batches and the noise.

    Attributes
    ----------
    autoencoder_ : Autoencoder
        The trained weights.
    density_ : KernelDensity
        The density of the training energies.

    References
    ----------
    Kingma and Welling (2013). Auto-encoding variational Bayes.

    Morningstar, Ham, Gallagher, Lakshminarayanan, Alemi and Dillon (2021). Density of states
    estimation for out-of-distribution detection.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(200, 2))
    >>> model = VAEDoSEDetector(steps=100).fit(rows)
    >>> model.is_anomaly([[0.5, 0.5], [9.0, 9.0]]).tolist()
    [False, True]
    """

    _saved = ("autoencoder_", "density_", "scoring")

    hidden_size: Count = 64
    latent_size: Count = 2
    n_init: Count = 12
    steps: Count | None = None
    batch_size: Count = 256
    learning_rate: Positive = 0.02
    bandwidth: Positive | None = None
    scoring: Literal["dose", "reconstruction"] = "dose"

    def _fit_points(self, points: FloatArray, counts: IntArray) -> None:
        from helpers.detectors.classic.vae_training import train_autoencoder  # Loads torch.

        self.autoencoder_ = train_autoencoder(points, counts, self)
        energies = in_chunks(self.autoencoder_.losses, points).sum(axis=1)
        self.density_ = KernelDensity.fit(energies, counts, self.bandwidth)

    def _score_points(self, points: FloatArray) -> FloatArray:
        losses = self.autoencoder_.losses(points)
        if self.scoring == "reconstruction":
            return losses[:, 0]
        return -self.density_.log_density(losses.sum(axis=1))
