"""Pick out, from the BETH chapters' tables, the values that the paper's claims are about."""

from collections.abc import Mapping

import pandas as pd

from helpers.report.papers import reported_numbers

CLUSTERING = ["K-Means", "Gaussian mixture", "Spectral", "Ward", "DBSCAN"]
BENCHMARK = ["Isolation Forest", "VAE-DoSE"]
_CENTROID = ["K-Means", "Spectral", "Ward"]
_BEST_FOR_EVIL = ["K-Means", "Gaussian mixture", "Ward", "DBSCAN"]
_HOURS = 5  # The paper's estimate of how long the test host ran.


def cells(exhibit: str, table: pd.DataFrame, sd: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the cells of `table`, by row and column, for which `exhibit` reports a number."""

    def long(frame: pd.DataFrame) -> pd.Series:
        return frame.rename(index=str).rename_axis(index="row", columns="metric").stack()

    measured = long(table).rename("measured").to_frame()
    if sd is not None:
        measured["sd"] = long(sd)
    reported = reported_numbers("beth").query("exhibit == @exhibit")[["row", "metric"]]
    return reported.merge(measured.reset_index())


def conclusions(measured: Mapping[str, float]) -> pd.DataFrame:
    """Return the conclusions that are tested by the given metrics."""
    reported = reported_numbers("beth").query("exhibit == 'conclusion'").set_index("metric")
    chosen = reported.loc[list(measured), ["row"]]
    return chosen.assign(measured=list(measured.values())).reset_index()


def data_claims(counts: pd.DataFrame, n_features: int) -> pd.DataFrame:
    """Return what the text says about the splits, given Table 1."""
    table = pd.DataFrame(
        {
            f"percent {label}": 100 * counts[f"{label} = 1"] / counts.filter(like=label).sum(axis=1)
            for label in ("sus", "evil")
        }
    ).assign(events=counts["events"])
    totals = {"all splits": {"events": counts["events"].sum(), "features": n_features}}
    return pd.concat([cells("text", table), _rows(totals)])


def ranking_claims(aucs: pd.DataFrame) -> pd.DataFrame:
    """Return the ranges, gaps and orderings of AUCs that the text quotes."""
    seven = aucs.loc[CLUSTERING + BENCHMARK]
    top, bottom = seven.rank(method="min", ascending=False), seven.rank(method="min")
    clustering = seven.loc[CLUSTERING]
    both_evil = aucs.loc[_BEST_FOR_EVIL, ["test evil ROC AUC", "test evil PR AUC"]]
    gap = aucs.loc["VAE-DoSE"] - aucs.loc["Isolation Forest"]
    return _rows(
        {
            "K-Means, Spectral and Ward": _ends(aucs.loc[_CENTROID, ["validation sus PR AUC"]]),
            "Clustering models": _ends(clustering[["test sus ROC AUC"]]),
            "K-Means, mixture, Ward and DBSCAN": _ends(both_evil),
            "VAE-DoSE less Isolation Forest": {"test evil ROC AUC": gap["test evil ROC AUC"]},
            "Clustering models above the original benchmark": {
                "lowest test sus ROC AUC": clustering["test sus ROC AUC"].min()
            },
            "DBSCAN": {"rank in test sus ROC AUC": top.loc["DBSCAN", "test sus ROC AUC"]},
            "Gaussian mixture": {
                "rank in test evil ROC AUC": top.loc["Gaussian mixture", "test evil ROC AUC"]
            },
            "Isolation Forest": {
                "rank in validation sus PR AUC, from the bottom": (
                    bottom.loc["Isolation Forest", "validation sus PR AUC"]
                )
            },
            "Spectral": {
                "rank among the clustering models in test evil ROC AUC, from the bottom": (
                    clustering["test evil ROC AUC"].rank(method="min")["Spectral"]
                )
            },
        }
        | {
            f"{model} in the original benchmark": {
                "test sus ROC AUC": aucs.loc[model, "test sus ROC AUC"]
            }
            for model in BENCHMARK
        }
    )


def abstract_claims(aucs: pd.DataFrame) -> pd.DataFrame:
    """Return the AUCs that the abstract quotes."""
    ends = _ends(aucs.loc[_BEST_FOR_EVIL, ["test evil PR AUC"]])
    return pd.concat([cells("abstract", aucs), _rows({"K-Means, mixture, Ward and DBSCAN": ends})])


def ranking_conclusions(aucs: pd.DataFrame) -> pd.DataFrame:
    """Return the conclusions that rest on Tables S3 and S5."""
    rare = aucs["validation sus PR AUC"]
    gap = aucs.loc["VAE-DoSE"] - aucs.loc["Isolation Forest"]
    return conclusions(
        {
            "lowest test sus PR AUC of the five": aucs.loc[CLUSTERING, "test sus PR AUC"].min(),
            "least lead in validation sus PR AUC": rare[_CENTROID].min() - rare[BENCHMARK].max(),
            "lowest test evil AUC of the four": (
                aucs.loc[_BEST_FOR_EVIL].filter(like="test evil").min(axis=None)
            ),
            "least lead in sus ROC AUC": gap.filter(like="sus ROC").min(),
        }
    )


def alert_claims(
    table_2: pd.DataFrame, rates: pd.DataFrame, false_alerts: pd.DataFrame, seconds: pd.Series
) -> pd.DataFrame:
    """Return what the text says about thresholds, alerts and running time."""
    alerts = false_alerts.loc["Ward", ["sus false alerts", "evil false alerts"]]
    # Rounded as the paper prints them: a reported 0.0000 leaves no other tolerance.
    ward = pd.concat([rates.loc["Ward"].round(4), alerts, (alerts / _HOURS).add_suffix(" an hour")])
    seven = table_2.loc[CLUSTERING + BENCHMARK]
    precision = seven["evil precision"].rank(method="min", ascending=False)
    recalls = seven.drop("DBSCAN").filter(like="recall").rank(method="min", ascending=False)
    return _rows(
        {
            "Ward": ward.to_dict() | {"seconds to fit": seconds["Ward"]},
            "Spectral": {"seconds to fit": seconds["Spectral"]},
            "Clustering models but DBSCAN": _ends(table_2.loc[CLUSTERING[:4], ["alerts"]]),
            "Isolation Forest": {"rank in evil precision": precision["Isolation Forest"]},
            "VAE-DoSE": recalls.loc["VAE-DoSE"].rename("rank in {}, DBSCAN aside".format).to_dict(),
        }
    )


def mcnemar_claims(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return what the text says about Table S4, among the paper's seven models."""
    pairs = pairs[pairs["second"].isin(CLUSTERING + BENCHMARK)]
    lead = pairs["only first right"] - pairs["only second right"]
    winners = pairs["first"].where(lead > 0, pairs["second"])[pairs["p"] < 0.05]
    wins = winners.value_counts().reindex(CLUSTERING + BENCHMARK, fill_value=0)
    ranks = wins.rank(ascending=False, method="min")
    duel = pairs.set_index(["first", "second"]).loc["Gaussian mixture", :].loc["Ward"]
    return _rows(
        {
            "All pairs": {"significant pairs": len(winners), "largest p": pairs["p"].max()},
            "Gaussian mixture against Ward": duel.drop("p").to_dict(),
            "Spectral": {"rank by wins": ranks["Spectral"]},
            "Ward": {"rank by wins, from the bottom": wins.rank(method="min")["Ward"]},
        }
    )


def variant_claims(
    exhibit: str, table: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame
) -> pd.DataFrame:
    """Return Table 3's or 4's cells, to the paper's four places, with their sd over seeds."""
    spreads = [frame.std() for frame in (first, second, second - first)]
    return cells(exhibit, table.round(4), pd.concat(spreads, axis="columns", keys=table.columns))


def _ends(table: pd.DataFrame) -> dict[str, float]:
    return {
        f"{end} {metric}": value
        for metric, column in table.items()
        for end, value in (("lowest", column.min()), ("highest", column.max()))
    }


def _rows(measured: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    records = [(row, *pair) for row, metrics in measured.items() for pair in metrics.items()]
    return pd.DataFrame(records, columns=["row", "metric", "measured"])
