"""The BETH study's seven models on the full-size stand-in, against the paper's recipe.

Both sides fit on the 763,144 training events and score the other two splits. The recipe is plain
scikit-learn, SciPy and torch, with 30,000 rows for Spectral, Ward and DBSCAN; ours samples nothing,
except in the row `beth_same_samples`.
Where the paper gives no setting, the recipe takes a cheap one: a nearest-neighbour affinity for
Spectral, since a dense one needs over 14 GB, and a kernel density of only 5,000 energies, which it
reads off a grid.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from measure import RUNS, Result, isolated, main, timed
from scipy.spatial.distance import cdist
from scipy.stats import gaussian_kde
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from torch import nn

from helpers.data.beth import beth_dataset, read_beth
from helpers.data.stand_ins import write_beth_stand_in
from helpers.data.stand_ins.beth import OFFICIAL_ROWS
from helpers.detectors import make_detector
from helpers.detectors.base import in_chunks

SEED = 42
SAMPLE_SHARE = 30_000 / OFFICIAL_ROWS[0]
EPOCHS, BATCH = 20, 1024
KERNELS, GRID = 5_000, 2_000


def load(folder: Path):
    files = {"train": "training", "validation": "validation", "test": "testing"}
    return beth_dataset(
        {split: read_beth(folder / f"labelled_{name}_data.csv") for split, name in files.items()}
    )


def our_models(sample: int | None = None, **vae_settings):
    """Return the seven methods as published. Those that compare all pairs fit `sample` rows."""
    names = ("kmeans", "gmm", "spectral", "ward", "dbscan", "iforest", "vae-dose")
    settings = {"iforest": {"contamination": 0.001}, "vae-dose": vae_settings}
    settings |= {name: {"max_samples": sample} for name in ("spectral", "ward", "dbscan")}
    return {
        name: make_detector(name, guard=False, random_state=SEED, **settings.get(name, {}))
        for name in names
    }


def ours(folder: Path, sample: int | None = None):
    """Return each model's seconds and the rows that it was fitted to, and the VAE's loss."""
    beth = load(folder)

    def fit_and_score(model):
        model.fit(beth.train)
        return model.anomaly_score(beth.validation), model.anomaly_score(beth.test)

    with warnings.catch_warnings(action="ignore"):  # Compile the loops before the clock starts.
        for model in our_models(steps=1).values():
            model.fit(beth.train[:200]).anomaly_score(beth.train)
    models = our_models(sample)
    seconds = {name: timed(fit_and_score, model)[1] for name, model in models.items()}
    rows = {name: getattr(m, "n_rows_fitted_", len(beth.train)) for name, m in models.items()}
    network, generator = models["vae-dose"].autoencoder_, np.random.default_rng(SEED)
    losses = in_chunks(
        lambda chunk: network.losses(chunk, generator.standard_normal((len(chunk), 2))),
        StandardScaler().fit_transform(beth.train),
    )
    return seconds, rows, losses.sum(axis=1).mean()


class PlainVAE(nn.Module):
    """The same network and loss as ours, trained in epochs over every event."""

    def __init__(self, width: int):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 4))
        self.decoder = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, width))

    def forward(self, batch, noisy=True):
        mean, log_variance = self.encoder(batch).chunk(2, dim=1)
        code = mean + (log_variance / 2).exp() * torch.randn_like(mean) if noisy else mean
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        return ((self.decoder(code) - batch) ** 2).sum(dim=1) + divergence

    def fit(self, train):
        rows = torch.tensor(train, dtype=torch.float32)
        optimiser = torch.optim.Adam(self.parameters(), lr=0.003)
        for _ in range(EPOCHS):
            for batch in rows[torch.randperm(len(rows))].split(BATCH):
                optimiser.zero_grad()
                self(batch).mean().backward()
                optimiser.step()
        return self

    @torch.no_grad()
    def energies(self, rows, noisy=False):
        return self(torch.tensor(rows, dtype=torch.float32), noisy).double().numpy()


def recipe(folder: Path):
    """Return each model's seconds, and the VAE's loss."""
    beth = load(folder)
    scaler = StandardScaler().fit(beth.train)
    train = scaler.transform(beth.train)
    unseen = np.vstack([scaler.transform(beth.validation), scaler.transform(beth.test)])
    size = round(SAMPLE_SHARE * len(train))
    sample = train[np.random.RandomState(SEED).choice(len(train), size, replace=False)]
    PlainVAE(train.shape[1]).fit(train[:2])  # The optimiser's imports are not timed.
    torch.manual_seed(SEED)
    vae = PlainVAE(train.shape[1])

    def centroids(clustering):
        labels = clustering.fit_predict(sample)
        return cdist(unseen, [sample[labels == k].mean(axis=0) for k in set(labels)]).min(axis=1)

    def dbscan():
        cores = DBSCAN().fit(sample).components_
        return NearestNeighbors(n_neighbors=1).fit(cores).kneighbors(unseen)[0]

    def dose():
        density = gaussian_kde(vae.fit(train).energies(sample[:KERNELS]))
        energies = vae.energies(unseen)
        grid = np.quantile(energies, np.linspace(0, 1, GRID))
        return -np.interp(energies, grid, density.logpdf(grid))

    forest = IsolationForest(contamination=0.001, random_state=SEED)
    models = {
        "kmeans": lambda: KMeans(2, n_init=10, random_state=SEED).fit(train).transform(unseen),
        "gmm": lambda: GaussianMixture(2, random_state=SEED).fit(train).score_samples(unseen),
        "spectral": lambda: centroids(
            SpectralClustering(2, affinity="nearest_neighbors", random_state=SEED)
        ),
        "ward": lambda: centroids(AgglomerativeClustering(2)),
        "dbscan": dbscan,
        "iforest": lambda: forest.fit(train).score_samples(unseen),
        "vae-dose": dose,
    }
    seconds = {}
    with warnings.catch_warnings(action="ignore"):  # Repeated rows disconnect Spectral's graph.
        for name, model in models.items():
            seconds[name] = timed(model)[1]
            print(f"The recipe's {name}: {seconds[name]:.1f} s", file=sys.stderr)
    return seconds, vae.energies(train, noisy=True).mean()


def median_run(folder: Path, sample: int | None = None):
    """Return what `ours` gives, and its peak, in the run with the median time."""
    runs = [isolated(ours, folder, sample) for _ in range(RUNS)]
    return sorted(runs, key=lambda run: sum(run[0][0].values()))[RUNS // 2]


def run(rows: tuple[int, ...] = OFFICIAL_ROWS, distinct: int = 20_000) -> list[Result]:
    with tempfile.TemporaryDirectory() as data:
        folder = write_beth_stand_in(data, rows, distinct)
        (seconds, fitted, loss), peak = median_run(folder)
        (sampled, *_), sampled_peak = median_run(folder, round(SAMPLE_SHARE * rows[0]))
        (peer_seconds, peer_loss), peer_peak = isolated(recipe, folder)
    peer = sum(peer_seconds.values())
    notes = {name: f"fitted to {count:,} events" for name, count in fitted.items()}
    notes["vae-dose"] = f"training loss {loss:.3f}; the recipe's {peer_loss:.3f}"
    same = "ours too gives Spectral, Ward and DBSCAN only the paper's sample"
    summary = (
        f"VAE loss {loss / peer_loss - 1:+.1%} against the recipe's; "
        f"seven models on {rows[0]:,} simulated events ({distinct:,} distinct); "
        f"the recipe peaks at {peer_peak:,.0f} MB"
    )
    return [
        Result("beth", sum(seconds.values()), peer, peak, summary),
        Result("beth_same_samples", sum(sampled.values()), peer, sampled_peak, same),
        *(
            Result(f"beth_{name}", seconds[name], peer_seconds[name], peak, notes[name])
            for name in seconds
        ),
    ]


if __name__ == "__main__":
    main(run)
