"""The measured side of the F-CBCT paper's claims. `scores` is a table of trials."""

import pandas as pd

from helpers.evaluation.estimates import by_fold, each_set, estimates, leads, smallest
from helpers.evaluation.intervals import Estimate
from helpers.evaluation.origin import with_origin
from helpers.fuzzy.shapes import SHAPES
from helpers.report.cells import as_claims
from helpers.report.papers import reported_numbers
from helpers.report.theme import method_label
from helpers.studies.fcbct.protocol import METRICS, STANDARD_RIVALS

CONTROL = "k-means and a tree"

_LEADS = {
    "beats-clustering": ("accuracy", [name for name in STANDARD_RIVALS if name != "tree"]),
    "beats-tree": ("accuracy", ["tree"]),
    "fewest-false-alarms": ("false_positive_rate", list(STANDARD_RIVALS)),
    "parts-help": ("f1", [CONTROL]),
    "both-objectives": ("f1", ["mse", "silhouette"]),
}


def mean_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of each method's `METRICS`: means over the data sets."""
    parts = [estimates(by_fold(scores, key)).assign(metric=name) for key, name in METRICS.items()]
    return pd.concat(parts).rename(index=method_label)


def headlines(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the abstract's figures and the conclusions, as far as `scores` has their methods.

    Reconstructions and extra detectors have no say.
    """
    own = {key: by_fold(scores, key)[["fcbct"]] for key in METRICS}
    values = {
        f"abstract/f-cbct/{name.lower().replace(' ', '-')}": smallest(own[key])
        for key, name in METRICS.items()
    }
    values["conclusion/detection"] = smallest(own["recall"])
    if scores["dataset"].nunique() > 1:
        values["conclusion/every-set"] = smallest(own["accuracy"], on_each_set=True)
    for name, (metric, others) in _LEADS.items():
        if set(others) <= set(scores["method"]):
            values[f"conclusion/{name}"] = smallest(leads(scores, metric, "fcbct", others))
    return with_origin(as_claims(values), scores)


def on_each_set(scores: pd.DataFrame) -> pd.DataFrame:
    """Return Table 4's claims about F-CBCT, each with its ``dataset``."""
    parts = [
        each_set(by_fold(scores, key)[["fcbct"]]).assign(metric=METRICS[key]).reset_index()
        for key in ("accuracy", "false_positive_rate")
    ]
    cells = pd.concat(parts).assign(row=lambda rows: rows["dataset"] + ", F-CBCT")
    return cells.merge(reported_numbers("fcbct", "table_4")[["row", "metric", "id"]])


def shape_claims(scores: pd.DataFrame) -> dict[str, Estimate]:
    """Test the text's three statements about shapes."""

    def over_the_rest(metric: str, *favourites: str) -> Estimate:
        rest = [shape for shape in SHAPES if shape not in favourites]
        gaps = [leads(scores, metric, shape, rest) for shape in favourites]
        return smallest(pd.concat(gaps, axis="columns", ignore_index=True))

    return {
        "text/psigmf-best": over_the_rest("f1", "psigmf"),
        "text/smooth-shapes": over_the_rest("false_positive_rate", "gaussmf", "gbellmf"),
        "text/straight-shapes": over_the_rest("rmse", "trimf", "trapmf"),
    }
