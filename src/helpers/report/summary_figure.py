"""One picture for each paper: its headline numbers beside ours, and all its verdicts."""

import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.report.claim_text import FINDINGS
from helpers.report.plots import draw_dots
from helpers.report.scorecard import GROUPS, Scorecard
from helpers.report.theme import GREY, VERDICT_COLOURS, WIDTH

_COLUMNS = ["name", "reported", "measured", "low", "high", "verdict", "data"]
_CONCLUSIVE = ("reproduced", "worse")


def summary_figure(card: Scorecard, paper: str) -> tuple[Figure, pd.DataFrame, str]:
    """Return the figure, what it plots and its caption.

    A paper that was not tested shows where its own numbers disagree, if they do.
    """
    tested, audit = card.is_tested(paper), _failed_checks(card, paper)
    audited = not tested and len(audit) > 0
    rows = audit if audited else _headlines(card, paper)
    counts = card.counts.loc[paper].drop(GROUPS["data"], errors="ignore")
    heights = [0.36 * len(rows) + 0.3, *[0.3 * len(counts)] * tested]
    figure, panels = plt.subplots(
        len(heights),
        figsize=(WIDTH, sum(heights) + 0.9 * len(heights)),
        height_ratios=heights,
        squeeze=False,
    )
    _beside(panels[0, 0], rows, "Its other numbers allow" if audited else "Measured")
    if tested:
        _verdict_bars(panels[1, 0], counts)
    caption = "The abstract's numbers beside ours, with 95% intervals" + (
        ". Below, the verdicts on all claims: a rival that does better counts against the paper."
        if tested
        else ". None is tested in this build."
    )
    return figure, rows, "Numbers that the paper's other numbers rule out." if audited else caption


def _headlines(card: Scorecard, paper: str) -> pd.DataFrame:
    rows = card.claims.query("paper == @paper and exhibit == 'abstract'")
    values = rows[["reported", "measured", "low", "high"]]
    values = values.mul(np.where(rows["kind"] == "percent", 1, 100), axis="index")
    values.loc[rows["verdict"] == "not tested", ["measured", "low", "high"]] = np.nan
    one_row = rows["row"].nunique() == 1
    names = rows["metric"] if one_row else rows["row"] + ": " + rows["metric"]
    status = rows["data"].where(values["measured"].notna(), "none")
    return values.assign(name=names, verdict=rows["verdict"], data=status)[_COLUMNS]


def _failed_checks(card: Scorecard, paper: str) -> pd.DataFrame:
    """Return the stated relations between rates that fail by more than a point."""
    path = card.results / paper / "audit.csv"
    if not path.exists():
        return pd.DataFrame(columns=_COLUMNS)
    failed = pd.read_csv(path).query(
        "grade == 'major' and basis == 'stated' and 0 <= reported <= 1 and 0 <= implied <= 1"
    )
    failed = failed.nlargest(6, "gap")
    table = 100 * failed[["reported", "implied"]].rename(columns={"implied": "measured"})
    table = table.assign(name=failed["where"] + ": " + failed["check"], verdict="", data="none")
    return table.reindex(columns=_COLUMNS)


def _beside(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    cells = rows.set_axis([textwrap.fill(name, 48) for name in rows["name"]]).assign(kind=label)
    axes.hlines(range(len(rows)), rows["reported"], rows["measured"], GREY, linewidth=1)
    draw_dots(axes, cells, cells.index, "kind")
    axes.set_xlabel("Per cent")
    axes.tick_params(axis="y", labelsize="small")
    for place, verdict in enumerate(rows["verdict"]):
        axes.text(
            1.01, place, verdict, transform=axes.get_yaxis_transform(), va="center", size="small"
        )
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)


def _verdict_bars(axes: Axes, counts: pd.DataFrame) -> None:
    shares = counts.div(counts.sum(axis="columns"), axis="index")
    starts = shares.cumsum(axis="columns") - shares
    for verdict in counts.columns[counts.any()]:
        colour = VERDICT_COLOURS[verdict]
        label = f"{verdict}, or {FINDINGS[verdict]}" if verdict in _CONCLUSIVE else verdict
        bars = axes.barh(
            counts.index, shares[verdict], left=starts[verdict], color=colour, label=label
        )
        labels = counts[verdict].astype(str).where(shares[verdict] > 0.03, "")
        pale = verdict in {"not comparable", "not tested", "reproduced"}
        axes.bar_label(bars, labels, label_type="center", color="black" if pale else "white")
    axes.set(xlim=(0, 1), xticks=[], ylim=(len(counts) - 0.5, -0.5))
    axes.grid(visible=False)
    axes.legend(loc="upper left", bbox_to_anchor=(0, 0), ncols=3, fontsize="small")
