"""The figures of the chapter on logs."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from helpers.report.theme import BLUE, RED, SLATE, TEAL, WIDTH

_STYLES = (("o", SLATE), ("s", BLUE), ("^", TEAL), ("D", RED))


def places(table: pd.DataFrame) -> Figure:
    """Plot the culprit's place, given a row for each log and a column for each of four methods."""
    figure, ax = plt.subplots(figsize=(WIDTH, 1.3 + 0.5 * len(table)))
    rows = np.arange(len(table))
    for n, ((method, values), (marker, colour)) in enumerate(
        zip(table.items(), _STYLES, strict=True)
    ):
        ax.plot(values, rows + 0.16 * (n - 1.5), marker, color=colour, label=method)
    ax.set(xscale="log", xlabel="Lines read, up to the first culprit", ylim=(len(rows) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_yticks(rows, table.index)
    ax.set_yticks(rows[1:] - 0.5, minor=True)
    ax.grid(visible=False, axis="y")
    ax.grid(axis="y", which="minor")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def jitter(table: pd.DataFrame) -> Figure:
    """Plot mean regularity, given a row for each jitter and a column for each number of calls."""
    figure, ax = plt.subplots()
    for (calls, values), marker in zip(table.items(), "os^Dv", strict=False):
        ax.plot(100 * table.index, values, marker=marker, label=f"{calls} calls")
    ax.set(xlabel="Jitter, as ± % of the mean gap", ylabel="Mean regularity", ylim=(-0.03, 1.03))
    ax.legend()
    return figure
