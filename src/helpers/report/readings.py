"""A paper's headline result under each reading of what the paper leaves open."""

import textwrap
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from helpers.report.claim_text import FINDINGS, measured_text
from helpers.report.claims import accepted_range
from helpers.report.theme import BLUE, GREY, ORANGE, WIDTH

COLUMNS = ["id", "row", "metric", "choice", "reading", "sound", "reported", "measured"]
COLUMNS += ["sd", "low", "high", "verdict", "data", "source"]

_TOLERANCE: dict[str, Any] = {"color": GREY, "alpha": 0.35, "linewidth": 0}
_STYLES: dict[bool, dict[str, Any]] = {
    True: {"color": BLUE, "marker": "o", "label": "A sound reading"},
    False: {"color": ORANGE, "marker": "X", "label": "An unsound protocol"},
}


def specification_curve(readings: pd.DataFrame) -> Figure:
    """Plot a panel for each claim and a line for each reading, in the order of the first panel."""
    readings = readings.assign(name=readings["choice"] + ": " + readings["reading"])
    ids = readings["id"].unique()
    order = readings.drop_duplicates("name").sort_values(["sound", "measured"], kind="stable")
    # A gap sets the unsound protocols apart, below the rest.
    places = pd.Series(np.arange(len(order)) + order["sound"].to_numpy(), order["name"])
    figure, panels = plt.subplots(
        1, len(ids), figsize=(WIDTH, 1.6 + 0.24 * len(order)), sharey=True, squeeze=False
    )
    for axes, claim in zip(panels[0], ids, strict=True):
        _panel(axes, readings[readings["id"] == claim], places, 48 // len(ids))
    panels[0, 0].set_yticks(places, places.index)
    panels[0, 0].set_ylim(places.min() - 0.7, places.max() + 0.7)
    keys: list[Any] = [Line2D([], [], **_STYLES[sound]) for sound in readings["sound"].unique()]
    if readings["measured"].notna().any():
        keys += [Line2D([], [], color="black", label="Reported")]
        keys += [Patch(label="Tolerance", **_TOLERANCE)]
    figure.legend(handles=keys, loc="outside lower center", ncols=4)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, places: pd.Series, width: int) -> None:
    claim = rows.iloc[0]
    for sound, part in rows.groupby("sound"):
        errors = [part["measured"] - part["low"], part["high"] - part["measured"]]
        style = _STYLES[bool(sound)]
        axes.errorbar(
            part["measured"], places[part["name"]], xerr=np.abs(errors), ls="none", ms=5, **style
        )
    if not rows["sound"].all():
        axes.axhline(places[rows.loc[~rows["sound"], "name"]].max() + 1, color=GREY, linestyle=":")
    label = claim["metric"] + " (%)" * (claim["kind"] == "percent")
    title = "" if claim["exhibit"] == "conclusion" else claim["row"]
    axes.set(xlabel=textwrap.fill(label, width), title=textwrap.fill(title, width))
    if rows["measured"].isna().all():
        axes.text(0.5, 0.5, "Needs\nreal data", ha="center", transform=axes.transAxes)
        return
    axes.axvline(claim["reported"], color="black", linewidth=1)
    accepted = accepted_range(claim["kind"], claim["reported"], claim["rounding"])
    if np.isfinite(accepted).all():
        axes.axvspan(*accepted, **_TOLERANCE)


def agreement(readings: pd.DataFrame) -> str:
    """Say, for each claim, whether every sound reading gives the same verdict."""
    lines = []
    for _, rows in readings[readings["sound"]].groupby("id", sort=False):
        claim, verdicts = rows.iloc[0], rows["verdict"]
        counts = (
            verdicts.replace(FINDINGS) if claim["exhibit"] == "conclusion" else verdicts
        ).value_counts()
        if len(counts) == 1:
            outcome = f"*{counts.index[0]}* under all {len(rows)} sound readings"
        else:
            split = ", ".join(f"*{verdict}* under {n}" for verdict, n in counts.items())
            outcome = f"the verdict depends on the reading: {split}"
        ends = dict.fromkeys(map(measured_text, rows["measured"].agg(["min", "max"])))
        ours = f"ours is {' to '.join(ends)}; " if rows["measured"].notna().any() else ""
        lines.append(f"- **{claim['row'].rstrip('.')}, {claim['metric']}:** {ours}{outcome}.")
    return "\n".join(lines)
