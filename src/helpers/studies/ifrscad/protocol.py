"""The IFRSCAD study's rows and attributes.

The paper gives no split and no rule for choosing attributes, so both are ours.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import mutual_info_score

from helpers.arrays import BoolArray, IntArray
from helpers.data import Dataset, Source, kitsune_captures, load_kdd99, load_kitsune
from helpers.data.catalogue import CATALOGUE
from helpers.data.dataset import weakest
from helpers.data.kitsune import read_labels
from helpers.data.locate import locate
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.evaluation.splits import Split, first_of_each
from helpers.evaluation.trial import Trials
from helpers.studies.ifrscad.rivals.entropy_tree import EntropyTree

OWN, LITERAL, TREE = "IFRSCAD", "Whole rows", "Decision tree"

WHOLE_ROWS: dict[str, Any] = {"reading": "row", "max_granules": 1000}
"""IFRSCAD as its definitions are written. It has no fast form, so it samples its granules."""


def judged_methods(settings: Any) -> dict[str, Any]:
    """Return the methods that verdicts are about; the paper's other four are only named."""
    fuzzy = {name: getattr(settings, name) for name in ("alpha", "reading", "hesitancy", "levels")}
    literal = IFRSCAD(**fuzzy | WHOLE_ROWS, guard=False)
    return {OWN: IFRSCAD(**fuzzy, guard=False), LITERAL: literal, TREE: EntropyTree()}


def training_file(part: str | None, profile: str) -> Dataset:
    """Load a KDD'99 training file. The paper profile takes the full one, if it is at hand."""
    full = profile == "paper" and locate("kdd99", "full")
    return load_kdd99(part or ("full" if full else "10_percent"))


def without_repeats(data: Dataset) -> Dataset:
    """Keep the first of each group of rows with equal attributes and equal label."""
    # The lowest bit of a hash gives way to the label.
    keys = _row_hashes(data.features) & ~1 | data.labels.to_numpy()
    return data.take(first_of_each(keys))


def pool(captures: Mapping[str, Dataset]) -> Dataset:
    """Stack Kitsune's captures. Only all nine, each of them whole, are official.

    Each class is named after its capture, so that a stratified split divides every capture.
    """
    data = Dataset.stack(
        [
            replace(part, classes=part.classes.cat.rename_categories(f"{name}: {{}}".format))
            for name, part in captures.items()
        ]
    )
    released = len(CATALOGUE["kitsune"])
    name = f"Kitsune, {len(captures)} of {released} captures"
    status = weakest([data.status, "official" if len(captures) == released else "excerpt"])
    return replace(data, source=replace(data.source, name=name, status=status, file=name))


def kitsune_at_hand() -> tuple[Source, pd.DataFrame]:
    """Describe the captures in the data folder as they are, and return a few of their packets.

    Packets are counted by their labels, which spares reading gigabytes of features.
    """
    released, captures = CATALOGUE["kitsune"], kitsune_captures()
    few = load_kitsune(min(captures, key=lambda name: released[name].rows), max_rows=100)
    files = (locate("kitsune", name) for name in captures)
    packets = sum(len(read_labels(paths[1])) for paths in files if paths)
    whole = packets == sum(part.rows for part in released.values())
    status = "official" if whole and few.status != "simulated" else few.status
    source = pool(dict.fromkeys(captures, few)).source
    return replace(source, status=status, rows=packets), few.features


def rank_attributes(features: pd.DataFrame, labels: ArrayLike, bins: int = 32) -> pd.Series:
    """Return each attribute's mutual information with the label, in nats, highest first.

    A numeric attribute with more than `bins` values is cut into bins of about equal counts.
    """
    classes, names = pd.factorize(np.asarray(labels))
    information = {}
    for name, column in features.items():
        levels = _levels(column, bins)
        cells = np.bincount(
            levels * len(names) + classes, minlength=(levels.max() + 1) * len(names)
        )
        information[name] = mutual_info_score(None, None, contingency=cells.reshape(-1, len(names)))
    return pd.Series(information).sort_values(ascending=False, kind="stable")


def with_attributes(
    splits: Iterable[Split], counts: Sequence[int], *, ranked: bool = True
) -> list[Split]:
    """Narrow each split to each number of attributes: its most informative, or the file's first."""
    narrowed = []
    for split in splits:
        names = order = split.data.features.columns
        if not all(1 <= count <= len(names) for count in counts):
            raise ValueError(f"Cannot choose {list(counts)} of {len(names)} attributes.")
        if ranked:
            order = rank_attributes(*split.training_rows()).index
        narrowed += [
            replace(split, columns=tuple(names[names.isin(order[:count])])).named(attributes=count)
            for count in counts
        ]
    return narrowed


def is_new(split: Split) -> BoolArray:
    """Return, for each test row, whether its attributes differ from every training row's."""
    keys = pd.Series(_row_hashes(split.data.features))
    return ~keys.iloc[split.test].isin(keys.iloc[split.train]).to_numpy()


def on_rows(trials: Trials, chosen: BoolArray) -> Trials:
    """Narrow trials that share their test rows to the `chosen` ones."""
    return Trials(
        replace(
            trial,
            split=replace(trial.split, test=trial.split.test[chosen]),
            flags=trial.flags[chosen],
            scores=trial.scores[chosen] if len(trial.scores) else trial.scores,
        )
        for trial in trials
    )


def leave_out(split: Split, attack: str) -> Split:
    """Train without one attack type; test on all of its rows, and on the held-out normal rows."""
    left_out = (split.data.classes == attack).to_numpy()
    normal = split.test[split.data.labels.to_numpy()[split.test] == 0]
    train, test = split.train[~left_out[split.train]], np.append(normal, np.flatnonzero(left_out))
    return replace(split, train=train, test=test).named(attack=attack)


def _row_hashes(features: pd.DataFrame) -> IntArray:
    """Hash a column at a time, so that the full file's rows are never copied."""
    return pd.util.hash_pandas_object(features, index=False).to_numpy().view(np.int64)


def _levels(column: pd.Series, bins: int) -> IntArray:
    """Number a column's categories, or its bins; an empty cell is level 0."""
    if not pd.api.types.is_numeric_dtype(column):
        return pd.factorize(column)[0] + 1
    codes, values = pd.factorize(column, sort=True)
    if len(values) <= bins:
        return codes + 1
    counts = np.bincount(codes[codes >= 0])
    # By the middle of each run of ties, so that a very common value has a bin of its own.
    middle = (np.cumsum(counts) - counts / 2) / counts.sum()
    return np.append(0, 1 + (bins * middle).astype(np.int64))[codes + 1]
