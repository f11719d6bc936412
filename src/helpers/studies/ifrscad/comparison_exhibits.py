"""The tables, bar charts and claims of the IFRSCAD comparison."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.report.chapter import Chapter
from helpers.report.exhibits import exhibit_title, overall_status, sources_of
from helpers.report.theme import PAPER_MARKER, WIDTH, method_colour
from helpers.studies.ifrscad.comparison import PAPER_METHODS, attribute_trend, standings
from helpers.studies.ifrscad.protocol import RATES

Studied = Mapping[str, tuple[pd.DataFrame, Any]]
"""For each of the paper's two data sets, the results in its table and the data behind them."""

_CLAIM_COLUMNS = ["row", "metric", "measured", "sd"]


def paper_table(results: pd.DataFrame) -> pd.DataFrame:
    """Lay out one split's results like Tables 2 and 3: by method, the most attributes first."""
    groups = results.groupby("method", sort=False)
    table = pd.concat(group.sort_values("attributes", ascending=False) for _, group in groups)
    return table[["method", "attributes", *RATES]].reset_index(drop=True)


def beside_paper(results: pd.DataFrame, reported: pd.DataFrame) -> pd.DataFrame:
    """Return one method's rates, each line followed by the paper's if `reported` holds it."""
    rates = _long(results).merge(reported, how="left")
    lines = [
        rates.pivot(index="attributes", columns="metric", values=source).assign(source=source)
        for source in ("measured", "reported")
        if source == "measured" or not reported.empty
    ]
    table = pd.concat(lines).sort_index(ascending=False, kind="stable")
    return table[["source", *RATES]].reset_index().rename_axis(columns=None)


def side_by_side(results: pd.DataFrame, index: Sequence[str], value: str) -> pd.DataFrame:
    """Return `value` with one column per method, rows and columns in their given order."""
    wide = results.pivot(index=list(index), columns="method", values=value).reset_index()
    in_order = results[list(index)].drop_duplicates().merge(wide)
    return in_order[[*index, *results["method"].unique()]]


def table_claims(results: pd.DataFrame) -> pd.DataFrame:
    """Return the six methods' rates under the names of the paper's cells."""
    rates = _long(results)
    return rates.loc[rates["method"].isin(PAPER_METHODS), _CLAIM_COLUMNS]


def quoted_claims(studied: Studied, metrics: Sequence[str]) -> pd.DataFrame:
    """Return IFRSCAD's percentages with all attributes, which the paper quotes in its text."""
    rows = []
    for name, (results, data) in studied.items():
        own = results[results["method"] == "IFRSCAD"].nlargest(1, "attributes").iloc[0]
        status = overall_status(sources_of(data))
        rows += [(name, m, 100 * own[m], 100 * own[f"{m} sd"], status) for m in metrics]
    return pd.DataFrame(rows, columns=[*_CLAIM_COLUMNS, "data"])


def conclusion_claims(studied: Studied) -> pd.DataFrame:
    """Return the numbers that test the paper's conclusions about its two data sets."""
    rows = []
    for name, (results, data) in studied.items():
        ranks, trend = standings(results), attribute_trend(results).set_index("method")
        tests = [
            (
                f"IFRSCAD leads the six methods on {name}.",
                "worst rank of IFRSCAD",
                ranks["IFRSCAD's rank"].max(),
            ),
            (
                f"IFRSCAD's detection rate on {name} falls as attributes are added.",
                "change in average TPR from 10 attributes to all",
                trend.loc["IFRSCAD", "change"],
            ),
        ]
        if name == "KDD'99":
            sentence = "The decision tree is the poorest of the six methods on KDD'99."
            tests.append((sentence, "best rank of the decision tree", ranks["tree's rank"].min()))
        rows += [(*test, overall_status(sources_of(data))) for test in tests]
    return pd.DataFrame(rows, columns=["row", "metric", "measured", "data"])


def show_rate(
    chapter: Chapter, figure: int, rate: str, results: pd.DataFrame, *, table: str, data: Any
) -> None:
    """Add the paper's bar chart of one rate, with the values of its `table` as markers."""
    reported = chapter.reported(table, data=data)
    bars = _long(results).query("metric == @rate").merge(reported, how="left")
    bars[["measured", "sd", "reported"]] *= 100
    bars = bars[["method", "attributes", "measured", "sd", "reported"]]
    source = f"{results['data set'].iloc[0]}, from {exhibit_title(table)}"
    caption = f"{rate[0].upper()}{rate[1:]} in percent: {source}."
    if bars["sd"].notna().any():
        caption += " Error bars show one standard deviation over repeats."
    chapter.figure(f"figure_{figure}", rate_bars(bars, rate), bars, caption, data=data)


def rate_bars(bars: pd.DataFrame, rate: str) -> Figure:
    """Draw one bar per method and number of attributes, and print its value above the axes."""
    figure, axes = plt.subplots(figsize=(WIDTH, 3.1), layout="none")
    # A fixed layout: solving for one costs more than drawing, and there are twelve of these.
    axes.set_position((0.08, 0.16, 0.73, 0.7))
    counts, methods = np.unique(bars["attributes"]), list(bars["method"].unique())
    width = 0.84 / len(methods)
    offsets = width * (bars["method"].map(methods.index) - (len(methods) - 1) / 2)
    bars = bars.assign(x=np.searchsorted(counts, bars["attributes"]) + offsets)
    handles: list[Any] = [
        axes.bar(own["x"], own["measured"], width, color=method_colour(name), label=name)
        for name, own in bars.groupby("method", sort=False)
    ]
    if bars["sd"].notna().any():
        axes.errorbar(bars["x"], bars["measured"], bars["sd"], fmt="none", color="black", lw=0.9)
    if bars["reported"].notna().any():
        handles += axes.plot(bars["x"], bars["reported"], **PAPER_MARKER, label="Reported")
    above = axes.get_xaxis_transform()
    for x, value in bars[["x", "measured"]].dropna().to_numpy():
        axes.text(
            x,
            1.01,
            f"{value:.2f}",
            transform=above,
            rotation=90,
            ha="center",
            va="bottom",
            size=7.5,
        )
    axes.set_xticks(range(len(counts)), counts)
    axes.set(xlabel="Attributes", ylabel=f"{rate[0].upper()}{rate[1:]} (%)", ylim=(0, None))
    axes.set_xlim(-0.5, len(counts) - 0.5)
    axes.grid(False, axis="x")
    axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def capture_grid(results: pd.DataFrame) -> Figure:
    """Draw average TPR against attributes, in one panel for each data set and split."""
    names, kinds = list(results["data set"].unique()), list(results["split"].unique())
    rows, columns = -(-len(names) // 2), 2 * len(kinds)
    figure, grid = plt.subplots(
        rows, columns, figsize=(WIDTH, 1.6 * rows + 0.9), sharey=True, squeeze=False
    )
    panels = dict(zip(product(names, kinds), grid.flat, strict=False))
    handles = {}
    for (name, kind, method), own in results.groupby(["data set", "split", "method"], sort=False):
        panels[name, kind].set_title(f"{name}, {kind}", size=8.5)
        handles[method] = panels[name, kind].errorbar(
            own["attributes"],
            100 * own["average TPR"],
            100 * own["average TPR sd"] if own["average TPR sd"].notna().any() else None,
            color=method_colour(method),
            marker=".",
            zorder=3 if method == "IFRSCAD" else 2,
        )
    most = results["attributes"].max()
    for axes in panels.values():
        axes.set(xlim=(0, 1.05 * most), xticks=[results["attributes"].min(), 50, most])
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    figure.supxlabel("Attributes", size="medium")
    figure.supylabel("Average TPR (%)", size="medium")
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=3)
    return figure


def _long(results: pd.DataFrame) -> pd.DataFrame:
    row = results["method"] + ", " + results["attributes"].astype(str) + " attributes"
    keys = results[["method", "attributes"]].assign(row=row)
    return pd.concat(
        keys.assign(metric=rate, measured=results[rate], sd=results[f"{rate} sd"]) for rate in RATES
    )
