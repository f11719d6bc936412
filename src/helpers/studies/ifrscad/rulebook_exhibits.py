"""The rule book beside its peers, as figures."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.report.theme import WIDTH, method_colour

_MARKERS = "oDs^v"


def dots(table: pd.DataFrame, axis_label: str) -> Figure:
    """Draw a line for each row of `table`, with a dot for each method's share between 0 and 1."""
    figure, axes = plt.subplots(figsize=(WIDTH, 1.3 + 0.24 * len(table)))
    places = np.arange(len(table))
    axes.hlines(places, table.min(axis=1), table.max(axis=1), color="0.8", zorder=1)
    for at, (method, values) in enumerate(table.items()):
        # The first method is drawn large and underneath, so that ties do not hide it.
        size, marker, name = 26 if at else 90, _MARKERS[at % len(_MARKERS)], str(method)
        axes.scatter(values, places, size, method_colour(name), marker=marker, label=name, zorder=2)
    axes.set_yticks(places, table.index)
    axes.set(xlabel=axis_label, xlim=(-0.02, 1.02), ylim=(len(table) - 0.4, -0.6))
    axes.grid(visible=False, axis="y")
    figure.legend(loc="outside upper center", ncols=len(table.columns))
    return figure
