"""The figures that only the BETH chapters have."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from helpers.report.cells import as_cells
from helpers.report.plots import line_panels, panels, say_if_empty, with_legend
from helpers.report.theme import ANOMALY_COLOUR, NORMAL_COLOUR, method_colour

_CLASSES = {"sus": ("Normal", "Suspicious"), "evil": ("Benign", "Malicious")}


def curve_panels(curves: pd.DataFrame, tasks: list[str]) -> Figure:
    """Draw ROC curves above precision-recall curves, in a column for each ``task``."""
    figure, grid = panels(2 * len(tasks), 2.4, len(tasks), sharey=True)
    for roc, pr, task in zip(grid, grid[len(tasks) :], tasks, strict=False):
        points = curves[curves["task"] == task]
        for model, line in points.groupby("model", sort=False):
            colour = method_colour(model)
            roc.plot(line["false-positive rate"], line["recall"], color=colour, label=model)
            # Before the first hit there is no precision worth drawing.
            precision = line["precision"].where(line["recall"] > 0).bfill()
            pr.step(line["recall"], precision, where="pre", color=colour)
        roc.set(title=task.capitalize(), xlabel="False-positive rate", xlim=(-0.03, 1.03))
        pr.set(xlabel="Recall", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        for axes in roc, pr:
            say_if_empty(axes, points["recall"])
    grid[0].set_ylabel("Recall")
    grid[len(tasks)].set_ylabel("Precision")
    return with_legend(figure, ncols=4)


def event_maps(maps: Mapping[str, pd.DataFrame], label: str) -> Figure:
    """Draw Figure 2 or 4: a t-SNE map of each split, with marker area by number of events."""
    figure, grid = panels(len(maps), 3.4)
    colours = (NORMAL_COLOUR, ANOMALY_COLOUR)
    for axes, (split, points) in zip(grid, maps.items(), strict=True):
        points = points.dropna(subset=label).sort_values("events", ascending=False)
        areas = (1200 * points["events"] / points["events"].max()).clip(lower=9)
        shades = [colours[value] for value in points[label]]
        axes.scatter(points["x"], points["y"], areas, shades, alpha=0.55, linewidths=0)
        axes.set(title=split.title(), xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
        axes.margins(0.1)
        say_if_empty(axes, points["x"])
    keys = [Line2D([], [], marker="o", linestyle="", color=colour, alpha=0.7) for colour in colours]
    figure.legend(keys, _CLASSES[label], loc="outside upper center", ncols=2)
    return figure


def cluster_sweep(aucs: pd.DataFrame, seed: int, reported: pd.DataFrame) -> Figure:
    """Draw Figure 5 or 6 from AUCs by k and seed, and what `Chapter.reported` returns for it."""
    cells = as_cells(aucs).reset_index()
    seeds = cells.groupby(["metric", "k"])["measured"]
    cells = cells.assign(low=seeds.transform("min"), high=seeds.transform("max"))
    cells = cells[cells["seed"] == seed].assign(row="k = " + cells["k"].astype(str))
    cells = cells.merge(reported, how="left").assign(line=f"K-Means, seed {seed}")
    figure = line_panels(cells, "k", "AUC", group="line", panel="metric")
    for axes, metric in zip(figure.axes, aucs.columns, strict=True):
        axes.locator_params(axis="x", nbins=5, integer=True)
        for floor in reported.loc[reported["metric"] == f"lowest {metric}", "reported"]:
            axes.axhline(floor, color="black", linestyle=":", label="Reported floor")
    return with_legend(figure)
