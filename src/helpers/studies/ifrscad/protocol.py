"""The IFRSCAD study's protocol: its splits, its choice of attributes and its six rates.

The paper gives no split and no rule for choosing attributes, so both are ours.
"""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import mutual_info_score, roc_curve

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.dataset import Dataset, Source, weakest
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.schema import Schema
from helpers.detectors.registry import make_detector
from helpers.evaluation.metrics import flag_metrics

RATES = ("normal TPR", "attack TPR", "normal FPR", "attack FPR", "average TPR", "average FPR")
"""The columns of the paper's Tables 2 and 3."""

ALL_ROWS = "all rows"
NEW_ROWS = "new rows"
"""A split's test rows: all of them, and those whose attributes equal no training row's."""


@dataclass(frozen=True)
class Split:
    """Training and test rows of a data set, and the attributes ranked on the training rows.

    Attributes
    ----------
    data : Dataset
        All rows. Splits of one data set share it, so many of them take little memory.
    train : ndarray of int
        Positions of the training rows.
    test : ndarray of int
        Positions of the test rows.
    is_new : ndarray of bool
        For each test row, whether its attributes differ from every training row's.
    ranking : tuple of str
        Attribute names, the most informative first.
    """

    data: Dataset
    train: IntArray
    test: IntArray
    is_new: BoolArray
    ranking: tuple[str, ...]

    @classmethod
    def of(cls, data: Dataset, train: IntArray, test: IntArray, groups: IntArray) -> Self:
        """Rank the attributes on `train`; `groups` are the data's `row_groups`."""
        ranking = rank_attributes(data.features.iloc[train], data.labels.iloc[train])
        is_new = ~np.isin(groups[test], groups[train])
        return cls(data, train, test, is_new, tuple(ranking.index))

    def training_rows(self, attributes: int | None = None) -> tuple[pd.DataFrame, IntArray]:
        """Return the training features, all or the top `attributes`, and their labels."""
        return self._rows(self.train, attributes)

    def test_rows(self, attributes: int | None = None) -> tuple[pd.DataFrame, IntArray]:
        """Return the test features, all or the top `attributes`, and their labels."""
        return self._rows(self.test, attributes)

    def _rows(self, rows: IntArray, attributes: int | None) -> tuple[pd.DataFrame, IntArray]:
        if attributes is not None and not 1 <= attributes <= len(self.ranking):
            raise ValueError(f"Cannot choose {attributes} of {len(self.ranking)} attributes.")
        chosen = self.ranking[:attributes]
        columns = [name for name in self.data.features if name in chosen]
        return self.data.features[columns].iloc[rows], self.data.labels.to_numpy()[rows]


def distinct_split(data: Dataset, train_share: float = 0.7, random_state: int = 0) -> Split:
    """Drop repeated rows, then split each class at random, so that every test row is new.

    Rows that differ only in their label are both kept, on the same side.
    """
    groups = row_groups(data.features)
    first = _first_of_each(groups)
    trains = _stratified(data.classes.iloc[first], train_share, random_state)[groups]
    kept = _first_of_each(2 * groups + data.labels.to_numpy())
    return Split.of(data, kept[trains[kept]], kept[~trains[kept]], groups)


def random_split(data: Dataset, train_share: float = 0.7, random_state: int = 0) -> Split:
    """Split each class at random and keep repeated rows, which then fall on both sides."""
    return _split_by(data, _stratified(data.classes, train_share, random_state))


def earliest_split(data: Dataset, train_share: float = 0.7) -> Split:
    """Train on the earliest rows of each class and test on the later ones."""
    return _split_by(data, _stratified(data.classes, train_share, None))


def file_split(train: Dataset, test: Dataset) -> Split:
    """Train on the distinct rows of one file and test on every row of another."""
    both = pool({"train": train, "test": test})
    groups, size = row_groups(both.features), len(train.labels)
    kept = _first_of_each(2 * groups[:size] + train.labels.to_numpy())
    return Split.of(both, kept, np.arange(size, len(groups)), groups)


def pool(parts: Mapping[str, Dataset]) -> Dataset:
    """Stack data sets. Each class is named after its part, so that splits divide every part."""
    features = pd.concat([part.features for part in parts.values()], ignore_index=True)
    categorical = features.columns.difference(features.select_dtypes(["number", "bool"]).columns)
    classes = [
        part.classes.astype("category").cat.rename_categories(f"{name}: {{}}".format)
        for name, part in parts.items()
    ]
    sources = [part.source for part in parts.values()]
    status = weakest(source.status for source in sources)
    command = next(source.command for source in sources if source.status == status)
    digest = hashlib.sha256("".join(source.fingerprint for source in sources).encode())
    name = " + ".join(source.name for source in sources)
    return Dataset(
        features.astype(dict.fromkeys(categorical, "category")),
        pd.concat([part.labels for part in parts.values()], ignore_index=True),
        pd.Series(pd.api.types.union_categoricals(classes)),
        Source(name, status, digest.hexdigest(), command),
    )


def row_groups(features: pd.DataFrame) -> IntArray:
    """Number the distinct rows in order of first appearance; equal rows share a number."""
    return distinct_rows(Schema.of(features).values(features)).inverse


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


def paper_rates(labels: ArrayLike, flags: ArrayLike) -> dict[str, float]:
    """Return the six rates of Tables 2 and 3, where a class's "FPR" is one minus its TPR.

    >>> paper_rates([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0])["average TPR"]
    0.625
    """
    metrics = flag_metrics(labels, flags)
    normal, attack = 1 - metrics["false_positive_rate"], metrics["recall"]
    average = (normal + attack) / 2
    rates = (normal, attack, 1 - normal, 1 - attack, average, 1 - average)
    return dict(zip(RATES, rates, strict=True))


def rate_model(
    model: Any, split: Split, attributes: int | None = None, false_alarms: float | None = None
) -> list[dict[str, Any]]:
    """Fit a detector on a split's top attributes, and rate it on ALL_ROWS and on NEW_ROWS.

    `model` is anything that `make_detector` takes. Each record holds `tested on`, the six
    `RATES`, `accuracy` and the `standard error` of the average TPR. Given a share of
    `false_alarms`, it also holds the `matched TPR`: the attacks found at that share.
    """
    detector = make_detector(model).fit(*split.training_rows(attributes))
    features, labels = split.test_rows(attributes)
    flags = detector.is_anomaly(features)
    scores = np.empty(0) if false_alarms is None else detector.anomaly_score(features)
    records = []
    for name, rows in (ALL_ROWS, np.ones_like(split.is_new)), (NEW_ROWS, split.is_new):
        record: dict[str, Any] = {"tested on": name, **paper_rates(labels[rows], flags[rows])}
        record["accuracy"] = flag_metrics(labels[rows], flags[rows])["accuracy"]
        record["standard error"] = _standard_error(labels[rows], flags[rows])
        if false_alarms is not None:
            record["matched TPR"] = _detection_at(false_alarms, labels[rows], scores[rows])
        records.append(record)
    return records


def _standard_error(labels: IntArray, flags: BoolArray) -> float:
    """Return the binomial standard error of the mean of the two classes' rates."""
    if len(np.unique(labels)) < 2:
        return math.nan
    of_classes = flags[labels == 0], flags[labels == 1]
    return math.sqrt(sum(part.var() / len(part) for part in of_classes)) / 2


def _detection_at(false_alarms: float, labels: IntArray, scores: FloatArray) -> float:
    """Read the ROC curve between its corners, as a tree's few scores seldom meet a given rate."""
    if len(np.unique(labels)) < 2:
        return math.nan
    false_positive_rates, detections, _ = roc_curve(labels, scores)
    return float(np.interp(false_alarms, false_positive_rates, detections))


def _split_by(data: Dataset, trains: BoolArray) -> Split:
    groups = row_groups(data.features)
    return Split.of(data, np.flatnonzero(trains), np.flatnonzero(~trains), groups)


def _stratified(classes: pd.Series, share: float, random_state: int | None) -> BoolArray:
    """Mark `share` of each class for training: at random, or the earliest without a seed."""
    if not 0 < share < 1:
        raise ValueError(f"train_share must lie between 0 and 1, not {share}.")
    codes = pd.factorize(classes)[0]
    trains = np.zeros(len(codes), dtype=bool)
    generator = np.random.default_rng(random_state)
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        order = rows if random_state is None else generator.permutation(rows)
        trains[order[: max(1, round(share * len(rows)))]] = True
    if trains.all():
        raise ValueError(f"train_share={share} leaves none of the {len(codes)} rows for testing.")
    return trains


def _first_of_each(keys: IntArray) -> IntArray:
    return np.flatnonzero(~pd.Series(keys).duplicated())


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
