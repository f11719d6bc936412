"""The BETH chapters' figures. `reported` is what `Chapter.reported` returns."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from helpers.report.theme import (
    ANOMALY_COLOUR,
    NORMAL_COLOUR,
    PAPER_MARKER,
    SLATE,
    WIDTH,
    method_colour,
)

_CLASSES = {"sus": ("Normal", "Suspicious"), "evil": ("Benign", "Malicious")}


def auc_bars(aucs: pd.DataFrame, reported: pd.DataFrame) -> Figure:
    """Draw Figure 1 or 3: a panel for each column, and a bar for each model."""
    figure, axes = _panels(aucs.shape[1], _height(aucs), sharey=True)
    places = pd.Series(range(len(aucs)), aucs.index)
    for ax, (metric, values) in zip(axes, aucs.items(), strict=True):
        ax.barh(places, values.fillna(0), color=list(map(method_colour, aucs.index)))
        marks = reported[reported["metric"] == metric]
        if len(marks):
            ax.plot(marks["reported"], places[marks["row"]], **PAPER_MARKER, label="Reported")
        _model_axis(ax, aucs.index, str(metric), values)
    return _with_legend(figure)


def curve_panels(curves: pd.DataFrame, tasks: list[str]) -> Figure:
    """Draw ROC curves above precision-recall curves, in a column for each ``task``."""
    figure, axes = plt.subplots(2, len(tasks), figsize=(WIDTH, 5.6), sharey=True, squeeze=False)
    for (roc, pr), task in zip(axes.T, tasks, strict=True):
        points = curves[curves["task"] == task]
        for model, line in points.groupby("model", sort=False):
            style: dict[str, Any] = {"color": method_colour(model), "label": model}
            roc.plot(line["false-positive rate"], line["recall"], **style)
            # Before the first hit there is no precision worth drawing.
            precision = line["precision"].where(line["recall"] > 0).bfill()
            pr.step(line["recall"], precision, where="pre", **style)
        roc.set(title=_capital(task), xlabel="False-positive rate", xlim=(-0.03, 1.03))
        pr.set(xlabel="Recall", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        for ax in roc, pr:
            _say_if_undefined(ax, points["recall"])
    axes[0, 0].set_ylabel("Recall")
    axes[1, 0].set_ylabel("Precision")
    return _with_legend(figure)


def event_maps(maps: Mapping[str, pd.DataFrame], label: str) -> Figure:
    """Draw Figure 2 or 4: a t-SNE map of each split, with marker area by number of events."""
    figure, axes = _panels(len(maps), 4.2)
    colours = (NORMAL_COLOUR, ANOMALY_COLOUR)
    for ax, (split, points) in zip(axes, maps.items(), strict=True):
        points = points.dropna(subset=label).sort_values("events", ascending=False)
        areas = (1200 * points["events"] / points["events"].max()).clip(lower=9)
        shades = [colours[value] for value in points[label]]
        ax.scatter(points["x"], points["y"], areas, shades, alpha=0.55, linewidths=0)
        ax.set(title=_capital(split), xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
        ax.margins(0.1)
        _say_if_undefined(ax, points["x"])
    keys = [Line2D([], [], marker="o", linestyle="", color=colour, alpha=0.7) for colour in colours]
    figure.legend(keys, _CLASSES[label], loc="outside upper center", ncols=2)
    return figure


def cluster_sweep(aucs: pd.DataFrame, seed: int, reported: pd.DataFrame) -> Figure:
    """Draw Figure 5 or 6 from AUCs by k and seed: one seed's line, and the range over all."""
    figure, axes = _panels(aucs.shape[1], 3.0, sharey=True)
    colour = method_colour("kmeans")
    for ax, (metric, values) in zip(axes, aucs.items(), strict=True):
        by_k = values.unstack("seed")
        band: dict[str, Any] = {"color": colour, "alpha": 0.2, "linewidth": 0}
        ax.fill_between(
            by_k.index, by_k.min(axis=1), by_k.max(axis=1), **band, label="Range over seeds"
        )
        ax.plot(by_k[seed], marker="o", color=colour, label=f"Seed {seed}")
        marks = reported[reported["metric"] == metric]
        if len(marks):
            ax.plot(marks["row"].str[4:].astype(int), marks["reported"], **PAPER_MARKER)
            ax.lines[-1].set_label("Reported")
        for floor in reported.loc[reported["metric"] == f"lowest {metric}", "reported"]:
            ax.axhline(floor, color="black", linestyle=":", label="Reported floor")
        ax.set_title(_two_lines(str(metric)), fontsize="medium")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set(xlabel="Clusters, k", ylim=(-0.04, 1.04))
        _say_if_undefined(ax, values)
    axes[0].set_ylabel("AUC")
    return _with_legend(figure)


def seed_dots(aucs: pd.DataFrame) -> Figure:
    """Draw a panel for each column, and a dot for each model and seed."""
    models = aucs.index.unique("model")
    figure, axes = _panels(aucs.shape[1], _height(models), sharey=True)
    names = aucs.index.get_level_values("model")
    colours = [method_colour(name.split(",")[0]) for name in names]
    for ax, (metric, values) in zip(axes, aucs.items(), strict=True):
        ax.scatter(values, models.get_indexer(names), 36, colours, alpha=0.6, linewidths=0)
        _model_axis(ax, models, str(metric), values)
    return figure


def interval_bars(intervals: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw each model's AUCs with their intervals, in two panels for each label."""
    models = next(iter(intervals.values())).index
    figure, axes = _panels(2 * len(intervals), _height(models), sharey=True)
    panels = [(label, auc) for label in intervals for auc in ("ROC AUC", "PR AUC")]
    colours, places = list(map(method_colour, models)), np.arange(len(models))
    for ax, (label, auc) in zip(axes, panels, strict=True):
        table = intervals[label]
        ax.hlines(places, table[f"{auc} low"], table[f"{auc} high"], colours, linewidth=3)
        ax.scatter(table[auc], places, 40, colours, edgecolors=SLATE, zorder=3)
        _model_axis(ax, models, f"test {label} {auc}", table[auc])
    return figure


def _panels(count: int, height: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure, axes = plt.subplots(1, count, figsize=(WIDTH, height), sharey=sharey, squeeze=False)
    return figure, list(axes[0])


def _height(models: Any) -> float:
    return 1.0 + 0.3 * len(models)


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _two_lines(metric: str) -> str:
    return _capital(metric).replace(" ROC", "\nROC").replace(" PR", "\nPR")


def _model_axis(ax: Axes, models: pd.Index, metric: str, values: pd.Series) -> None:
    ax.set_yticks(range(len(models)), models)
    ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    ax.set(xlim=(-0.08, 1.08), ylim=(len(models) - 0.4, -0.6))
    narrow = len(ax.figure.axes) > 4
    ax.set_xlabel(_two_lines(metric).replace(" ", "\n", narrow))
    _say_if_undefined(ax, values)


def _say_if_undefined(ax: Axes, values: pd.Series) -> None:
    if values.isna().all():
        ax.text(0.5, 0.5, "undefined", ha="center", color=SLATE, transform=ax.transAxes)


def _with_legend(figure: Figure) -> Figure:
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=4)
    return figure
