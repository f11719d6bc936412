"""The variant F-CBCT+ against a plain tree, and what each of its parts adds."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from helpers.data.dataset import Dataset
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.fcbct.plus import FCBCTPlus
from helpers.studies.fcbct.cross_validation import cross_validate, summarise
from helpers.studies.fcbct.methods import plain_tree

_REMOVALS: dict[str, dict[str, Any]] = {
    "without per-class clusters": {"per_class": False},
    "without the search": {"n_clusters": 1},
    "without feature weights": {"feature_weights": False},
    "without ellipsoids": {"ellipsoids": False},
    "without the columns": {"with_columns": False},
    "without pruning": {"prune": False},
    "without class weights": {"balance": False},
}


def variant_and_tree() -> dict[str, Any]:
    """Return the two sides of the variant's target."""
    return {"Decision tree": plain_tree(), "F-CBCT+": FCBCTPlus()}


def variant_ablation() -> dict[str, Any]:
    """Return the variant, the variant without each of its parts, and the paper's method."""
    parts = {name: FCBCTPlus(**change) for name, change in _REMOVALS.items()}
    return {"F-CBCT+": FCBCTPlus(), **parts, "The paper's F-CBCT": FCBCT()}


def f_measures(
    models: Mapping[str, Any], datasets: Mapping[str, Dataset], repeats: int | Mapping[str, int]
) -> pd.DataFrame:
    """Return F-measures in per cent, by model and data set, on the F-CBCT chapters' folds."""
    summary = summarise(cross_validate(models, datasets, repeats)).query("metric == 'f1'")
    table = summary.pivot_table("mean", "method", "dataset", sort=False)
    return table.assign(mean=table.mean(axis="columns")).rename_axis("variant")
