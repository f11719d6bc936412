"""One look for every figure, and one name and colour for every method."""

import csv
import zlib
from collections.abc import Collection
from itertools import cycle
from pathlib import Path
from typing import Any

import seaborn as sns

# Paul Tol's colour-blind-safe hues.
INDIGO, BLUE, CYAN, TEAL, GREEN = "#332288", "#0077BB", "#88CCEE", "#44AA99", "#117733"
OLIVE, SAND, ORANGE, RED, ROSE = "#999933", "#DDCC77", "#EE7733", "#CC3311", "#CC6677"
WINE, PURPLE, GREY, SLATE = "#882255", "#AA4499", "#BBBBBB", "#555555"

PALETTE = (BLUE, ORANGE, TEAL, WINE, SAND, INDIGO, GREEN, ROSE, CYAN, OLIVE)
NORMAL_COLOUR, ANOMALY_COLOUR = BLUE, RED
WIDTH = 8.0
"""Inches; a figure this wide fills the book's column at a readable type size."""

PAPER_MARKER: dict[str, Any] = {
    "marker": "D",
    "markersize": 5,
    "markerfacecolor": "white",
    "color": "black",
    "linestyle": "none",
    "zorder": 5,
}
"""Use as ``ax.plot(x, y, **PAPER_MARKER, label="Reported")``."""

# Two methods share a colour only if no figure shows both.
_METHODS = [*csv.DictReader(Path(__file__).with_name("methods.csv").read_text().splitlines())]
_NAMES = {method["key"]: method["name"] for method in _METHODS}
_COLOURS = {method[field]: method["colour"] for method in _METHODS for field in ("key", "name")}
_SPARE_COLOURS = ("#000000", "#EE3377", "#225555", "#666633")


def method_label(method: str) -> str:
    """Return the name that the book prints for a method; a reader's own is printed as it is."""
    return _NAMES.get(method, method)


def method_colour(method: str) -> str:
    """Return a method's colour, given its key or its printed name. "Ward, all" is Ward."""
    spare = _SPARE_COLOURS[zlib.crc32(method.encode()) % len(_SPARE_COLOURS)]
    return _COLOURS.get(method.partition(",")[0], spare)


def colours_of(names: Collection[str]) -> dict[str, str]:
    """Return each method's own colour or, if these are no methods, the palette's in turn."""
    methods = any(name.partition(",")[0] in _COLOURS for name in names)
    return dict(zip(names, map(method_colour, names) if methods else cycle(PALETTE), strict=False))


def apply_theme() -> None:
    """Set Matplotlib's defaults to the book's look."""
    sns.set_theme(
        context="paper",
        style="whitegrid",
        palette=list(PALETTE),
        font="DejaVu Sans",
        font_scale=1.1,
        rc={
            "figure.figsize": (WIDTH, 3.6),
            "figure.constrained_layout.use": True,
            "savefig.dpi": 150,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "#E8E8E8",
            "legend.frameon": False,
            "pdf.fonttype": 42,
        },
    )
