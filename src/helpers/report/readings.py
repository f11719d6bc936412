"""A paper's headline result under each reading of what the paper leaves open."""

import textwrap
from collections.abc import Container, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.evaluation.origin import with_origin
from helpers.report.claims import accepted_range
from helpers.report.plots import dot_panels, with_legend
from helpers.report.theme import GREY

BOOK = "all choices: the book's"
"""The name of the first reading, whose values the tables show."""

COLUMNS = ["id", "row", "metric", "choice", "reading", "sound", "reported", "measured"]
COLUMNS += ["sd", "low", "high", "verdict", "data", "source"]


def as_readings(claims: Mapping[str, pd.DataFrame], unsound: Container[str] = ()) -> pd.DataFrame:
    """Stack the claims or cells of readings that are named ``"choice: reading"``, `BOOK` first."""
    parts = []
    for name, own in claims.items():
        choice, reading = name.split(": ")
        parts.append(own.assign(choice=choice, reading=reading, sound=name not in unsound))
    return with_origin(pd.concat(parts), claims)


def specification_curve(readings: pd.DataFrame) -> Figure:
    """Plot a panel for each claim, and a line for each reading."""
    choices = readings["choice"].str[0].str.upper() + readings["choice"].str[1:]
    cells = readings.set_axis(choices + ": " + readings["reading"])
    cells["protocol"] = np.where(cells["sound"], "A sound reading", "An unsound protocol")
    lines = cells.sort_values("sound", ascending=False, kind="stable").index.unique()
    claims = readings.drop_duplicates("id")
    figure = dot_panels(cells.drop(columns="reported"), panel="id", group="protocol", lines=lines)
    figure.set_figheight(figure.get_figheight() + 0.8)  # For the titles.
    for axes, (_, claim) in zip(figure.axes, claims.iterrows(), strict=True):
        label = (
            claim["metric"][0].upper() + claim["metric"][1:] + " (%)" * (claim["kind"] == "percent")
        )
        title = "" if claim["exhibit"] == "conclusion" else claim["row"]
        width = 52 // len(claims)
        axes.set(xlabel=textwrap.fill(label, width), title=textwrap.fill(title, width))
        sizes = readings.loc[readings["id"] == claim["id"], "measured"].abs()
        if sizes.max() > 0.1 and sizes.median() < 0.02 and claim["reported"] == 0:
            axes.set_xscale("symlog", linthresh=0.01)  # One far lead would hide all the others.
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(axis="x", labelsize="small")
        if claim["data"] != "simulated":
            axes.axvline(claim["reported"], color="black", linewidth=1, label="Reported")
            least, most = accepted_range(claim["kind"], claim["reported"], claim["rounding"])
            if np.isfinite(most - least):
                axes.axvspan(least, most, color=GREY, alpha=0.35, linewidth=0, label="Tolerance")
    return with_legend(figure)
