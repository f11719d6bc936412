"""The tables of the F-CBCT chapters. A column ``"X reported"`` holds the paper's value of X."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.evaluation.trial import Trials
from helpers.report.papers import reported_numbers
from helpers.studies.fcbct.claims import mean_rates
from helpers.studies.fcbct.protocol import METRICS, rates

SIGNIFICANCE = 0.05
_QUOTED = Path(__file__).parent / "quoted_table_1.csv"
_SYMBOLS = {
    "n_clusters": "K",
    "n_nests": "N",
    "discovery_rate": "Pa",
    "step_size": "α",
    "fuzzifier": "m",
    "threshold": "τ",
}
_TABLE_4 = {
    "Accuracy": "Accuracy",
    "Accuracy SD": "SD",
    "Accuracy variance": "Variance",
    "False-positive rate": "FPR",
    "False-positive rate SD": "FPR SD",
    "t-test p for a lead": "t-test",
    "Wilcoxon p for a lead": "Wilcoxon",
}


def beside_reported(cells: pd.DataFrame, reported: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each ``metric`` of `cells`, and after it the paper's values."""
    both = cells.merge(reported[["row", "metric", "reported"]], how="left")
    wide = both.set_index(["row", "metric"])[["measured", "reported"]].unstack()
    columns = {}
    for metric in cells["metric"].unique():
        columns[metric] = wide["measured", metric]
        columns[f"{metric} reported"] = wide["reported", metric]
    return pd.DataFrame(columns).loc[cells["row"].unique()]


def quoted_studies() -> pd.DataFrame:
    """Return Table 1 as the paper prints it."""
    return pd.read_csv(_QUOTED, dtype=str)


def literature_table(measured: Mapping[str, Trials]) -> pd.DataFrame:
    """Return Table 1, with each of our rows under the quoted one of the same method.

    `measured` maps a protocol's name to its trials.
    """
    quoted = quoted_studies().assign(Source="quoted", data="none")
    places = {study.removesuffix("-based IDS"): at for at, study in quoted["Study"].items()}
    parts = [quoted]
    for protocol, trials in measured.items():
        status, cells = trials.origin.status, mean_rates(trials.table(rates))
        ours = cells.pivot(index="row", columns="metric", values="measured").map("{:.2f}".format)
        shown = [] if status == "simulated" else [name for name in ours if name in quoted]
        ours = ours.loc[ours.index.isin(list(places)), shown]
        names = {"Study": ours.index, "Technique": "This book's", "data": status}
        parts.append(ours.assign(**names, Source=f"measured {protocol}").rename(index=places))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def parameter_label(parameter: str) -> str:
    """Return a parameter's name, with the paper's symbol if it has one."""
    return f"{parameter} ({_SYMBOLS[parameter]})" if parameter in _SYMBOLS else parameter


def reported_alerts() -> pd.DataFrame:
    """Return Table 3 with its two inputs as the index and a column per shape."""
    reported = reported_numbers("fcbct").query("exhibit == 'table_3'")
    wide = reported.pivot(index="row", columns="metric", values="reported").drop("Average")
    inputs = wide.index.str.extract(r"C (.*), AD (.*)").astype(float)
    index = pd.MultiIndex.from_frame(inputs, names=["C-measure", "AD-measure"])
    return wide.set_axis(index)[reported["metric"].unique()]


def alerts_cells(grid: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3's cells from `alert_grid`, and the average of the rows that the paper has."""
    alerts = grid.set_index(["C-measure", "AD-measure"])
    table = alerts.set_axis([f"C {c:.2f}, AD {ad:.2f}" for c, ad in alerts.index])
    table.loc["Average"] = alerts.loc[reported_alerts().index].mean()
    return table.reset_index(names="row").melt("row", var_name="metric", value_name="measured")


def validation_table(cells: pd.DataFrame) -> pd.DataFrame:
    """Return Table 4 from `validation_cells`."""
    statuses = cells.groupby("row")["source"].first().map(lambda source: source.status)
    reported = reported_numbers("fcbct").query("exhibit == 'table_4'")
    reported = reported[reported["row"].map(statuses) != "simulated"]
    table = beside_reported(
        *(c.assign(metric=c["metric"].map(_TABLE_4)) for c in (cells, reported))
    )
    for name in table.filter(like=" reported"):
        style = "<{:.2f}" if name.startswith(("t-test", "Wilcoxon")) else "{:.2f}"
        table[name] = table[name].map(style.format, na_action="ignore")
    names = table.index.str.split(", ", expand=True).set_names(["Data set", "Method"])
    # The table is wide, so its rows give their own status only where they differ.
    return (table.assign(data=statuses) if statuses.nunique() > 1 else table).set_axis(names)


def outcomes(tests: pd.DataFrame, test: str) -> pd.Series:
    """Say where F-CBCT stands against each method by one test's p-value."""
    side = np.where(tests["difference"] > 0, "ahead", "behind")
    outcome = pd.Series(np.where(tests[test] < SIGNIFICANCE, side, "unclear"), tests.index)
    return outcome.where(tests[test].notna())


def set_statuses(trials: Trials) -> dict[str, str]:
    """Return the status of each data set; their mean has that of the least real."""
    statuses = {trial.split.key["dataset"]: trial.split.source.status for trial in trials}
    return statuses | {"Mean": trials.origin.status}


def reported_markers(trials: Trials) -> pd.DataFrame:
    """Return the paper's value by data set, method and metric; none for simulated data."""
    numbers = reported_numbers("fcbct").query("exhibit in ['table_4', 'abstract']")
    rows = numbers["row"].mask(numbers["exhibit"] == "abstract", "Mean, F-CBCT")
    markers = rows.str.split(", ", expand=True).set_axis(["dataset", "method"], axis="columns")
    keys = {name: key for key, name in METRICS.items()}
    markers = markers.assign(metric=numbers["metric"].map(keys), reported=numbers["reported"])
    return markers[markers["dataset"].map(set_statuses(trials)) != "simulated"].dropna()
