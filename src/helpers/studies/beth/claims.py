"""The values that the BETH paper's claims are about, by id, from one repeat's tables."""

import pandas as pd

from helpers.report.papers import reported_numbers
from helpers.studies.beth.metrics import false_positive_rates, flag_table
from helpers.studies.beth.models import BENCHMARK, CLUSTERING
from helpers.studies.beth.protocol import Scores

Values = dict[str, float]

_SEVEN = CLUSTERING + BENCHMARK
_CENTROID = ["K-Means", "Spectral", "Ward"]
BEST_FOR_EVIL = ["K-Means", "Gaussian mixture", "Ward", "DBSCAN"]
_HOURS = 5  # The paper's estimate of how long the test host ran.


def cells(exhibit: str, table: pd.DataFrame) -> Values:
    """Return the cells of `table` for which `exhibit` reports a number."""
    reported = reported_numbers("beth").query("exhibit == @exhibit")
    return {
        name: table.loc[row, column]
        for name, row, column in reported[["id", "row", "metric"]].to_numpy()
        if row in table.index and column in table
    }


def exact(values: Values) -> pd.DataFrame:
    """Return what `Chapter.claims` takes, for counts and for the calls that the paper fixes."""
    return pd.DataFrame({"id": list(values), "measured": list(values.values())})


def with_evidence(measured: pd.DataFrame) -> pd.DataFrame:
    """Point each claim about AUCs to the table of its label."""
    evil = measured["id"].str.contains("evil|vae-over-forest")
    return measured.assign(shown_in=evil.map({True: "table_s5", False: "table_s3"}))


def beside(table: pd.DataFrame, reported: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's values, from `Chapter.reported`, as columns named ``"X reported"``."""
    papers = reported.pivot(index="row", columns="metric", values="reported")
    both = table.join(papers.add_suffix(" reported"))
    return both[[c for name in table for c in (name, f"{name} reported") if c in both]]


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


def alerts(scores: Scores, table_2: pd.DataFrame) -> Values:
    """Return what the text says about thresholds, alerts and running time."""
    table_2, seconds = table_2.reindex(_SEVEN), scores.fits["seconds"].reindex(_SEVEN)
    ward = scores.flags(scores.origin.settings["percentile"]).filter(["Ward"])
    table = false_positive_rates(scores.events, scores.test.filter(["Ward"]))
    for label in ("sus", "evil") if "Ward" in ward else ():
        false = flag_table(scores.events[label], ward)["false alerts"]
        table[f"{label} false alerts"] = false
        table[f"{label} false alerts an hour"] = false / _HOURS
    decisive = table_2.drop("DBSCAN")
    return {
        **cells("text", table),
        **cells("text", seconds.to_frame("seconds to fit")),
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
