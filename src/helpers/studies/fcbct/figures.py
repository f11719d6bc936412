"""The figures of the F-CBCT studies. Each function returns the figure and what it plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.trial import Trials
from helpers.fuzzy.shapes import SHAPES
from helpers.report.theme import PALETTE, PAPER_MARKER, SLATE, WIDTH, method_colour, method_label
from helpers.studies.fcbct.estimates import by_fold, each_set
from helpers.studies.fcbct.protocol import METRICS, rates
from helpers.studies.fcbct.tables import parameter_label, reported_markers, set_statuses

Plot = tuple[Figure, pd.DataFrame]

SHAPE_COLOURS = dict(zip(SHAPES, PALETTE, strict=False))


def _means(trials: Trials, metric: str) -> pd.DataFrame:
    means = each_set(by_fold(trials.table(rates), metric)).clip(0, 100).reset_index()
    means.insert(2, "metric", metric)
    statuses = means["dataset"].map(set_statuses(trials))
    return means.rename(columns={"measured": "mean"}).assign(data=statuses)


def method_panels(trials: Trials, metric: str) -> Plot:
    """Draw one metric: a panel per data set, a dot per method, and the paper's values."""
    frame = _means(trials, metric)
    frame["method"] = frame["method"].map(method_label)
    frame = frame.merge(reported_markers(trials), how="left")
    methods = list(frame["method"].unique())
    size = (WIDTH, 1.4 + 0.36 * len(methods))
    figure, axes = plt.subplots(2, 4, figsize=size, sharex=True)
    for axis, (name, part) in zip(axes.flat, frame.groupby("dataset", sort=False), strict=True):
        places, mean = part["method"].map(methods.index), part["mean"]
        axis.hlines(places, 0, 1, "#E8E8E8", lw=0.8, transform=axis.get_yaxis_transform(), zorder=0)
        axis.hlines(places, part["low"], part["high"], SLATE, lw=1, zorder=2)
        axis.scatter(mean, places, 36, list(part["method"].map(method_colour)), zorder=3)
        (marker,) = axis.plot(part["reported"], places, **PAPER_MARKER)
        axis.set_title(name, weight="bold" if name == "Mean" else "normal")
        axis.set(yticks=[], ylim=(len(methods) - 0.4, -0.6))
    for axis in axes[:, 0]:
        axis.set_yticks(range(len(methods)), methods)
    axes[0, 0].locator_params(axis="x", nbins=4)
    figure.supxlabel(f"{METRICS[metric]} (%)", size="medium")
    if frame["reported"].notna().any():
        figure.legend([marker], ["Reported"], loc="outside upper right")
    return figure, frame


def alert_surfaces(grid: pd.DataFrame, reported: pd.DataFrame) -> Plot:
    """Draw each shape's alert level over the two inputs, with the paper's values as diamonds."""
    figure, axes = plt.subplots(1, 5, figsize=(WIDTH, 2.3), sharey=True)
    scale = {"vmin": 0, "vmax": 1, "cmap": "viridis"}
    points = reported.reset_index()
    for axis, shape in zip(axes, SHAPES, strict=True):
        surface = grid.pivot(index="AD-measure", columns="C-measure", values=shape)
        mesh = axis.pcolormesh(surface.columns, surface.index, surface, rasterized=True, **scale)
        at = points["C-measure"], points["AD-measure"]
        axis.scatter(*at, 24, points[shape], marker="D", edgecolor="white", clip_on=False, **scale)
        axis.set(title=shape, xlabel="C-measure", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axis.xaxis.set_major_formatter("{x:g}")
        axis.yaxis.set_major_formatter("{x:g}")
    axes[0].set_ylabel("AD-measure")
    figure.colorbar(mesh, ax=axes, label="Alert level", pad=0.02)
    return figure, grid


def shape_panels(trials: Trials) -> Plot:
    """Draw RMSE, false-positive rate and F-measure for each shape on each data set."""
    names = {"rmse": "RMSE", "false_positive_rate": "False positives (%)", "f1": "F-measure (%)"}
    frame = pd.concat(_means(trials, metric) for metric in names).rename(
        columns={"method": "shape"}
    )
    datasets = list(frame["dataset"].unique())
    figure, axes = plt.subplots(1, 3, figsize=(WIDTH, 4.8), sharey=True)
    for axis, (metric, name) in zip(axes, names.items(), strict=True):
        for position, (shape, colour) in enumerate(SHAPE_COLOURS.items()):
            part = frame[(frame["metric"] == metric) & (frame["shape"] == shape)]
            places = part["dataset"].map(datasets.index) + (position - 2) * 0.14
            axis.hlines(places, part["low"], part["high"], colour, lw=1)
            axis.plot(part["mean"], places, "o", color=colour, label=shape)
        axis.set_xlabel(name)
        axis.grid(axis="y", visible=False)
        for band in range(0, len(datasets), 2):
            axis.axhspan(band - 0.5, band + 0.5, color="#F4F4F4", zorder=0)
    axes[0].set(yticks=range(len(datasets)), yticklabels=datasets, ylim=(len(datasets) - 0.5, -0.5))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure, frame


def sweep_panels(sweeps: pd.DataFrame) -> Plot:
    """Draw the mean F-measure along each parameter, with the paper's choice marked."""
    figure, axes = plt.subplots(3, 3, figsize=(WIDTH, 6.2))
    for axis, (name, sweep) in zip(axes.flat, sweeps.groupby("parameter", sort=False), strict=True):
        places = np.arange(len(sweep))
        margins = (sweep["high"] - sweep["low"]) / 2
        axis.errorbar(places, sweep["f1"], margins, fmt="o", color=method_colour("fcbct"))
        paper = sweep["default"].to_numpy()
        (marker,) = axis.plot(places[paper], sweep["f1"][paper], **PAPER_MARKER)
        axis.set_xticks(places, sweep["value"].map(str), rotation=30 if name == "membership" else 0)
        axis.set(xlabel=parameter_label(name), xlim=(-0.5, len(sweep) - 0.5))
        if name == "threshold":
            axis.set_title("Without labels; its own scale", color=SLATE, size="small")
        elif axis is not axes[0, 0]:
            axis.sharey(axes[0, 0])
    axes[0, 0].autoscale(axis="y")
    figure.supylabel("Mean F-measure (%)", size="medium")
    figure.legend([marker], ["The paper's choice"], loc="outside upper right")
    return figure, sweeps
