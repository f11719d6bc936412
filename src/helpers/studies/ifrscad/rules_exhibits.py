"""The figures and tables that show how IFRSCAD works, and what it learns from KDD'99."""

from collections.abc import Sequence
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from helpers.data import Dataset, Source, kitsune_captures, load_kitsune
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.kitsune import read_labels
from helpers.data.locate import locate
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.ifrscad.words import KINDS
from helpers.fuzzy.intuitionistic import TERMS, correlation, term_degrees
from helpers.report.theme import INDIGO, ORANGE, PALETTE, SLATE, WIDTH

DEGREES = {"membership": "μ", "non_membership": "ν"}
"""Short names for the columns of a rule's degrees."""

_FLOWCHART = {
    "input": (0, 6, "Rows, with conditional attributes C and decision D; α", ()),
    "1": (
        -1,
        5,
        "1. α-relation on each attribute of C,\nby the correlation coefficient",
        ("input",),
    ),
    "2": (1, 4.5, "2. Fuzzy classes of D", ("input",)),
    "3": (-1, 3.9, "3. Infimum over the attributes:\none granule per row", ("1",)),
    "lower": (-1.25, 2.5, "4. Lower approximation", ("2", "3")),
    "upper": (1.25, 2.5, "4. Upper approximation", ("2", "3")),
    "boundary": (0, 1.5, "5. Boundary region", ("lower", "upper")),
    "certain": (-1.25, 0.5, "6. Certain rules", ("lower",)),
    "between": (0, 0.5, "6. Boundary rules", ("boundary",)),
    "possible": (1.25, 0.5, "6. Possible rules", ("upper",)),
}


def flowchart() -> tuple[Figure, pd.DataFrame]:
    """Draw the algorithm's six steps; the frame lists the arrows."""
    figure, ax = plt.subplots(figsize=(WIDTH, 4.4))
    ax.set(xlim=(-2, 2), ylim=(0.1, 6.4))
    ax.set_axis_off()
    style = {"boxstyle": "round,pad=0.5", "facecolor": "#EEF0FA", "edgecolor": INDIGO}
    boxes = {
        key: ax.text(x, y, text, ha="center", va="center", bbox=style)
        for key, (x, y, text, _) in _FLOWCHART.items()
    }
    arrows = [(start, end) for end, (*_, starts) in _FLOWCHART.items() for start in starts]
    for start, end in arrows:
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": SLATE} | ends
        ax.annotate("", _FLOWCHART[end][:2], _FLOWCHART[start][:2], arrowprops=arrow, zorder=4)
    names = {key: text.replace("\n", " ") for key, (_, _, text, _) in _FLOWCHART.items()}
    return figure, pd.DataFrame(arrows, columns=["from", "to"]).map(names.get)


def terms_figure(alpha: float, hesitancy: float) -> tuple[Figure, pd.DataFrame]:
    """Draw the three terms, and how far the correlation reaches from two positions."""
    positions, centres = np.linspace(0, 1, 129), np.array([0.0, 0.5])
    degrees = term_degrees(positions, hesitancy)
    names = [f"{degree} {term}" for degree in "μν" for term in TERMS]
    curves = pd.DataFrame(degrees, pd.Index(positions, name="position"), names)
    figure, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 2.9), sharey=True)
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


def data_table(kdd: Dataset) -> tuple[pd.DataFrame, Source]:
    """Describe the two data sets as they are held here; also return Kitsune's source."""
    captures, released = kitsune_captures(), CATALOGUE["kitsune"]
    # Counting labels spares reading gigabytes of features.
    sample = load_kitsune(min(captures, key=lambda name: released[name].rows), max_rows=100)
    files = [paths for name in captures if (paths := locate("kitsune", name))]
    packets = sum(len(read_labels(paths[1])) for paths in files)
    rows = [
        ("KDD'99", kdd, len(kdd.labels), CATALOGUE["kdd99"]["full"].rows),
        ("Kitsune", sample, packets, sum(part.rows for part in released.values())),
    ]
    table = pd.DataFrame(
        {
            "data set": name,
            "rows here": here,
            "rows released": whole,
            "attributes": data.features.shape[1],
            "numeric": data.features.select_dtypes("number").shape[1],
            "categorical": data.features.select_dtypes(exclude="number").shape[1],
            "data": "excerpt" if data.status == "official" and here != whole else data.status,
        }
        for name, data, here, whole in rows
    )
    source = replace(sample.source, name="Kitsune", status=table["data"].iloc[1])
    absent = [name for name in released if name not in captures]
    if absent and sample.status == "official":
        source = replace(source, command=download_command("kitsune", absent[0]))
    return table, source


def data_claims(table: pd.DataFrame) -> pd.DataFrame:
    """Return the counts of `data_table` under the names of the paper's cells."""
    counts = table.rename(columns={"data set": "row", "rows here": "rows"})
    return counts.melt(["row", "data"], ["rows", "attributes"], "metric", "measured")


def best_rules(model: IFRSCAD, attributes: Sequence[str]) -> pd.DataFrame:
    """Return the best-supported rule of each kind and class, with some of its conditions."""
    tops = [model.rules(kind, label, top=1) for kind in KINDS for label in model.classes_]
    best = pd.concat(tops, ignore_index=True).drop(columns="share").rename(columns=DEGREES)
    best["conditions"] = [
        " AND ".join(model.conditions(g).set_index("attribute").loc[list(attributes), "condition"])
        + " AND …"
        for g in best["granule"]
    ]
    return best


def alpha_figure(effect: pd.DataFrame) -> Figure:
    """Draw each measure of `alpha_effect` against α, under both readings."""
    measures = effect.columns.drop(["reading", "alpha"])
    figure, axes = plt.subplots(1, len(measures), figsize=(WIDTH, 2.9), sharey=True)
    readings = ("attribute", "Each attribute", INDIGO, "o"), ("row", "Whole rows", ORANGE, "s")
    for ax, measure in zip(axes, measures, strict=True):
        for reading, label, colour, marker in readings:
            rows = effect[effect["reading"] == reading]
            ax.plot(rows["alpha"], rows[measure], color=colour, marker=marker, label=label)
        ax.set(xlabel="α", title=measure[0].upper() + measure[1:], ylim=(-0.04, 1.04))
    axes[0].set_ylabel("Share")
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
