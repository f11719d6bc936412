"""BETH with more to go on: what each event's process did, and its name and arguments as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.data import Beth, Dataset
from helpers.evaluation.origin import Origin, Result
from helpers.evaluation.splits import Split, first_of_each, row_groups
from helpers.evaluation.trial import run_trials
from helpers.features.profiles import Profiles
from helpers.features.text import TextFeatures
from helpers.report.theme import WIDTH, method_colour
from helpers.studies.beth.limits import per_process_aucs
from helpers.studies.beth.metrics import auc_table

UNITS = ("by event", "by process")


@dataclass(frozen=True)
class Features:
    """Columns for the chosen training events, and for every test event."""

    train: pd.DataFrame
    test: pd.DataFrame

    def __add__(self, other: "Features") -> "Features":
        return Features(self.train.join(other.train), self.test.join(other.test))


def complete_columns(beth: Beth, names: Sequence[str]) -> list[str]:
    """Return those of the columns that every training and test event has."""
    splits = beth.events["train"], beth.events["test"]
    return [n for n in names if all(n in events and not events[n].hasnans for events in splits)]


def profile_features(beth: Beth, profiles: Profiles, chosen: pd.Index) -> Features:
    """Give each event its process's profile, in logarithms. Profiles see the whole split."""
    profiles.fit(beth.events["train"])

    def spread(events: pd.DataFrame) -> pd.DataFrame:
        table = np.log1p(profiles.transform(events)).add_prefix("process ")
        return table.iloc[profiles.positions(events)].set_axis(events.index)

    return Features(spread(beth.events["train"]).loc[chosen], spread(beth.events["test"]))


def text_features(
    beth: Beth, text: TextFeatures, columns: Sequence[str], chosen: pd.Index
) -> Features:
    """Measure the events' text, in signed logarithms. The chosen events teach what is usual."""
    train, test = (
        pd.DataFrame({name: _plain_text(events[name]) for name in columns})
        for events in (beth.events["train"].loc[chosen], beth.events["test"])
    )
    text.fit(train)
    return Features(*(np.arcsinh(text.transform(rows)).round(1) for rows in (train, test)))


def _plain_text(column: pd.Series) -> pd.Series:
    """Keep only the values of a list of arguments, and none of the addresses in memory."""
    codes, values = pd.factorize(column)
    texts = pd.Series(values).astype("str")
    if column.name == "args":
        texts = texts.str.replace(r"\{'name': '[^']*', 'type': '[^']*', 'value': ", "", regex=True)
        texts = texts.str.replace(r"['{}\[\]]|\d{10,}|0x[0-9A-Fa-f]{8,}", "", regex=True)
    return texts.astype("category").iloc[codes].set_axis(column.index)


def compare(
    beth: Beth,
    variants: Mapping[str, Features],
    models: Mapping[str, Any],
    seeds: Sequence[int],
    origin: Origin,
) -> Result[pd.DataFrame]:
    """Return ROC AUCs for each set of features, model, seed and label, by event and by process."""
    events, tables = beth.events["test"], []
    for name, features in variants.items():
        vectors = row_groups(features.test)  # Each distinct test event is scored once.
        rows = pd.concat([features.train, features.test.iloc[first_of_each(vectors)]])
        rows = rows.reset_index(drop=True)
        sus = beth.events["train"]["sus"].loc[features.train.index].reset_index(drop=True)
        sus = sus.reindex(rows.index)  # Only a reader's classifier sees these.
        train, test = np.split(np.arange(len(rows)), [len(features.train)])
        split = Split(Dataset(rows, sus, sus, beth.source), train, test)
        for seed in seeds:
            trials = run_trials(
                models, [replace(split, seed=seed)], origin, answers=["scores"], label=name
            )
            scores = pd.DataFrame({t.method: t.scores[vectors] for t in trials}, events.index)
            for label in ("evil", "sus"):
                aucs = auc_table(events[label], scores), per_process_aucs(events, label, scores)
                table = pd.DataFrame({u: a["ROC AUC"] for u, a in zip(UNITS, aucs, strict=True)})
                table = table.rename_axis("model").reset_index()
                tables.append(table.assign(features=name, seed=seed, label=label))
    return Result(pd.concat(tables, ignore_index=True), origin.of(beth))


def auc_by_features(aucs: pd.DataFrame, label: str, unit: str) -> pd.DataFrame:
    """Return means over seeds, with a row for each model and a column for each feature set."""
    chosen = aucs[aucs["label"] == label]
    means = chosen.groupby(["model", "features"], sort=False)[unit].mean().unstack(sort=False)
    return means.rename_axis(columns=None)


def slopes(aucs: pd.DataFrame) -> Figure:
    """Plot each model's AUC across the sets of features. Bars span the seeds."""
    figure, axes = plt.subplots(2, 2, figsize=(WIDTH, 5.6), sharex=True, sharey=True)
    for row, (label, of_label) in zip(axes, aucs.groupby("label", sort=False), strict=True):
        for ax, unit in zip(row, UNITS, strict=True):
            ax.axhline(0.5, color="black", linewidth=0.6, linestyle=":")
            for n, (model, own) in enumerate(of_label.groupby("model", sort=False)):
                spans = own.groupby("features", sort=False)[unit].agg(["mean", "min", "max"])
                errors = (spans[["min", "max"]].T - spans["mean"]).abs()
                places = np.arange(len(spans)) + 0.02 * (n - 3)
                style = {"marker": "os^DvPX"[n % 7], "color": method_colour(model), "label": model}
                ax.errorbar(places, spans["mean"], errors, **style)
            ax.set_xticks(range(len(spans)), spans.index)
            ax.set(title=f"{label}, {unit}", ylim=(-0.03, 1.03))
        row[0].set_ylabel("ROC AUC")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
