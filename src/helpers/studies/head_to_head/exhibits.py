"""The head-to-head chapter's tables and figures for one track."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.bench.comparison import rank_diagram
from helpers.evaluation.estimates import over_splits
from helpers.evaluation.splits import sizes_text
from helpers.evaluation.trial import Trials
from helpers.report.chapter import Chapter
from helpers.report.exhibits import caveat
from helpers.report.plots import dot_panels, panels
from helpers.report.sentences import listed
from helpers.report.theme import method_label
from helpers.studies.head_to_head.standings import by_group

_MOST_SETS, _LONGEST_NAME = 24, 18
_CELL_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "size": 7.5, "in_layout": False}
_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor", "size": 8}


def show_standings(
    chapter: Chapter, name: str, table: pd.DataFrame, caption: str, data: Trials
) -> None:
    """Show standings with the methods' printed names, and without tests or empty columns."""
    hidden = [*table.columns[table.isna().all()], "critical_difference", "behind"]
    shown = table.rename(index=method_label, level="method")
    chapter.table(name, shown, caption, data=data, digits=3, missing="–", hidden=hidden)


def show_track(
    chapter: Chapter, track: str, trials: Trials, results: pd.DataFrame, table: pd.DataFrame
) -> None:
    """Show one track's standings (`table`), its ROC AUCs by data set and its ranks."""
    name, title = track.replace(" ", "_"), track.capitalize()
    title += f", on {sizes_text(trial.split for trial in trials)}"
    caption = f"{title}: means over each group's data sets."
    show_standings(chapter, f"{name}_standings", table, caption, trials)

    order = table["mean rank"].groupby("method").mean().sort_values().index
    aucs = {g: over_splits(part, "ROC AUC").T.loc[order] for g, part in by_group(results).items()}
    caption = f"{title}: ROC AUC (%) on up to {_MOST_SETS} sets a group. Red is worse than chance."
    plotted = pd.concat(aucs.values(), axis=1)
    heatmap = auc_heatmap({group: part.iloc[:, :_MOST_SETS] for group, part in aucs.items()})
    chapter.figure(f"{name}_aucs", heatmap, plotted, caption, data=trials)

    differences = table["critical_difference"].groupby("group", sort=False).first()
    ranks = table["mean rank"].unstack("group").loc[order, list(aucs)]
    plotted = table[["mean rank", "critical_difference"]]
    caption = f"{title}: mean ranks. Nemenyi's test cannot tell those in a band from the best."
    figure = rank_diagram(
        ranks.rename(index=method_label).add_suffix(" sets"), differences, "ROC AUC"
    )
    chapter.figure(f"{name}_ranks", figure, plotted, caption, data=trials)

    lines = []
    for group, column in ranks.items():
        behind = ", ".join(map(method_label, order[table["behind"][group][order]]))
        gap = f"Significantly behind: {behind}" if behind else "No gap is significant"
        first = listed(map(method_label, order[np.isclose(column, column.min())]))
        lines.append(f"- First on the {group} sets: {first}. {gap}.")
    chapter.say(f"{caveat(trials)}By mean rank:\n\n" + "\n".join(lines))


def gains_figure(gains: pd.DataFrame) -> Figure:
    """Plot the `gains` of each track's members, with a panel and a scale for each group."""
    lines = [f"{track.capitalize()}: {member}" for track, member in gains.index]
    cells = gains.set_axis(lines).assign(group="Gain on the " + gains["group"].to_numpy() + " sets")
    figure = dot_panels(cells, panel="group", group="metric", columns=2)
    for axes in figure.axes:
        axes.axvline(0, color="k", linewidth=0.8)
    return figure


def auc_heatmap(aucs: Mapping[str, pd.DataFrame]) -> Figure:
    """Plot, for each group, each method's (row's) ROC AUC on each data set (column)."""
    methods, sets = max(table.shape for table in aucs.values())
    figure, grid = panels(len(aucs), 0.8 + 0.19 * methods, columns=1)
    for axes, (group, table) in zip(grid, aucs.items(), strict=True):
        values = 100 * table.to_numpy()
        axes.pcolormesh(values, vmin=0, vmax=100, cmap="RdBu", edgecolors="w", linewidth=0.5)
        for (row, column), value in np.ndenumerate(values):
            colour = "w" if abs(value - 50) > 30 else "k"
            axes.text(column + 0.5, row + 0.55, f"{value:.0f}", color=colour, **_CELL_TEXT)
        names = table.columns.str.removeprefix(f"{group} ").str[:_LONGEST_NAME]
        axes.set_xticks(np.arange(table.shape[1]) + 0.5, names, **_SLANTED)
        axes.set_yticks(np.arange(methods) + 0.5, table.index.map(method_label), size=8)
        axes.set(xlim=(0, max(sets, 8)), ylim=(methods, 0), frame_on=False)
        axes.set_title(f"{group} sets", loc="left")
        axes.grid(False)
    return figure
