"""The figures of the IFRSCAD chapters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from helpers.fuzzy.intuitionistic import TERMS, correlation, term_degrees
from helpers.report.plots import Plot, panels
from helpers.report.theme import INDIGO, PALETTE, PAPER_MARKER, SLATE, WIDTH, method_colour
from helpers.studies.ifrscad.timing import exponent_text, fit_exponents


def flowchart() -> Plot:
    """Draw the algorithm's six steps; the frame lists the arrows."""
    boxes = pd.read_csv(Path(__file__).with_name("flowchart.csv"), index_col="box")
    figure, (ax,) = panels(1, 3.6)
    ax.set(xlim=(-2, 2), ylim=(0.1, 6.4))
    ax.set_axis_off()
    style = {"boxstyle": "round,pad=0.5", "facecolor": "#EEF0FA", "edgecolor": INDIGO}
    drawn = {
        name: ax.text(x, y, text, ha="center", va="center", bbox=style)
        for name, x, y, _, text in boxes.itertuples()
    }
    arrows = boxes["after"].dropna().str.split().explode()
    for end, start in arrows.items():
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": SLATE} | ends
        ax.annotate(
            "", drawn[end].get_position(), drawn[start].get_position(), arrowprops=arrow, zorder=4
        )
    names = boxes["text"].str.replace("\n", " ")
    return figure, pd.DataFrame({"from": arrows.to_numpy(), "to": arrows.index}).map(names.get)


def terms_figure(alpha: float, hesitancy: float) -> Plot:
    """Draw the three terms, and how far the correlation reaches from two positions."""
    positions, centres = np.linspace(0, 1, 129), np.array([0.0, 0.5])
    degrees = term_degrees(positions, hesitancy)
    names = [f"{degree} {term}" for degree in "μν" for term in TERMS]
    curves = pd.DataFrame(degrees, pd.Index(positions, name="position"), names)
    figure, (left, right) = panels(2, 2.1, sharey=True)
    for term, colour in zip(TERMS, PALETTE, strict=False):
        left.plot(curves[f"μ {term}"], color=colour, label=term)
    left.plot(curves["ν low"], color=PALETTE[0], linestyle=":", label="ν of low")
    reach = correlation(term_degrees(centres, hesitancy), degrees)
    for centre, values, colour in zip(centres, reach, PALETTE, strict=False):
        curves[f"correlation with {centre:g}"] = values
        right.plot(positions, values, color=colour, label=f"with {centre:g}")
    right.axhline(alpha, color=SLATE, linestyle="--", label=f"α = {alpha:g}")
    for ax, name in (left, "Membership μ"), (right, "Correlation"):
        ax.set(xlabel="Position on the attribute's scale", ylabel=name)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, columnspacing=1)
    return figure, curves


def rate_bars(bars: pd.DataFrame, rate: str) -> Figure:
    """Draw one bar per method and number of attributes, and print its value above the axes."""
    figure, axes = plt.subplots(figsize=(WIDTH, 3.1), layout="none")
    # A fixed layout: solving for one costs more than drawing, and there are twelve of these.
    axes.set_position((0.08, 0.16, 0.73, 0.7))
    counts, methods = np.unique(bars["attributes"]), list(bars["method"].unique())
    width = 0.84 / len(methods)
    offsets = width * (bars["method"].map(methods.index) - (len(methods) - 1) / 2)
    bars = bars.assign(x=np.searchsorted(counts, bars["attributes"]) + offsets)
    handles: list[Any] = [
        axes.bar(own["x"], own["measured"], width, color=method_colour(name), label=name)
        for name, own in bars.groupby("method", sort=False)
    ]
    axes.vlines(bars["x"], bars["low"], bars["high"], color="black", lw=0.9)
    if bars["reported"].notna().any():
        handles += axes.plot(bars["x"], bars["reported"], **PAPER_MARKER, label="Reported")
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "rotation": 90, "size": 7.5}
    for x, value in bars[["x", "measured"]].dropna().to_numpy():
        axes.text(x, 1.01, f"{value:.2f}", ha="center", va="bottom", **above)
    if rate.endswith("FPR"):  # Error rates span three orders of magnitude, and can be zero.
        axes.set_yscale("symlog", linthresh=0.01, linscale=0.3)
        axes.set_yticks(ticks := [0, 0.01, 0.1, 1, 10, 100], map("{:g}".format, ticks))
    axes.set_xticks(range(len(counts)), counts)
    axes.set(xlabel="Attributes", ylabel=f"{rate[0].upper()}{rate[1:]} (%)", ylim=(0, 104))
    axes.set_xlim(-0.5, len(counts) - 0.5)
    axes.grid(False, axis="x")
    axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def growth_figure(times: pd.DataFrame, over: str, reported: Mapping[str, float]) -> Figure:
    """Draw times on logarithmic axes, with fitted power laws and some forms' reported exponents."""
    figure, axes = plt.subplots(figsize=(WIDTH, 3.8))
    axes.set(xscale="log", yscale="log", xlabel=over.capitalize(), ylabel="CPU seconds to fit")
    handles, colours = [], []
    exponents = fit_exponents(times, over)
    for form, fit in exponents.iterrows():
        own = times[times["form"] == form].sort_values(over)
        sizes, seconds = own[over].to_numpy(float), own["seconds"].to_numpy()
        colours.append(colour := method_colour(form.split(",")[0]))
        variant = colours.count(colour) > 1
        axes.vlines(sizes, own["fastest"], own["slowest"], color=colour, lw=0.9)
        line: dict[str, Any] = {"color": colour, "linestyle": "--" if variant else "-"}
        marker: dict[str, Any] = {"marker": "s", "mfc": "white"} if variant else {"marker": "o"}
        axes.plot(sizes, fit["constant"] * sizes ** fit["exponent"], **line)
        axes.plot(sizes, seconds, linestyle="none", color=colour, **marker)
        label = f"{form}\n{exponent_text(exponents, form)}"
        handles += axes.plot([], [], label=label, **line, **marker)
        if form in reported:
            # The paper gives a slope and no times, so the line starts from our first point.
            claimed = seconds[0] * (sizes / sizes[0]) ** reported[form]
            label = f"Reported: {reported[form]:g}"
            handles += axes.plot(sizes, claimed, ":", color=colour, label=label)
    if over == "attributes":
        axes.set_xticks(times[over].unique())
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    figure.legend(handles=handles, loc="outside right center", title="Exponent (95% interval)")
    return figure
