"""One picture for each paper: its abstract's numbers beside ours, under every reading."""

import textwrap

import numpy as np
import pandas as pd

from helpers.report.claims import TESTED
from helpers.report.plots import Plot, draw_dots, panels, with_legend
from helpers.report.scorecard import Scorecard
from helpers.report.sentences import listed
from helpers.report.theme import CYAN

_VALUES = ["reported", "measured", "low", "high", "lowest", "highest"]


def tested_rates(card: Scorecard, paper: str) -> pd.DataFrame:
    """Return the abstract's claims that have a verdict and can be put in per cent."""
    rows = card.claims.query("paper == @paper and exhibit == 'abstract' and kind != 'count'")
    is_rate = (rows["kind"] == "percent") | (rows["reported"].abs() <= 1)
    return rows[rows["verdict"].isin(TESTED) & is_rate]


def summary_figure(card: Scorecard, paper: str) -> Plot:
    """Draw the `tested_rates`."""
    rows = tested_rates(card, paper)
    names = rows["row"] + ": " + rows["metric"]
    values = rows[_VALUES].mul(np.where(rows["kind"] == "percent", 1, 100), axis="index")
    cells = values.set_axis([textwrap.fill(name, 36) for name in names])
    figure, (axes,) = panels(1, 0.5 * len(rows) + 0.2)
    band = range(len(rows)), values["lowest"], values["highest"]
    if (rows["readings"] > 1).any():
        axes.hlines(*band, CYAN, linewidth=9, alpha=0.6, label="Other sound readings")
    draw_dots(axes, cells.assign(kind="The book's reading"), cells.index, "kind")
    axes.set_xlabel("Per cent")
    for place, claim in enumerate(rows.to_dict("records")):
        choices = listed(claim["depends_on"].split("; "))
        words = f"depends on {choices}" if choices else claim["verdict"]
        words = textwrap.fill(words, 26, max_lines=3, placeholder=" …")
        axes.text(1.01, place, words, transform=axes.get_yaxis_transform(), va="center", size=9)
    return with_legend(figure), values.assign(name=names, **rows[["verdict", "data"]])
