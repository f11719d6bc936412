"""One look for every figure, and one name and colour for every method."""

import zlib
from typing import Any

import seaborn as sns

# Paul Tol's colour-blind-safe hues. Two methods share one only if no figure shows both.
INDIGO, BLUE, CYAN, TEAL, GREEN = "#332288", "#0077BB", "#88CCEE", "#44AA99", "#117733"
OLIVE, SAND, ORANGE, RED, ROSE = "#999933", "#DDCC77", "#EE7733", "#CC3311", "#CC6677"
WINE, PURPLE, GREY, SLATE, BROWN = "#882255", "#AA4499", "#BBBBBB", "#555555", "#663333"
PINK, MINT = "#FFAABB", "#BBCC33"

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

VERDICT_COLOURS = {
    "reproduced": TEAL,
    "better": BLUE,
    "worse": RED,
    "inconclusive": PURPLE,
    "not comparable": SAND,
    "undefined": SLATE,
    "not tested": GREY,
}

_METHODS = {
    "kmeans": ("K-Means", BLUE),
    "gmm": ("Gaussian mixture", CYAN),
    "spectral": ("Spectral", TEAL),
    "ward": ("Ward", OLIVE),
    "dbscan": ("DBSCAN", SAND),
    "iforest": ("Isolation Forest", GREEN),
    "vae-dose": ("VAE-DoSE", PURPLE),
    "cuckoo": ("Cuckoo", ROSE),
    "fcbct": ("F-CBCT", ORANGE),
    "ifrscad": ("IFRSCAD", INDIGO),
    "ensemble": ("Ensemble", RED),
    "fcbct-plus": ("F-CBCT+", RED),
    "rulebook": ("Rule book", WINE),
    "one-rule": ("One rule", SLATE),
    "tree": ("Decision tree", GREY),
    "forest": ("Random forest", SLATE),
    "boosted": ("Boosted trees", BROWN),
    "ripper": ("RIPPER", SAND),
    "pso": ("PSO", CYAN),
    "cso-mse": ("CSO (MSE)", PINK),
    "cso-si": ("CSO (SI)", ROSE),
    "cso-both": ("CSO (MSE+SI)", WINE),
    "tvcpso": ("TVCPSO", TEAL),
    "fcoac": ("FCOAC", OLIVE),
    "sada": ("SADA", SAND),
    "ssad": ("SSAD", PURPLE),
    "bayes": ("Bayes network", CYAN),
    "deep-rbf": ("Deep-RBF", ROSE),
    "cuijuan": ("Cuijuan et al.", SAND),
    "wang": ("Wang et al.", TEAL),
    "mcad": ("MCAD", ROSE),
    "knn-5": ("kNN (5)", MINT),
    "knn-50": ("kNN (50)", SLATE),
    "knn-tenth": ("kNN (a tenth)", BROWN),
    "lof": ("LOF", PINK),
    "ecod": ("ECOD", GREY),
}
_COLOURS = {name: colour for key, (label, colour) in _METHODS.items() for name in (key, label)}
_SPARE_COLOURS = ("#000000", "#EE3377", "#225555", "#666633")


def method_label(method: str) -> str:
    """Return the name that the book prints for a method; a reader's own is printed as it is."""
    return _METHODS[method][0] if method in _METHODS else method


def method_colour(method: str) -> str:
    """Return a method's colour, given its key or its printed name."""
    spare = _SPARE_COLOURS[zlib.crc32(method.encode()) % len(_SPARE_COLOURS)]
    return _COLOURS.get(method, spare)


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
