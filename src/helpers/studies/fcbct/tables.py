"""The tables of the F-CBCT chapters."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.dataset import Dataset, weakest
from helpers.report.claims import reported_numbers
from helpers.report.exhibits import overall_status, sources_of
from helpers.report.theme import method_label
from helpers.studies.fcbct.cross_validation import METRICS, summarise, summarise_overall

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


def with_mean(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise each data set, and their mean as one more."""
    return pd.concat([summarise(scores), summarise_overall(scores)], ignore_index=True)


def by_dataset(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one metric's means, with a row per method and a column per data set."""
    part = summary[summary["metric"] == metric]
    wide = part.pivot(index="method", columns="dataset", values="mean")
    return wide.loc[part["method"].unique(), part["dataset"].unique()]


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """Print the methods in the index, and any metrics among the columns, by their names."""
    return table.rename(index=method_label, columns=METRICS).rename_axis("Method")


def describe_sets(datasets: Mapping[str, Dataset]) -> pd.DataFrame:
    """Return each data set's size and its anomalous classes."""
    rows = []
    for name, data in datasets.items():
        classes = sorted(set(data.classes[data.labels == 1]))
        rows.append(
            {
                "Data set": name,
                "Rows": len(data.labels),
                "Columns": data.features.shape[1],
                "Anomalous classes": "every attack" if name == "NSL-KDD" else ", ".join(classes),
                "Anomalies (%)": 100 * data.labels.mean(),
                "data": data.status,
            }
        )
    return pd.DataFrame(rows)


def literature_table(means: Mapping[str, float], datasets: Mapping[str, Dataset]) -> pd.DataFrame:
    """Return Table 1 as the paper quotes it, and our row; that is empty for simulated data."""
    quoted = pd.read_csv(_QUOTED, dtype=str).assign(Source="quoted", data="none")
    status = overall_status(sources_of(datasets))
    ours = {"Study": "F-CBCT", "Technique": "This book's", "Source": "measured", "data": status}
    if status != "simulated":
        ours |= {name: f"{means[key]:.2f}" for key, name in METRICS.items() if name in quoted}
    return pd.concat([quoted, pd.DataFrame([ours])], ignore_index=True)


def choices_table(sweeps: pd.DataFrame) -> pd.DataFrame:
    """Return Table 2: for each parameter, the value with the best F-measure beside the paper's."""
    rows = []
    for parameter, sweep in sweeps.groupby("parameter", sort=False):
        paper = sweep[sweep["default"]].iloc[0]
        best = paper if paper["f1"] == sweep["f1"].max() else sweep.loc[sweep["f1"].idxmax()]
        rows.append(
            {
                "Parameter": parameter_label(parameter),
                "Tested": ", ".join(map(str, sweep["value"])),
                "Paper's": str(paper["value"]),
                "Ours": str(best["value"]),
                "F, paper's": paper["f1"],
                "F, ours": best["f1"],
                "SE of gain": best["error"],
            }
        )
    return pd.DataFrame(rows, index=sweeps["parameter"].unique())


def parameter_label(parameter: str) -> str:
    """Return a parameter's name, with the paper's symbol if it has one."""
    return f"{parameter} ({_SYMBOLS[parameter]})" if parameter in _SYMBOLS else parameter


def reported_alerts(reported: pd.DataFrame) -> pd.DataFrame:
    """Return Table 3 with its two inputs as the index and a column per shape."""
    wide = reported.pivot(index="row", columns="metric", values="reported").drop("Average")
    inputs = wide.index.str.extract(r"C (.*), AD (.*)").astype(float)
    index = pd.MultiIndex.from_frame(inputs, names=["C-measure", "AD-measure"])
    return wide.set_axis(index)[reported["metric"].unique()]


def alerts_table(grid: pd.DataFrame, printed: pd.Index) -> pd.DataFrame:
    """Return Table 3 from `alert_grid`, with the average of the rows that the paper prints."""
    alerts = grid.set_index(["C-measure", "AD-measure"])
    average = {"C-measure": "Average", "AD-measure": "", **alerts.loc[printed].mean()}
    inputs = {name: grid[name].map("{:.2f}".format) for name in printed.names}
    return pd.concat([grid.assign(**inputs), pd.DataFrame([average])], ignore_index=True)


def validation_table(
    summary: pd.DataFrame, tests: pd.DataFrame, datasets: Mapping[str, Dataset]
) -> pd.DataFrame:
    """Return Table 4's rows, with the columns of `compare_with` on accuracy."""
    pairs = reported_table_4()[["dataset", "method"]].drop_duplicates()
    wide = summary.pivot(index=["dataset", "method"], columns="metric", values=["mean", "sd"])
    table = pd.DataFrame(
        {
            "Accuracy": wide["mean", "accuracy"],
            "Accuracy SD": wide["sd", "accuracy"],
            "Accuracy variance": wide["sd", "accuracy"] ** 2,
            "False-positive rate": wide["mean", "false_positive_rate"],
            "False-positive rate SD": wide["sd", "false_positive_rate"],
        }
    ).join(tests.set_index(["dataset", "method"]))
    table = pairs.merge(table.rename(index=method_label, level="method").reset_index())
    return with_own_status(table, datasets)


def outcomes(tests: pd.DataFrame, test: str) -> pd.Series:
    """Say where F-CBCT stands against each method by one test's p-value."""
    side = np.where(tests["difference"] > 0, "ahead", "behind")
    outcome = pd.Series(np.where(tests[test] < SIGNIFICANCE, side, "unclear"), tests.index)
    return outcome.where(tests[test].notna())


def with_own_status(table: pd.DataFrame, datasets: Mapping[str, Dataset]) -> pd.DataFrame:
    """Give each row the status of its own data set; a mean has that of the least real."""
    statuses = {name: data.status for name, data in datasets.items()}
    return table.assign(data=table["dataset"].map(statuses | {"Mean": weakest(statuses.values())}))


def reported_markers(datasets: Mapping[str, Dataset]) -> pd.DataFrame:
    """Return the paper's value by data set, method and metric; none for simulated data."""
    real = [name for name, data in datasets.items() if data.status != "simulated"]
    markers = reported_table_4().loc[lambda table: table["dataset"].isin(real)]
    if len(real) == len(datasets):
        abstract = reported_numbers("fcbct").query("exhibit == 'abstract'")
        markers = pd.concat([markers, abstract.assign(dataset="Mean", method="F-CBCT")])
    keys = {name: key for key, name in METRICS.items()}
    markers = markers.assign(metric=markers["metric"].map(keys))
    return markers[["dataset", "method", "metric", "reported"]].dropna()


def reported_table_4() -> pd.DataFrame:
    """Return the paper's Table 4, with each row's data set and method as columns."""
    reported = reported_numbers("fcbct").query("exhibit == 'table_4'")
    names = reported["row"].str.split(", ", expand=True)
    return reported.assign(dataset=names[0], method=names[1])


def counts_text(counts: pd.Series) -> str:
    """List how many of something each data set has.

    >>> counts_text(pd.Series({"Zoo": 2, "Iris": 1})), counts_text(pd.Series(dtype=int))
    ('2 on Zoo, 1 on Iris', 'none')
    """
    return ", ".join(f"{count} on {name}" for name, count in counts.items()) or "none"
