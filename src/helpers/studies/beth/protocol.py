"""The BETH study's protocol: fit on the training hosts, then score the other two splits."""

import time
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from sklearn.base import clone, is_classifier

from helpers.arrays import FloatArray
from helpers.data.beth import Beth
from helpers.detectors import make_detector
from helpers.detectors.classic.dbscan import DBSCANDetector
from helpers.detectors.classic.spectral import SpectralDetector
from helpers.detectors.classic.vae_dose import VAEDoSEDetector
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.sampling import SampledFitWarning
from helpers.evaluation.runner import run_experiments
from helpers.studies.beth.metrics import auc_table

ONE_RULE = "One rule"


def paper_models(
    *,
    n_clusters: int = 2,
    sample_rows: int = 30_000,
    gamma: float | None = None,
    eps: float | None = None,
    min_samples: int = 5,
    hidden_size: int = 64,
    latent_size: int = 2,
    vae_steps: int = 6000,
    bandwidth: float | None = None,
    seed: int = 42,
) -> dict[str, Any]:
    """Return the study's seven detectors, unfitted. With ``sample_rows=0`` none is sampled."""
    sample = sample_rows or None
    parameters: dict[str, dict[str, Any]] = {
        "kmeans": {"n_clusters": n_clusters},
        "gmm": {"n_components": n_clusters},
        "spectral": {"n_clusters": n_clusters, "gamma": gamma, "max_samples": sample},
        "ward": {"n_clusters": n_clusters, "max_samples": sample},
        "dbscan": {"eps": eps, "min_samples": min_samples, "max_samples": sample},
        "iforest": {"contamination": 0.001},
        "vae-dose": {
            "hidden_size": hidden_size,
            "latent_size": latent_size,
            "steps": vae_steps,
            "bandwidth": bandwidth,
        },
    }
    return {name: make_detector(name, random_state=seed, **own) for name, own in parameters.items()}


@dataclass(frozen=True)
class Scores:
    """What some models made of the held-out splits.

    Attributes
    ----------
    validation, test : DataFrame
        One row per event and one column per model; higher is more anomalous.
    fits : DataFrame
        One row per model: ``rows fitted``, CPU ``seconds``, any ``note`` about sampling, and
        the settings that were ``derived`` from the training rows.
    """

    validation: pd.DataFrame
    test: pd.DataFrame
    fits: pd.DataFrame

    def aucs(self, beth: Beth) -> pd.DataFrame:
        """Return ROC AUC and PR AUC, with a row per model and a column per split and label."""
        tables = [
            auc_table(beth.events[split][label], scores).add_prefix(f"{split} {label} ")
            for label in ("sus", "evil")
            for split, scores in (("validation", self.validation), ("test", self.test))
        ]
        return pd.concat(tables, axis="columns")

    def paper_aucs(self, beth: Beth) -> pd.DataFrame:
        """Return the six `aucs` that the paper reports: its validation has no ``evil``."""
        return self.aucs(beth).drop(columns=["validation evil ROC AUC", "validation evil PR AUC"])

    def with_one_rule(self, beth: Beth) -> Self:
        """Add the rule ``userId >= 1000`` as a model, if the files have that column."""
        if "is_regular_user" in beth.dropped_features:
            return self
        return replace(
            self,
            validation=self.validation.assign(**{ONE_RULE: beth.validation["is_regular_user"]}),
            test=self.test.assign(**{ONE_RULE: beth.test["is_regular_user"]}),
        )

    def flags(self, percentile: float) -> pd.DataFrame:
        """Flag test events strictly above a percentile of validation; the rule needs none."""
        thresholds = self.validation.quantile(percentile / 100)
        return self.test > thresholds.mask(thresholds.index == ONE_RULE, 0)


def score_models(
    beth: Beth, models: Mapping[Any, Any], train: pd.DataFrame | None = None
) -> Scores:
    """Fit each model to `train`, a subset of the training rows or columns, or else to all.

    Only a classifier sees labels: the training split's ``sus``.
    """
    train = beth.train if train is None else train
    held_out = pd.concat([beth.validation, beth.test])[train.columns]
    distinct = distinct_rows(held_out.to_numpy(dtype=float))
    shared = {
        "train": train,
        "sus": beth.events["train"]["sus"].loc[train.index],
        "unseen": pd.DataFrame(distinct.rows, columns=train.columns),
    }
    tasks = [{"model": model} for model in models.values()]
    results = run_experiments(_fit_and_score, tasks, shared=shared, label="Models")
    scores = pd.DataFrame(
        {name: values[distinct.inverse] for name, (values, _) in zip(models, results, strict=True)}
    )
    return Scores(
        scores.iloc[: len(beth.validation)].set_axis(beth.validation.index),
        scores.iloc[len(beth.validation) :].set_axis(beth.test.index),
        pd.DataFrame([fit for _, fit in results], index=scores.columns),
    )


def aucs_over_seeds(
    beth: Beth,
    models: Mapping[Any, Any],
    seeds: Iterable[int],
    train: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return `Scores.paper_aucs` for each model and seed."""
    seeded: dict[Hashable, Any] = {
        (name, seed): clone(model).set_params(random_state=seed)
        for seed in seeds
        for name, model in models.items()
    }
    return score_models(beth, seeded, train).paper_aucs(beth).rename_axis(["model", "seed"])


def gap_and_spread(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Set the gap between two variants' means beside their spread; the rows given are seeds."""
    gap = second.mean() - first.mean()
    spread = ((first.var() + second.var()) / 2) ** 0.5
    larger = (gap.abs() > spread).astype("boolean").mask(spread.isna())
    return pd.DataFrame({"mean gap": gap, "sd over seeds": spread, "gap larger than sd": larger})


def _fit_and_score(
    model: Any, train: pd.DataFrame, sus: pd.Series, unseen: pd.DataFrame
) -> tuple[FloatArray, dict[str, Any]]:
    model = make_detector(model)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore", category=SampledFitWarning):
        if is_classifier(model):
            train = train[sus.notna()]
            model.fit(train, sus.dropna().astype(int))
        else:
            model.fit(train)
    seconds = time.process_time() - start
    fitted = getattr(model, "n_rows_fitted_", len(train))
    note = "learns from sus labels" if is_classifier(model) else ""
    if fitted < len(train):
        asked = fitted == getattr(model, "max_samples", None)
        note = "sample" if asked else "sample: too many distinct rows"
    fit = {"rows fitted": fitted, "seconds": seconds, "note": note, "derived": _derived(model)}
    return model.anomaly_score(unseen), fit


def _derived(model: Any) -> dict[str, float]:
    """Return the values that a fitted model found for the settings left as None."""
    if isinstance(model, SpectralDetector) and model.gamma is None:
        return {"gamma": model.gamma_}
    if isinstance(model, DBSCANDetector) and model.eps is None:
        return {"eps": model.eps_}
    if isinstance(model, VAEDoSEDetector) and model.bandwidth is None:
        return {"bandwidth": model.density_.bandwidth}
    return {}
