"""The head-to-head chapter's figures and its closing advice."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from helpers.report.chapter import Chapter
from helpers.report.exhibits import caveat
from helpers.report.theme import WIDTH, method_colour, method_label
from helpers.studies.head_to_head.protocol import (
    BASELINE,
    LABELLED,
    NO_LABELS,
    by_dataset,
    standings,
)
from helpers.studies.head_to_head.ranks import critical_difference, tied_groups


def show_track(chapter: Chapter, results: pd.DataFrame, track: str, *, data: Any) -> None:
    """Add one track's standings, its ROC AUCs by data set and its ranks to the chapter."""
    rows, name = results[results["track"] == track], track.replace(" ", "_")
    table = standings(rows)
    caption = f"{track.capitalize()}: means over the data sets, best rank first."
    shown = table.rename(index=method_label)
    chapter.table(f"{name}_standings", shown, caption, data=data, digits=3, missing="–")

    aucs = by_dataset(rows).T.loc[table.index]
    caption = f"{track.capitalize()}: ROC AUC on each data set. Red is worse than chance."
    chapter.figure(f"{name}_aucs", auc_heatmap(aucs), aucs, caption, data=data)

    ranks, difference = table["mean rank"], critical_difference(*aucs.shape)
    figure = critical_difference_diagram(ranks, difference)
    plotted = ranks.to_frame().assign(critical_difference=difference)
    caption = f"{track.capitalize()}: the critical-difference diagram."
    chapter.figure(f"{name}_ranks", figure, plotted, caption, data=data)

    behind = [method_label(method) for method in ranks.index[ranks - ranks.min() >= difference]]
    gap = f"Significantly behind it: {', '.join(behind)}" if behind else "No gap is significant"
    chapter.say(
        f"{caveat(data)}{shown.index[0]} ranks first, with a mean ROC AUC of "
        f"{shown['ROC AUC'].iloc[0]:.3f}. {gap}. The hardest data set is "
        f"{aucs.max().idxmin()}, where the best method reaches {aucs.max().min():.3f}."
    )


def critical_difference_diagram(ranks: pd.Series, difference: float) -> Figure:
    """Plot mean ranks, with a bar joining each run of methods that chance could reorder."""
    ranks = ranks.sort_values()
    groups = tied_groups(ranks, difference)
    figure, axes = plt.subplots(figsize=(WIDTH, 1.1 + 0.23 * (len(ranks) + len(groups))))
    for row, (method, rank) in enumerate(ranks.items()):
        axes.plot([rank, rank], [row, len(ranks) + len(groups)], color="#CCCCCC", linewidth=0.7)
        axes.plot(rank, row, "o", color=method_colour(method), markersize=8, markeredgecolor="k")
        label = f"{method_label(method)} ({rank:.1f})"
        axes.annotate(label, (rank, row), xytext=(8, 0), textcoords="offset points", va="center")
    for row, group in enumerate(groups, start=len(ranks)):
        axes.plot(ranks[[group[0], group[-1]]], [row, row], color="black", linewidth=3)
    axes.set(xlim=(1, max(len(ranks), ranks.max() + 0.3 * len(ranks))), yticks=[])
    axes.set(ylim=(len(ranks) + len(groups), -0.8), xticks=range(1, len(ranks) + 1))
    axes.set_xlabel(f"Mean rank by ROC AUC; 1 is best. Critical difference: {difference:.1f}")
    axes.grid(False)
    sns.despine(ax=axes, left=True)
    return figure


def auc_heatmap(aucs: pd.DataFrame) -> Figure:
    """Plot ROC AUC for each method (rows) on each data set (columns), centred on chance."""
    figure, axes = plt.subplots(figsize=(WIDTH, 1.2 + 0.27 * len(aucs)))
    sns.heatmap(
        100 * aucs.rename(index=method_label),
        vmin=0,
        vmax=100,
        cmap="RdBu",
        annot=True,
        fmt=".0f",
        annot_kws={"size": 8},
        linewidths=0.5,
        cbar_kws={"label": "ROC AUC (%)", "pad": 0.02},
        ax=axes,
    )
    axes.set(xlabel="", ylabel="")
    plt.setp(axes.get_xticklabels(), rotation=40, ha="right", rotation_mode="anchor")
    return figure


def advice(results: pd.DataFrame) -> pd.DataFrame:
    """Return the method that measured best in each situation, and the runner-up."""
    # PyOD's Isolation Forest grows the same trees as ours, and would take second place to it.
    tables = {
        track: standings(rows).drop(index="pyod-iforest", errors="ignore")
        for track, rows in results.groupby("track")
    }
    readable = tables[LABELLED].filter(["rulebook", "fcbct-plus", "fcbct", "ifrscad"], axis=0)
    situations = [
        ("You have no labels", tables[NO_LABELS], "mean rank"),
        ("No labels, and few alerts can be read", tables[NO_LABELS], "found at 1%"),
        ("No labels, and fitting must be quick", tables[NO_LABELS], "fit s"),
        ("You have rows known to be normal", tables[BASELINE], "mean rank"),
        ("A baseline, and few alerts can be read", tables[BASELINE], "found at 1%"),
        ("You have labels", tables[LABELLED], "mean rank"),
        ("Labels, and you expect new attacks", tables[LABELLED], "new types at 1%"),
        ("Labels, and one tree or rule list must decide", readable, "mean rank"),
    ]
    rows = []
    for situation, table, metric in situations:
        best = table[metric].sort_values(ascending=metric in {"mean rank", "fit s"}).head(2)
        if best.notna().all():  # Only some data sets have new attack types.
            digits = 3 if metric == "fit s" else 2
            picks = [f"{method_label(name)} ({value:.{digits}f})" for name, value in best.items()]
            rows.append([situation, metric, *picks])
    return pd.DataFrame(rows, columns=["situation", "judged by", "first", "second"])
