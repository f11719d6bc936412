"""The figures of the F-CBCT studies. Each function returns the figure and what it plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.fuzzy.shapes import SHAPES, membership
from helpers.report.theme import PALETTE, PAPER_MARKER, SLATE, WIDTH, method_colour, method_label
from helpers.studies.fcbct.cross_validation import METRICS
from helpers.studies.fcbct.tables import parameter_label

Plot = tuple[Figure, pd.DataFrame]

SHAPE_COLOURS = dict(zip(SHAPES, PALETTE, strict=False))


def method_panels(summary: pd.DataFrame, metric: str, markers: pd.DataFrame) -> Plot:
    """Draw one metric: a panel per data set, a dot per method, and the paper's values."""
    frame = summary[summary["metric"] == metric]
    frame = frame.assign(method=frame["method"].map(method_label)).merge(markers, how="left")
    methods = list(frame["method"].unique())
    size = (WIDTH, 1.4 + 0.36 * len(methods))
    figure, axes = plt.subplots(2, 4, figsize=size, sharex=True)
    for axis, (name, part) in zip(axes.flat, frame.groupby("dataset", sort=False), strict=True):
        places, mean = part["method"].map(methods.index), part["mean"]
        axis.hlines(places, 0, 1, "#E8E8E8", lw=0.8, transform=axis.get_yaxis_transform(), zorder=0)
        axis.hlines(places, mean - part["sd"], mean + part["sd"], SLATE, lw=1, zorder=2)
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


def shape_curves() -> Plot:
    """Draw the five shapes against the distance from a centroid."""
    offsets = np.linspace(0, 2.5, 126)
    frame = pd.DataFrame({"distance": offsets} | {s: membership(s, offsets) for s in SHAPES})
    figure, axis = plt.subplots(figsize=(WIDTH, 3))
    for shape, colour in SHAPE_COLOURS.items():
        axis.plot(offsets, frame[shape], color=colour, label=shape, lw=1.8)
    axis.set(xlabel="Distance from the centroid, in cluster widths", ylabel="Membership μ")
    axis.legend()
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


def shape_panels(summary: pd.DataFrame) -> Plot:
    """Draw RMSE, false-positive rate and F-measure for each shape on each data set."""
    names = {"rmse": "RMSE", "false_positive_rate": "False positives (%)", "f1": "F-measure (%)"}
    frame = summary[summary["metric"].isin(list(names))].rename(columns={"method": "shape"})
    datasets = list(frame["dataset"].unique())
    figure, axes = plt.subplots(1, 3, figsize=(WIDTH, 4.8), sharey=True)
    for axis, (metric, name) in zip(axes, names.items(), strict=True):
        for position, (shape, colour) in enumerate(SHAPE_COLOURS.items()):
            part = frame[(frame["metric"] == metric) & (frame["shape"] == shape)]
            places = part["dataset"].map(datasets.index) + (position - 2) * 0.14
            axis.errorbar(part["mean"], places, xerr=part["sd"], fmt="o", color=colour, label=shape)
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
        axis.errorbar(places, sweep["f1"], sweep["error"], fmt="o", color=method_colour("fcbct"))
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
