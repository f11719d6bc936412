"""Pictures of F-CBCT at work on two columns. Each returns the figure and what it plots."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.report.theme import ANOMALY_COLOUR, GREY, NORMAL_COLOUR, PALETTE, WIDTH
from helpers.search.population import SearchResult
from helpers.studies.fcbct.figures import Plot


def field_maps(
    fields: Mapping[str, Callable[[FloatArray], FloatArray]],
    points: FloatArray,
    labels: IntArray,
    colour_label: str,
    margin: float = 0.1,
) -> Plot:
    """Shade the plane by each function, from zero to one, under the training rows."""
    side = np.linspace(-margin, 1 + margin, 81)
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    frame = pd.DataFrame(grid, columns=["x", "y"]).assign(**{n: f(grid) for n, f in fields.items()})
    size = (WIDTH, 1.2 + 5.2 / max(len(fields), 2))
    figure, axes = plt.subplots(1, len(fields), figsize=size, sharey=True, squeeze=False)
    for axis, name in zip(axes[0], fields, strict=True):
        values = frame[name].to_numpy().reshape(len(side), -1)
        mesh = axis.pcolormesh(side, side, values, vmin=0, vmax=1, cmap="Greys", alpha=0.45)
        mesh.set_rasterized(True)
        _draw_rows(axis, points, labels, size=24 / len(fields) / (1 + margin))
        axis.set(title=name, xlabel="x")
        axis.grid(visible=False)
    axes[0, 0].set_ylabel("y")
    figure.colorbar(mesh, ax=axes, label=colour_label, pad=0.02)
    handles = axis.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, markerscale=2.5)
    return figure, frame


def nests_over_time(results: Mapping[int, SearchResult], points: FloatArray) -> Plot:
    """Draw every nest's centroids after some numbers of rounds, and the best nest's in black."""
    figure, axes = plt.subplots(1, len(results), figsize=(WIDTH, 2.6), sharey=True)
    frames = []
    for axis, (rounds, result) in zip(axes, results.items(), strict=True):
        centroids = result.population.reshape(-1, 2)
        axis.scatter(*points.T, 3, color=GREY, label="Rows")
        axis.scatter(*centroids.T, 7, color=PALETTE[1], label="Centroids of all nests")
        axis.scatter(*result.best.T, 45, color="black", marker="+", label="The best nest")
        axis.set(title=f"Round {rounds}", xlabel="x")
        nests = np.arange(len(centroids)) // len(result.best)
        frame = pd.DataFrame(centroids, columns=["x", "y"])
        frames.append(frame.assign(round=rounds, nest=nests, fitness=result.values[nests]))
    axes[0].set_ylabel("y")
    figure.legend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure, pd.concat(frames, ignore_index=True)


def _draw_rows(axis: Any, points: FloatArray, labels: IntArray, size: float) -> None:
    axis.scatter(*points[labels == 0].T, size, color=NORMAL_COLOUR, lw=0, label="Normal")
    axis.scatter(
        *points[labels == 1].T, size, color=ANOMALY_COLOUR, marker="^", lw=0, label="Anomaly"
    )
