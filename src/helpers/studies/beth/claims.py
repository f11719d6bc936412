"""The values that the BETH paper's claims are about, by id, from one repeat's tables."""

from collections.abc import Callable

import pandas as pd

from helpers.evaluation.estimates import estimates
from helpers.evaluation.origin import with_origin
from helpers.report.papers import reported_numbers
from helpers.studies.beth.models import BENCHMARK, CLUSTERING

Values = dict[str, float]

_SEVEN = CLUSTERING + BENCHMARK
_CENTROID = ["K-Means", "Spectral", "Ward"]
BEST_FOR_EVIL = ["K-Means", "Gaussian mixture", "Ward", "DBSCAN"]
_HOURS = 5  # The paper's estimate of how long the test host ran.


def mean_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of a table that has a line for each ``seed``, as means with intervals."""
    lines = table.index.droplevel("seed").unique()
    cells = pd.MultiIndex.from_product([table.columns, lines])
    means = estimates(table.unstack(lines.name)[cells])
    return means.assign(metric=cells.get_level_values(0)).set_axis(cells.get_level_values(1))


def mean_claims(claims: Callable[[pd.DataFrame], Values], table: pd.DataFrame) -> pd.DataFrame:
    """Return the means and intervals of the `claims` that each ``seed`` of a table gives."""
    values = pd.DataFrame(claims(lines.droplevel("seed")) for _, lines in table.groupby("seed"))
    return with_origin(estimates(values).reset_index(names="id"), table)


def cells(exhibit: str, table: pd.DataFrame) -> Values:
    """Return the cells of `table` for which `exhibit` reports a number."""
    reported = reported_numbers("beth", exhibit)[["id", "row", "metric"]].to_numpy()
    known = ((name, row, metric) for name, row, metric in reported if metric in table)
    return {name: table.loc[row, metric] for name, row, metric in known if row in table.index}


def with_evidence(measured: pd.DataFrame) -> pd.DataFrame:
    """Point each claim about AUCs to the table of its label."""
    evil = measured["id"].str.contains("evil|vae-over-forest")
    return measured.assign(shown_in=evil.map({True: "table_s5", False: "table_s3"}))


def ranking(aucs: pd.DataFrame) -> Values:
    """Return the ranges, gaps and orderings of AUCs that the text quotes."""
    aucs = aucs.reindex(_SEVEN)
    rare, sus, evil = (
        aucs[name] for name in ("validation sus PR AUC", "test sus ROC AUC", "test evil ROC AUC")
    )
    return {
        **_ends("text/centroids-validation-pr", rare[_CENTROID]),
        **_ends("text/clustering-sus-roc", sus[CLUSTERING]),
        **_ends("text/four-evil-roc", evil[BEST_FOR_EVIL]),
        **_ends("text/four-evil-pr", aucs.loc[BEST_FOR_EVIL, "test evil PR AUC"]),
        "text/vae-over-forest": evil["VAE-DoSE"] - evil["Isolation Forest"],
        "text/clustering-above-benchmark": sus[CLUSTERING].min(),
        "text/dbscan-best-for-sus": _lead(sus, "DBSCAN"),
        "text/mixture-best-for-evil": _lead(evil, "Gaussian mixture"),
        "text/forest-weakest-when-rare": _lead(-rare, "Isolation Forest"),
        "text/spectral-weakest-for-evil": _lead(-evil[CLUSTERING], "Spectral"),
        "text/benchmark-forest": sus["Isolation Forest"],
        "text/benchmark-vae": sus["VAE-DoSE"],
    }


def abstract(aucs: pd.DataFrame) -> Values:
    """Return the AUCs that the abstract quotes."""
    four = aucs.reindex(BEST_FOR_EVIL)["test evil PR AUC"]
    return cells("abstract", aucs) | _ends("abstract/four-evil-pr", four)


def conclusions(aucs: pd.DataFrame) -> Values:
    """Return the conclusions that rest on Tables S3 and S5."""
    aucs = aucs.reindex(_SEVEN)
    rare = aucs["validation sus PR AUC"]
    gap = aucs.loc["VAE-DoSE"] - aucs.loc["Isolation Forest"]
    evil = aucs.loc[BEST_FOR_EVIL].filter(like="test evil")
    return {
        "conclusion/clustering-finds-sus": aucs.loc[CLUSTERING, "test sus PR AUC"].min(),
        "conclusion/centroids-lead-when-rare": rare[_CENTROID].min() - rare[BENCHMARK].max(),
        "conclusion/four-find-evil": evil.min(axis=None),
        "conclusion/vae-beats-forest": gap.filter(like="sus ROC").min(),
    }


def alerts(table: pd.DataFrame) -> Values:
    """Return what the text says about thresholds, alerts and running time.

    `table` is Table 2, with the false-positive rates, the false alerts and the seconds to fit.
    """
    table_2 = table.reindex(_SEVEN)
    hourly = table_2.filter(like="false alerts").add_suffix(" an hour") / _HOURS
    decisive = table_2.drop("DBSCAN")
    return {
        **cells("text", table_2.join(hourly)),
        **_ends("text/clustering-alerts", decisive.loc[CLUSTERING[:4], "alerts"]),
        "text/forest-most-precise": _lead(table_2["evil precision"], "Isolation Forest"),
        "text/vae-best-sus-recall": _lead(decisive["sus recall"], "VAE-DoSE"),
        "text/vae-best-evil-recall": _lead(decisive["evil recall"], "VAE-DoSE"),
    }


def mcnemar(pairs: pd.DataFrame) -> Values:
    """Return what the text says about Table S4, among the paper's seven models."""
    pairs = pairs[pairs["first"].isin(_SEVEN) & pairs["second"].isin(_SEVEN)]
    lead = pairs["only first right"] - pairs["only second right"]
    winners = pairs["first"].where(lead > 0, pairs["second"])[pairs["p"] < 0.05]
    wins = winners.value_counts().reindex(_SEVEN, fill_value=0)
    duel = pairs.query("first == 'Gaussian mixture' and second == 'Ward'")
    return {
        "table_s4/significant-pairs": len(winners),
        "table_s4/largest-p": pairs["p"].max(),
        "table_s4/only-mixture-right": duel["only first right"].max(),
        "table_s4/only-ward-right": duel["only second right"].max(),
        "table_s4/spectral-wins-most": _lead(wins, "Spectral"),
        "table_s4/ward-wins-least": _lead(-wins, "Ward"),
    }


def _lead(values: pd.Series, model: str) -> float:
    """Return by how much a model is ahead of the best of the others."""
    return values[model] - values.drop(model).max()


def _ends(name: str, values: pd.Series) -> Values:
    return {f"{name}/lowest": values.min(), f"{name}/highest": values.max()}
