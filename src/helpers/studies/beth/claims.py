"""The values that the BETH paper's claims are about, by id, from one repeat's tables."""

from collections.abc import Callable, Mapping

import pandas as pd

from helpers.evaluation.estimates import estimates
from helpers.evaluation.origin import with_origin
from helpers.report.papers import reported_numbers
from helpers.report.readings import as_readings
from helpers.studies.beth.models import BENCHMARK, CLUSTERING

Values = dict[str, float]

_SEVEN = CLUSTERING + BENCHMARK
_CENTROID = ["K-Means", "Spectral", "Ward"]
_FOUR = ["K-Means", "Gaussian mixture", "Ward", "DBSCAN"]
_HOURS = 5  # The paper's estimate of how long the test host ran.


def mean_cells(tables: Mapping[str, pd.DataFrame], columns: str = ".") -> pd.DataFrame:
    """Return the cells of each reading's table as means over its ``seed``, with intervals.

    `columns` is a pattern that chooses some.
    """
    cells = {name: _mean_cells(table.filter(regex=columns)) for name, table in tables.items()}
    return as_readings(cells)


def _mean_cells(table: pd.DataFrame) -> pd.DataFrame:
    lines = table.index.droplevel("seed").unique()
    cells = pd.MultiIndex.from_product([table.columns, lines])
    means = _means(table.unstack(lines.name)[cells])
    return means.assign(metric=cells.get_level_values(0)).set_axis(cells.get_level_values(1))


def _means(by_seed: pd.DataFrame) -> pd.DataFrame:
    """A lone fit has the paper's own seed, and so no doubt."""
    return estimates(pd.concat([by_seed] * (2 if len(by_seed) == 1 else 1)))


def cells(exhibit: str, table: pd.DataFrame) -> Values:
    """Return the cells of `table` for which `exhibit` reports a number."""
    reported = reported_numbers("beth", exhibit)[["id", "row", "metric"]].to_numpy()
    known = ((name, row, metric) for name, row, metric in reported if metric in table)
    return {name: table.loc[row, metric] for name, row, metric in known if row in table.index}


def under_each(
    claims: Callable[[pd.DataFrame], Values], tables: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """Return the means and intervals of some `claims` over each reading's ``seed``."""
    found = {}
    for name, table in tables.items():
        values = [claims(lines.droplevel("seed")) for _, lines in table.groupby("seed")]
        found[name] = with_origin(_means(pd.DataFrame(values)).reset_index(names="id"), table)
    return as_readings(found)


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
    over_forest = aucs.loc["VAE-DoSE"] - aucs.loc["Isolation Forest"]
    return {
        **_ends("text/centroids-validation-pr", rare[_CENTROID]),
        **_ends("text/clustering-sus-roc", sus[CLUSTERING]),
        **_ends("text/four-evil-roc", evil[_FOUR]),
        **_ends("text/four-evil-pr", aucs.loc[_FOUR, "test evil PR AUC"]),
        "text/vae-over-forest": over_forest["test evil ROC AUC"],
        "text/dbscan-best-for-sus": _lead(sus, "DBSCAN"),
        "text/mixture-best-for-evil": _lead(evil, "Gaussian mixture"),
        "text/forest-weakest-when-rare": _lead(-rare, "Isolation Forest"),
        "text/spectral-weakest-for-evil": _lead(-evil[CLUSTERING], "Spectral"),
        "text/vae-beats-forest": over_forest.filter(like="sus ROC").min(),
        "text/benchmark-forest": sus["Isolation Forest"],
        "text/benchmark-vae": sus["VAE-DoSE"],
    }


def abstract(aucs: pd.DataFrame) -> Values:
    """Return the AUCs that the abstract quotes."""
    four = aucs.reindex(_FOUR)["test evil PR AUC"]
    return cells("abstract", aucs) | _ends("abstract/four-evil-pr", four)


def conclusions(aucs: pd.DataFrame) -> Values:
    """Return the conclusions that rest on Tables S3 and S5."""
    aucs = aucs.reindex(_SEVEN)
    rare = aucs["validation sus PR AUC"]
    evil = aucs.loc[_FOUR].filter(like="test evil")
    return {
        "conclusion/clustering-finds-sus": aucs.loc[CLUSTERING, "test sus PR AUC"].min(),
        "conclusion/centroids-lead-when-rare": rare[_CENTROID].min() - rare[BENCHMARK].max(),
        "conclusion/four-find-evil": evil.min(axis=None),
        "conclusion/beats-benchmark": aucs.loc[CLUSTERING, "test sus ROC AUC"].min(),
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


def lowest_over_k(aucs: pd.DataFrame) -> Values:
    """Return what the text says about Figure 6. `aucs` has a line for each number of clusters."""
    return {"figure_6/lowest-evil-pr": aucs["test evil PR AUC"].min()}


def gain_over_two(aucs: pd.DataFrame) -> Values:
    """Return the most that any AUC gains on the first line's, which has two clusters."""
    return {"conclusion/two-clusters-suffice": (aucs.iloc[1:] - aucs.iloc[0]).max(axis=None)}


def mcnemar(pairs: pd.DataFrame) -> Values:
    """Return what the text says about Table S4, among the paper's seven models."""
    pairs = pairs[pairs["first"].isin(_SEVEN) & pairs["second"].isin(_SEVEN)]
    duel = pairs.query("first == 'Gaussian mixture' and second == 'Ward'")
    return {
        "table_s4/significant-pairs": (pairs["p"] < 0.05).sum(),
        "table_s4/largest-p": pairs["p"].max(),
        "table_s4/only-mixture-right": duel["only first right"].max(),
        "table_s4/only-ward-right": duel["only second right"].max(),
    }


def _lead(values: pd.Series, model: str) -> float:
    """Return by how much a model is ahead of the best of the others."""
    return values[model] - values.drop(model).max()


def _ends(name: str, values: pd.Series) -> Values:
    return {f"{name}/lowest": values.min(), f"{name}/highest": values.max()}
