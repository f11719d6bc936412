"""The figures and claims of the IFRSCAD complexity chapter."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from helpers.report.theme import WIDTH, method_colour
from helpers.studies.ifrscad.timing import FAST, MCAD_ROOT, MCAD_TENTH, PLAIN, fit_exponents

_FORMS = {"IFRSCAD": PLAIN, "MCAD": MCAD_ROOT}  # What the paper means by each name.


def growth_figure(times: pd.DataFrame, over: str, reported: pd.DataFrame) -> Figure:
    """Draw times on logarithmic axes, with fitted power laws and the `reported` exponents."""
    figure, axes = plt.subplots(figsize=(WIDTH, 3.8))
    slopes = dict(zip(reported["row"].map(_FORMS), reported["reported"], strict=True))
    handles = []
    exponents = fit_exponents(times, over)
    for form, fit in exponents.iterrows():
        own = times[times["form"] == form].sort_values(over)
        sizes, seconds = own[over].to_numpy(float), own["seconds"].to_numpy()
        colour, variant = method_colour(form.split(",")[0]), form in (FAST, MCAD_TENTH)
        spread = np.abs(own[["fastest", "slowest"]].to_numpy().T - seconds)
        axes.errorbar(sizes, seconds, spread, fmt="none", color=colour, lw=0.9)
        line: dict[str, Any] = {"color": colour, "linestyle": "--" if variant else "-"}
        marker: dict[str, Any] = {"marker": "s", "mfc": "white"} if variant else {"marker": "o"}
        axes.plot(sizes, fit["constant"] * sizes ** fit["exponent"], **line)
        axes.plot(sizes, seconds, linestyle="none", color=colour, **marker)
        label = f"{form}\n{exponent_text(exponents, form)}"
        handles += axes.plot([], [], label=label, **line, **marker)
        if form in slopes:
            # The paper gives a slope and no times, so the line starts from our first point.
            ends = np.minimum(sizes[[0, -1]], 8 * sizes[0])
            claimed = seconds[0] * (ends / ends[0]) ** slopes[form]
            label = f"Reported: {slopes[form]:g}"
            handles += axes.plot(ends, claimed, ":", color=colour, label=label)
    axes.set(xscale="log", yscale="log", xlabel=over.capitalize(), ylabel="CPU seconds to fit")
    if over == "attributes":
        axes.set_xticks(times[over].unique())
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    figure.legend(handles=handles, loc="outside right center", title="Exponent (95% interval)")
    return figure


def exponent_claims(exponents: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Round exponents to whole numbers, as "linear", "quadratic" and "cubic" are."""
    fits = exponents.loc[[_FORMS[name] for name in names]]
    metrics, rounded = "rounded exponent of " + fits["over"], fits["exponent"].round()
    return pd.DataFrame({"row": names, "metric": metrics, "measured": rounded})


def conclusion_claims(exponent_gap: float, time_ratio: float) -> pd.DataFrame:
    """Return the numbers that test the paper's two conclusions about running time."""
    rows = [
        (
            "IFRSCAD's running time depends more on the rows than on the attributes.",
            "exponent of rows minus exponent of attributes",
            exponent_gap,
        ),
        (
            "On large data IFRSCAD is faster than MCAD.",
            "time of IFRSCAD over time of MCAD",
            time_ratio,
        ),
    ]
    return pd.DataFrame(rows, columns=["row", "metric", "measured"])


def exponent_text(exponents: pd.DataFrame, form: str) -> str:
    """Print a form's exponent with its interval."""
    return "{exponent:.2f} ({low:.2f} to {high:.2f})".format_map(exponents.loc[form])
