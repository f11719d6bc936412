"""t-SNE maps of a BETH split, with one point for each distinct feature vector."""

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from helpers.detectors.core.distinct import distinct_rows


def embed_events(
    train: pd.DataFrame,
    features: pd.DataFrame,
    labels: pd.DataFrame,
    max_points: int,
    perplexity: float,
    seed: int,
) -> pd.DataFrame:
    """Return ``x``, ``y`` and the number of ``events`` for each vector and combination of labels.

    Past `max_points` vectors, each combination of labels in turn gives its most frequent one,
    so that a rare class stays on the map.
    """
    distinct = distinct_rows(features.to_numpy(dtype=float))
    names = list(labels.columns)
    groups = labels.assign(vector=distinct.inverse).value_counts(dropna=False)
    groups = groups.rename("events").reset_index()
    turns = groups.groupby(names, dropna=False).cumcount().sort_values(kind="stable")
    shown = groups["vector"][turns.index].unique()[:max_points]
    points = StandardScaler().fit(train.to_numpy()).transform(distinct.rows[shown])
    if min(points.shape) < 2:  # Nothing to project.
        places = np.column_stack([points[:, 0], np.zeros(len(points))])
    else:
        perplexity = min(perplexity, len(points) - 1)
        model = TSNE(perplexity=perplexity, learning_rate="auto", init="pca", random_state=seed)
        places = model.fit_transform(points)
    coordinates = pd.DataFrame(places, index=shown, columns=["x", "y"])
    return groups.join(coordinates, on="vector", how="inner")[["x", "y", *names, "events"]]
