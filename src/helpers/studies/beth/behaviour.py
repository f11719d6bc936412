"""BETH with more to go on: what each event's process did, and its name and arguments as text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from helpers.data import Beth
from helpers.evaluation.origin import Origin
from helpers.features.profiles import Profiles
from helpers.features.text import TextFeatures
from helpers.studies.beth.limits import per_process_aucs
from helpers.studies.beth.metrics import auc_table
from helpers.studies.beth.protocol import Benchmark

Features = tuple[pd.DataFrame, pd.DataFrame]
"""Columns for the training events in use, and for every test event."""

UNITS = ("by event", "by process")


def with_features(beth: Beth, features: Features) -> Beth:
    """Return the data with more columns, and without validation, which is not needed here."""
    train, test = beth.train.join(features[0]), beth.test.join(features[1])
    return replace(beth, train=train, validation=test.head(0), test=test)


def complete_columns(beth: Beth, names: Sequence[str]) -> list[str]:
    """Return those of the columns that every training and test event has."""
    splits = beth.events["train"], beth.events["test"]
    return [n for n in names if all(n in events and not events[n].hasnans for events in splits)]


def profile_features(beth: Beth, profiles: Profiles) -> Features:
    """Give each event its process's profile, in logarithms. Profiles see the whole split."""
    profiles.fit(beth.events["train"])

    def spread(events: pd.DataFrame) -> pd.DataFrame:
        table = np.log1p(profiles.transform(events)).add_prefix("process ")
        return table.iloc[profiles.positions(events)].set_axis(events.index)

    return spread(beth.events["train"]).loc[beth.train.index], spread(beth.events["test"])


def text_features(beth: Beth, text: TextFeatures, columns: Sequence[str]) -> Features:
    """Measure the events' text, in signed logarithms. Those in `beth.train` teach the usual."""
    train, test = (
        pd.DataFrame({name: _plain_text(events[name]) for name in columns})
        for events in (beth.events["train"].loc[beth.train.index], beth.events["test"])
    )
    text.fit(train)
    return np.arcsinh(text.transform(train)).round(1), np.arcsinh(text.transform(test)).round(1)


def _plain_text(column: pd.Series) -> pd.Series:
    """Keep only the values of a list of arguments, and none of the addresses in memory."""
    codes, values = pd.factorize(column)
    texts = pd.Series(values).astype("str")
    if column.name == "args":
        texts = texts.str.replace(r"\{'name': '[^']*', 'type': '[^']*', 'value': ", "", regex=True)
        texts = texts.str.replace(r"['{}\[\]]|\d{10,}|0x[0-9A-Fa-f]{8,}", "", regex=True)
    return texts.astype("category").iloc[codes].set_axis(column.index)


def compare(
    variants: Mapping[str, Beth], models: Mapping[str, Any], seeds: Sequence[int], origin: Origin
) -> pd.DataFrame:
    """Return ROC AUCs for each set of features, model, seed and label, by event and by process."""
    tables = []
    for name, beth in variants.items():
        benchmark, events = Benchmark(beth, origin), beth.events["test"]
        scores = benchmark.scores(benchmark.trials(models, seeds))
        for seed, label in product(seeds, ("evil", "sus")):
            own = scores.xs(seed, axis="columns", level="seed")
            aucs = auc_table(events[label], own), per_process_aucs(events, label, own)
            table = pd.concat([each["ROC AUC"] for each in aucs], axis="columns", keys=UNITS)
            tables.append(table.assign(features=name, seed=seed, label=label).reset_index())
    return pd.concat(tables, ignore_index=True)
