"""The tables of the F-CBCT chapters. A column ``"X reported"`` holds the paper's value of X."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.evaluation.estimates import by_fold, each_set
from helpers.evaluation.origin import with_origin
from helpers.evaluation.trial import Trials
from helpers.report.cells import as_cells, as_table
from helpers.report.papers import reported_table
from helpers.report.theme import method_label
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
    "Accuracy SD": "SD",
    "Accuracy variance": "Variance",
    "False-positive rate": "FPR",
    "False-positive rate SD": "FPR SD",
    "t-test p": "t-test",
    "Wilcoxon p": "Wilcoxon",
}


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
        ours = cells.pivot(columns="metric", values="measured").map("{:.2f}".format)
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
    table = reported_table("fcbct", "table_3").drop("Average").sort_index()
    inputs = table.index.str.extract(r"C (.*), AD (.*)").astype(float)
    return table.set_axis(pd.MultiIndex.from_frame(inputs, names=["C-measure", "AD-measure"]))


def alerts_cells(grid: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3's cells from `alert_grid`, and the average of the rows that the paper has."""
    alerts = grid.set_index(["C-measure", "AD-measure"])
    table = alerts.rename(index="{:.2f}".format)
    table.loc[("Average", ""), :] = alerts.loc[reported_alerts().index].mean()
    cells = as_cells(table)
    return cells.assign(row=[f"C {c}, AD {ad}" if ad else c for c, ad in cells.index])


def validation_cells(trials: Trials, tests: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of Table 4, each with its own data's status. `tests` are `compare_with`."""
    accuracy, alarms = (set_means(trials, key) for key in ("accuracy", "false_positive_rate"))
    p_values = tests.set_index(["dataset", "method"]).rename(index=method_label, level="method")
    columns = {
        "Accuracy": accuracy["mean"],
        "Accuracy SD": accuracy["sd"],
        "Accuracy variance": accuracy["sd"] ** 2,
        "False-positive rate": alarms["mean"],
        "False-positive rate SD": alarms["sd"],
        "t-test p": p_values["t_test"],
        "Wilcoxon p": p_values["wilcoxon"],
    }
    table = pd.DataFrame(columns).rename_axis(["Data set", "Method"])
    rows = (tuple(row.split(", ")) for row in reported_table("fcbct", "table_4").index)
    cells = as_cells(table.reindex([row for row in rows if row in set(accuracy.index)]))
    statuses = accuracy["data"].reindex(cells.index).to_numpy()
    return with_origin(cells.assign(row=cells.index.map(", ".join), data=statuses), trials)


def validation_table(cells: pd.DataFrame) -> pd.DataFrame:
    """Return Table 4 from `validation_cells`, with the paper's values beside them."""
    table = as_table(cells.assign(metric=cells["metric"].replace(_TABLE_4)))
    # The table is wide, so its rows give their own status only where they differ.
    statuses = cells.loc[~cells.index.duplicated(), "data"]
    return table.assign(data=statuses) if statuses.nunique() > 1 else table


def outcomes(tests: pd.DataFrame, test: str) -> pd.Series:
    """Say where F-CBCT stands against each method by one test's p-value."""
    side = np.where(tests["difference"] > 0, "ahead", "behind")
    outcome = pd.Series(np.where(tests[test] < SIGNIFICANCE, side, "unclear"), tests.index)
    return outcome.where(tests[test].notna())


def set_means(trials: Trials, metric: str) -> pd.DataFrame:
    """Return each method's ``mean`` on each data set and over them all, and its data's status."""
    means = each_set(by_fold(trials.table(rates), metric)).clip(0, 100)
    means = means.rename(index=method_label).rename(columns={"measured": "mean"})
    means.insert(0, "metric", metric)
    sets = means.index.get_level_values("dataset")
    statuses = {
        name: (trials.where(dataset=name) or trials).origin.status for name in sets.unique()
    }
    return with_origin(means.assign(data=sets.map(statuses)), trials)


def beside_reported(means: pd.DataFrame) -> pd.DataFrame:
    """Add to real `set_means` the paper's values: Table 4's, and the abstract's for the mean."""
    abstract = reported_table("fcbct", "abstract").rename(index="Mean, {}".format)
    paper = pd.concat([reported_table("fcbct", "table_4"), abstract])
    values = paper[METRICS[means["metric"].iloc[0]]].reindex(means.index.map(", ".join))
    return means.assign(reported=np.where(means["data"] == "simulated", np.nan, values))
