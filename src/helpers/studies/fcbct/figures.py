"""The figures that only the F-CBCT chapters have."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray, IntArray
from helpers.report.plots import Plot, panels, with_legend
from helpers.report.theme import ANOMALY_COLOUR, GREY, NORMAL_COLOUR, ORANGE, PAPER_MARKER, SLATE
from helpers.search.population import SearchResult
from helpers.studies.fcbct.tables import parameter_label


def field_maps(
    fields: Mapping[str, Callable[[FloatArray], FloatArray]],
    points: FloatArray,
    labels: IntArray,
    colour_label: str,
    margin: float = 0.1,
) -> Plot:
    """Shade the plane by each function, from zero to one, under the training rows."""
    side = np.linspace(-margin, 1 + margin, 81)
    plane = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    frame = pd.DataFrame(plane, columns=["x", "y"]).assign(**{n: fields[n](plane) for n in fields})
    figure, grid = panels(len(fields), 0.4 + 5.2 / max(len(fields), 2), sharey=True)
    dots: dict[str, Any] = {"s": 24 / len(fields) / (1 + margin), "lw": 0}
    for axes, name in zip(grid, fields, strict=True):
        values = frame[name].to_numpy().reshape(len(side), -1)
        mesh = axes.pcolormesh(side, side, values, vmin=0, vmax=1, cmap="Greys", alpha=0.45)
        mesh.set_rasterized(True)
        axes.scatter(*points[labels == 0].T, color=NORMAL_COLOUR, label="Normal", **dots)
        axes.scatter(
            *points[labels == 1].T, color=ANOMALY_COLOUR, marker="^", label="Anomaly", **dots
        )
        axes.set(title=name, xlabel="x")
        axes.grid(visible=False)
    grid[0].set_ylabel("y")
    figure.colorbar(mesh, ax=grid, label=colour_label, pad=0.02)
    return with_legend(figure, markerscale=2.5), frame


def nests_over_time(results: Mapping[int, SearchResult], points: FloatArray) -> Plot:
    """Draw every nest's centroids after some numbers of rounds, and the best nest's in black."""
    figure, grid = panels(len(results), 1.8, sharey=True)
    frames = []
    for axes, (rounds, result) in zip(grid, results.items(), strict=True):
        centroids = result.population.reshape(-1, 2)
        axes.scatter(*points.T, 3, color=GREY, label="Rows")
        axes.scatter(*centroids.T, 7, color=ORANGE, label="Centroids of all nests")
        axes.scatter(*result.best.T, 45, color="black", marker="+", label="The best nest")
        axes.set(title=f"Round {rounds}", xlabel="x")
        nests = np.arange(len(centroids)) // len(result.best)
        frame = pd.DataFrame(centroids, columns=["x", "y"])
        frames.append(frame.assign(round=rounds, nest=nests, fitness=result.values[nests]))
    grid[0].set_ylabel("y")
    return with_legend(figure), pd.concat(frames, ignore_index=True)


def sweep_panels(sweeps: pd.DataFrame) -> Plot:
    """Draw the mean F-measure along each parameter, with the paper's choice marked."""
    figure, grid = panels(sweeps["parameter"].nunique(), 1.8, 3)
    for axes, (name, sweep) in zip(grid, sweeps.groupby("parameter", sort=False), strict=True):
        places, paper = np.arange(len(sweep)), sweep["default"].to_numpy()
        axes.errorbar(places, sweep["f1"], (sweep["high"] - sweep["low"]) / 2, fmt="o", c=ORANGE)
        axes.plot(places[paper], sweep["f1"][paper], **PAPER_MARKER, label="The paper's choice")
        axes.set_xticks(places, sweep["value"].map(str), rotation=30 if name == "membership" else 0)
        axes.set(xlabel=parameter_label(name), xlim=(-0.5, len(sweep) - 0.5))
        if name == "threshold":
            axes.set_title("Without labels; its own scale", color=SLATE, size="small")
        elif axes is not grid[0]:
            axes.sharey(grid[0])
    grid[0].autoscale(axis="y")
    figure.supylabel("Mean F-measure (%)", size="medium")
    return with_legend(figure), sweeps
