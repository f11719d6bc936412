"""The plots that the chapters share.

They draw the ``measured`` column of some cells, with the interval from ``low`` to
``high`` and the paper's ``reported`` value if the cells have those.
"""

import textwrap
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.report.theme import PAPER_MARKER, SLATE, WIDTH, colours_of

Plot = tuple[Figure, pd.DataFrame]
"""A figure and the values that it plots, as `Chapter.figure` takes them."""

_MARKERS = "os^vPX*"
_SHARES = (-0.05, 1.05)


def panels(
    count: int, height: float, columns: int | None = None, **shared: Any
) -> tuple[Figure, list[Any]]:
    """Return a figure as wide as the page, and its panels in lines of `height` inches."""
    columns = min(columns or count, count)
    lines = -(-count // columns)
    size = WIDTH, 0.8 + height * lines
    figure, grid = plt.subplots(lines, columns, figsize=size, squeeze=False, **shared)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


def with_legend(figure: Figure, **style: Any) -> Figure:
    """Put one legend over the figure, for everything that has a label in some panel."""
    figure.legends.clear()
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    if keys := {label: handle for pair in pairs for handle, label in pair}:
        figure.legend(keys.values(), keys, loc="outside upper center", **{"ncols": 5} | style)
    return figure


def dot_panels(
    cells: pd.DataFrame,
    label: str = "",
    *,
    panel: str | list[str] | None = None,
    group: str | None = None,
    lines: pd.Index | None = None,
    columns: int | None = None,
    shares: bool = False,
    bars: bool = False,
) -> Figure:
    """Draw each cell as a dot, on the line that the first level of its index names.

    Parameters
    ----------
    cells : DataFrame
        Several on one line, such as those of several seeds, show through each other.
    label : str
        What all panels measure, on one scale. Without it, each is labelled by its own name.
    panel, group : str or list, optional
        The columns that give a cell its panel, and its colour within a line.
    lines : Index, optional
        The order of the lines; by default that of the cells.
    columns : int, optional
        The most panels side by side.
    shares : bool
        Whether the scale runs from 0 to 1.
    bars : bool
        Whether to draw bars in place of dots.
    """
    cells = cells.set_axis(cells.index.get_level_values(0).astype(str)).rename_axis(None)
    lines, parts = cells.index.unique() if lines is None else lines, _parts(cells, panel)
    depth = cells.groupby(level=0)[group].nunique().max() if group else 1
    height = len(lines) * (0.19 + 0.04 * depth) + 0.3
    figure, grid = panels(len(parts), height, columns, sharex=bool(label), sharey=True)
    for axes, (name, part) in zip(grid, parts.items(), strict=True):
        draw_dots(axes, part, lines, group, bars)
        say_if_empty(axes, part["measured"])
        if label:
            axes.set_title(name)
        else:
            axes.set_xlabel(_wrapped(name, len(grid)))
        if shares:
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
            axes.set_xlim(_SHARES)
    if label:
        figure.supxlabel(label, size="medium")
    return with_legend(figure)


def draw_dots(
    axes: Axes, cells: pd.DataFrame, lines: pd.Index, group: str | None = None, bars: bool = False
) -> None:
    """Draw one panel of `dot_panels`, whose `lines` run from the top."""
    groups = _parts(cells, group)
    step = 0.7 / len(groups) if cells.index.has_duplicates else 0
    for n, (name, own) in enumerate(groups.items()):
        places = lines.get_indexer(own.index) + step * (n - (len(groups) - 1) / 2)
        colours = colours_of(groups if group else lines)
        colour = colours[name] if group else [colours[line] for line in own.index]
        if bars:
            axes.barh(places, own["measured"].fillna(0), color=colour)
        elif own["measured"].notna().any():
            style: dict[str, Any] = {"marker": _MARKERS[n % len(_MARKERS)], "label": name}
            style["alpha"] = 0.6 if own.index.has_duplicates else 1
            axes.scatter(own["measured"], places, 32, colour, lw=0, zorder=3, **style)
        if "low" in own:
            axes.hlines(places, own["low"], own["high"], colour, lw=1.5)
        if "reported" in own:
            _draw_reported(axes, own, places)
    axes.set_yticks(range(len(lines)), lines)
    axes.set_ylim(len(lines) - 0.4, -0.6)
    if step and len(groups) > 1:  # Bands tell better than rules which line a dot belongs to.
        axes.grid(visible=False, axis="y")
        for place in range(0, len(lines), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#F4F4F4", zorder=0)


def _draw_reported(axes: Axes, cells: pd.DataFrame, places: Any) -> None:
    floor = cells.reindex(columns=["bound"])["bound"].eq("≥")
    for label, marker, chosen in ("Reported", "D", ~floor), ("Reported: at least", ">", floor):
        if (values := cells["reported"].where(chosen)).notna().any():
            style: dict[str, Any] = PAPER_MARKER | {"marker": marker, "label": label}
            axes.plot(values, places, **style)


def line_panels(
    cells: pd.DataFrame,
    x: str,
    label: str,
    *,
    group: str,
    panel: str | list[str] | None = None,
    columns: int | None = None,
) -> Figure:
    """Draw a share against the column `x`, with a line for each `group`, as in `dot_panels`.

    Several cells at one place, such as those of several seeds, show as their mean and range.
    """
    parts, colours = _parts(cells, panel), colours_of(cells[group].unique())
    height = 1.6 if len(parts) > 2 * (columns or len(parts)) else 2.3
    figure, grid = panels(len(parts), height, columns, sharex=True, sharey=True)
    for axes, (title, part) in zip(grid, parts.items(), strict=True):
        for (name, own), marker in zip(_parts(part, group).items(), cycle(_MARKERS)):
            at = own.groupby(x, sort=False)
            low, high = (at[end if end in own else "measured"] for end in ("low", "high"))
            means = at["measured"].mean()
            axes.plot(means, marker=marker, markersize=4, color=colours[name], label=name)
            axes.vlines(means.index, low.min(), high.max(), colours[name], lw=0.9)
        if "reported" in part and part["reported"].notna().any():
            axes.plot(part[x], part["reported"], **PAPER_MARKER, label="Reported")
        axes.set_title(_wrapped(title, columns or len(grid)), size="medium")
        axes.set(ylim=_SHARES, xmargin=0.1)
        say_if_empty(axes, part["measured"])
    figure.supxlabel(x, size="medium")
    figure.supylabel(label, size="medium")
    return with_legend(figure, ncols=4)


def say_if_empty(axes: Axes, values: pd.Series) -> None:
    """Explain an empty panel."""
    if values.isna().all():
        axes.text(0.5, 0.5, "no value", ha="center", color=SLATE, transform=axes.transAxes)


def _parts(cells: pd.DataFrame, by: str | list[str] | None) -> dict[str, pd.DataFrame]:
    groups = cells.groupby(by, sort=False) if by else [("", cells)]
    return {", ".join(key) if isinstance(key, tuple) else key: part for key, part in groups}


def _wrapped(name: str, side_by_side: int) -> str:
    return textwrap.fill(name, 70 // side_by_side)
