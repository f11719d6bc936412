"""A paper's headline result under each reading of what the paper leaves open."""

import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.origin import with_origin
from helpers.report.claim_text import measured_text, printed
from helpers.report.claims import accepted_range
from helpers.report.plots import dot_panels, with_legend
from helpers.report.theme import GREY

COLUMNS = ["id", "row", "metric", "choice", "reading", "sound", "reported", "measured"]
COLUMNS += ["sd", "low", "high", "verdict", "data", "source"]


def as_readings(claims: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Lay out the claims of sound readings, named ``"choice: reading"``, for `Chapter.readings`."""
    parts = []
    for name, own in claims.items():
        choice, reading = name.split(": ")
        parts.append(own.assign(choice=choice, reading=reading, sound=True))
    return with_origin(pd.concat(parts, ignore_index=True), claims)


def specification_curve(readings: pd.DataFrame) -> Figure:
    """Plot a panel for each claim and a line for each reading, in the order of the first panel."""
    cells = readings.set_axis(readings["choice"] + ": " + readings["reading"])
    cells["protocol"] = np.where(cells["sound"], "A sound reading", "An unsound protocol")
    first = cells[~cells.index.duplicated()].sort_values(["sound", "measured"], ascending=False)
    claims = readings.drop_duplicates("id")
    figure = dot_panels(
        cells.drop(columns="reported"), panel="id", group="protocol", lines=first.index
    )
    figure.set_figheight(figure.get_figheight() + 0.8)  # For the titles.
    for axes, (_, claim) in zip(figure.axes, claims.iterrows(), strict=True):
        label = claim["metric"] + " (%)" * (claim["kind"] == "percent")
        title = "" if claim["exhibit"] == "conclusion" else claim["row"]
        width = 48 // len(claims)
        axes.set(xlabel=textwrap.fill(label, width), title=textwrap.fill(title, width))
        if claim["data"] != "simulated":
            axes.axvline(claim["reported"], color="black", linewidth=1, label="Reported")
            least, most = accepted_range(claim["kind"], claim["reported"], claim["rounding"])
            if np.isfinite(most - least):
                axes.axvspan(least, most, color=GREY, alpha=0.35, linewidth=0, label="Tolerance")
    return with_legend(figure)


def agreement(readings: pd.DataFrame) -> str:
    """Say, for each claim, whether every sound reading gives the same verdict."""
    lines = []
    for _, rows in readings[readings["sound"]].groupby("id", sort=False):
        claim, counts = rows.iloc[0], printed(rows)["verdict"].value_counts()
        if len(counts) == 1:
            outcome = f"*{counts.index[0]}* under all {len(rows)} sound readings"
        else:
            split = ", ".join(f"*{verdict}* under {n}" for verdict, n in counts.items())
            outcome = f"the verdict depends on the reading: {split}"
        ends = dict.fromkeys(map(measured_text, rows["measured"].agg(["min", "max"])))
        ours = f"ours is {' to '.join(ends)}; " if rows["measured"].notna().any() else ""
        lines.append(f"- **{claim['row'].rstrip('.')}, {claim['metric']}:** {ours}{outcome}.")
    return "\n".join(lines)
