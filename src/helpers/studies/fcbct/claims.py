"""The measured side of the F-CBCT paper's claims."""

from collections.abc import Mapping

import pandas as pd

from helpers.report.claims import reported_numbers
from helpers.studies.fcbct.methods import STANDARD_COMPARATORS
from helpers.studies.fcbct.tables import by_dataset, choices_table, reported_table_4


def choices_claims(sweeps: pd.DataFrame) -> pd.DataFrame:
    """Return our choice for each number in Table 2, and the rank of each of its named choices."""
    named = {"membership": "rank of psigmf", "fitness": "rank of MSE + SI"}
    rows = []
    for parameter, ours in choices_table(sweeps)["Ours"].items():
        if parameter in named:
            sweep = sweeps[sweeps["parameter"] == parameter]
            rank = sweep["f1"].rank(ascending=False, method="min")[sweep["default"]].item()
            rows.append((parameter, named[parameter], rank))
        else:
            rows.append((parameter, "selected value", float(ours)))
    return pd.DataFrame(rows, columns=["row", "metric", "measured"])


def alerts_claims(table: pd.DataFrame, reported: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of `alerts_table` that the paper prints."""
    rows = ("C " + table["C-measure"] + ", AD " + table["AD-measure"]).mask(
        table["C-measure"] == "Average", "Average"
    )
    cells = table.iloc[:, 2:].assign(row=rows).melt("row", var_name="metric", value_name="measured")
    return reported[["row", "metric"]].merge(cells)


def validation_claims(table: pd.DataFrame) -> pd.DataFrame:
    """Return every number of Table 4. Its p-values claim a lead, so ours are one-sided."""
    leads = {"t_test_lead": "t-test p for a lead", "wilcoxon_lead": "Wilcoxon p for a lead"}
    reported = reported_table_4()
    keys, metrics = ["dataset", "method", "data"], list(reported["metric"].unique())
    cells = table.rename(columns=leads).melt(
        keys, metrics, var_name="metric", value_name="measured"
    )
    deviations = cells[cells["metric"].str.endswith(" SD")].rename(columns={"measured": "sd"})
    deviations["metric"] = deviations["metric"].str.removesuffix(" SD")
    claims = reported.merge(cells).merge(deviations, how="left")
    return claims[["row", "metric", "measured", "sd", "data"]]


def comparison_conclusions(summary: pd.DataFrame, ablation: pd.DataFrame) -> pd.DataFrame:
    """Test the first four conclusions. Reconstructions and extra detectors have no say."""
    rivals = list(STANDARD_COMPARATORS)
    accuracy = by_dataset(summary, "accuracy").drop(columns="Mean")
    alarms = by_dataset(summary, "false_positive_rate").loc[["fcbct", *rivals], "Mean"]
    f_measure = by_dataset(ablation, "f1")["Mean"]
    return _conclusions(
        {
            1: by_dataset(summary, "recall").loc["fcbct", "Mean"],
            2: (accuracy.loc["fcbct"] > accuracy.loc[rivals].max()).sum(),
            3: alarms.rank(method="min")["fcbct"],
            4: f_measure["fcbct"] - f_measure[["mse", "silhouette"]].max(),
        }
    )


def membership_conclusions(summary: pd.DataFrame) -> pd.DataFrame:
    """Test the three conclusions about shapes."""

    def ranks(metric: str, *, ascending: bool = True) -> pd.Series:
        return by_dataset(summary, metric)["Mean"].rank(ascending=ascending, method="min")

    return _conclusions(
        {
            5: ranks("f1", ascending=False)["psigmf"],
            6: ranks("false_positive_rate")[["gaussmf", "gbellmf"]].max(),
            7: ranks("rmse")[["trimf", "trapmf"]].max(),
        }
    )


def _conclusions(measured: Mapping[int, float]) -> pd.DataFrame:
    """Return claims for some of the paper's conclusions, by their number in the book's list."""
    claims = reported_numbers("fcbct").query("exhibit == 'conclusion'")
    chosen = claims.iloc[[number - 1 for number in measured]]
    return chosen[["row", "metric"]].assign(measured=list(measured.values()))
