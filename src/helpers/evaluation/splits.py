"""Which rows train and which are tested."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from helpers import evaluation
from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.data.dataset import Dataset, Source
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.schema import Schema

_FEWEST_ANOMALIES = 10


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test rows of a data set.

    Attributes
    ----------
    data : Dataset
        All rows. Splits of one data set share it, so many of them take little memory.
    train, test : ndarray of int
        Positions in `data`.
    seed : int
        The seed of the models that are fitted on this split.
    key : mapping
        What tells this split from others, such as ``{"repeat": 0}``: columns in tables of trials.
    columns : tuple of str, optional
        The features to use; all by default.
    """

    data: Dataset
    train: IntArray
    test: IntArray
    seed: int = 0
    key: Mapping[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] | None = None

    @property
    def source(self) -> Source:
        """Where the rows came from."""
        return self.data.source

    def named(self, **key: Any) -> Self:
        """Return the same split with more in its `key`."""
        return replace(self, key={**self.key, **key})

    def training_rows(self) -> tuple[pd.DataFrame, pd.Series]:
        """Return the training features and labels."""
        return self._rows(self.train)

    def test_rows(self) -> tuple[pd.DataFrame, pd.Series]:
        """Return the test features and labels."""
        return self._rows(self.test)

    def _rows(self, rows: IntArray) -> tuple[pd.DataFrame, pd.Series]:
        features = self.data.features
        chosen = features if self.columns is None else features[list(self.columns)]
        return chosen.iloc[rows], self.data.labels.iloc[rows]


def folds(
    data: Any, repeats: int = 1, n_folds: int = 5, seed: int = 0, *, label: str | None = None
) -> list[Split]:
    """Return the splits of repeated stratified cross-validation, keyed by `repeat` and `fold`.

    `data` is a `Dataset`, or a frame or a file with its `label`. Equal rows may fall on both sides.
    """
    if not isinstance(data, Dataset):
        if label is None:
            raise TypeError("For a frame or a file, name the column of classes: label=...")
        data = evaluation.as_dataset(data, label)

    def deal(seed: int) -> Iterable[tuple[IntArray, IntArray]]:
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        return splitter.split(data.labels, data.labels)

    return _repeated(data, deal, repeats, n_folds, seed)


def grouped_folds(
    data: Dataset, groups: IntArray, repeats: int = 1, n_folds: int = 5, seed: int = 0
) -> list[Split]:
    """Return `folds` in which rows with the same number in `groups` stay together."""
    shares = np.bincount(groups, data.labels) / np.bincount(groups).clip(1)

    def deal(seed: int) -> Iterable[tuple[IntArray, IntArray]]:
        # Groups with anomalies are dealt round the folds first, so that each fold gets some.
        order = np.lexsort((np.random.default_rng(seed).random(len(shares)), -np.ceil(2 * shares)))
        dealt = (np.argsort(order) % n_folds)[groups]
        return ((np.flatnonzero(dealt != n), np.flatnonzero(dealt == n)) for n in range(n_folds))

    return _repeated(data, deal, repeats, n_folds, seed)


def later_folds(
    data: Dataset, times: FloatArray, repeats: int = 1, n_folds: int = 5, seed: int = 0
) -> list[Split]:
    """Cut the rows by time, and test each part but the first after training on all before it."""
    cuts = np.quantile(times, np.arange(1, n_folds + 1) / (n_folds + 1))
    parts = np.searchsorted(cuts, times) - 1
    sides = [(np.flatnonzero(parts < n), np.flatnonzero(parts == n)) for n in range(n_folds)]
    return _repeated(data, lambda _: sides, repeats, n_folds, seed)


def _repeated(
    data: Dataset,
    deal: Callable[[int], Iterable[tuple[IntArray, IntArray]]],
    repeats: int,
    n_folds: int,
    seed: int,
) -> list[Split]:
    if repeats < 1 or n_folds < 2:
        raise ValueError(f"Need at least 1 repeat and 2 folds, not {repeats} and {n_folds}.")
    return [
        Split(data, *sides, (seed + repeat) * n_folds + fold, {"repeat": repeat, "fold": fold})
        for repeat in range(repeats)
        for fold, sides in enumerate(deal(seed + repeat))
    ]


def holdout(data: Dataset, train_share: float = 0.7, seed: int = 0) -> Split:
    """Split each class at random. Repeated rows are kept, and so fall on both sides."""
    return _split_by(data, _stratified(data.classes, train_share, seed), seed)


def earliest_holdout(data: Dataset, train_share: float = 0.7, seed: int = 0) -> Split:
    """Train on the earliest rows of each class and test on the later ones."""
    return _split_by(data, _stratified(data.classes, train_share, None), seed)


def distinct_holdout(data: Dataset, train_share: float = 0.7, seed: int = 0) -> Split:
    """Drop repeated rows, then split each class at random, so that every test row is new.

    Rows that differ only in their label are both kept, on the same side.
    """
    groups = row_groups(data.features)
    trains = _stratified(data.classes.iloc[first_of_each(groups)], train_share, seed)[groups]
    kept = first_of_each(2 * groups + data.labels.to_numpy())
    return Split(data, kept[trains[kept]], kept[~trains[kept]], seed)


def two_files(train: Dataset, test: Dataset, seed: int = 0) -> Split:
    """Train on every row of one file, and test on every row of another."""
    both, size = Dataset.stack([train, test]), len(train.labels)
    return Split(both, np.arange(size), np.arange(size, len(both.labels)), seed)


def normal_only(split: Split) -> Split:
    """Return the split with only its normal rows to train on."""
    return replace(split, train=split.train[split.data.labels.to_numpy()[split.train] == 0])


def shortened(split: Split, train_rows: int, test_rows: int) -> Split:
    """Keep about so many rows on each side at most, with the anomalies in proportion.

    The source stays that of the whole set, so an exhibit must give its `sizes_text`.
    """
    generator, labels = np.random.default_rng(split.seed), split.data.labels.to_numpy()

    def sample(rows: IntArray, size: int) -> IntArray:
        classes = [generator.permutation(rows[labels[rows] == label]) for label in (0, 1)]
        # A very rare class keeps a few rows, so that there is something to learn and to find.
        kept = [c[: max(_FEWEST_ANOMALIES, round(size * len(c) / len(rows)))] for c in classes]
        return np.sort(np.concatenate(kept))

    train, test = sample(split.train, train_rows), sample(split.test, test_rows)
    data, rows = split.data.take(np.r_[train, test]), np.arange(len(train) + len(test))
    return replace(split, data=data, train=rows[: len(train)], test=rows[len(train) :])


def sizes_text(splits: Iterable[Split]) -> str:
    """Say how large some splits are, as in "up to 700 training and 300 test rows"."""
    train, test = np.max([(len(split.train), len(split.test)) for split in splits], axis=0)
    return f"up to {train:,} training and {test:,} test rows"


def row_groups(features: pd.DataFrame) -> IntArray:
    """Number the distinct rows in order of first appearance; equal rows share a number."""
    return distinct_rows(Schema.of(features).values(features)).inverse


def first_of_each(keys: IntArray) -> IntArray:
    """Return the position at which each distinct key first appears."""
    return np.flatnonzero(~pd.Series(keys).duplicated())


def _split_by(data: Dataset, trains: BoolArray, seed: int) -> Split:
    return Split(data, np.flatnonzero(trains), np.flatnonzero(~trains), seed)


def _stratified(classes: pd.Series, share: float, seed: int | None) -> BoolArray:
    """Mark `share` of each class for training: at random, or the earliest without a seed."""
    if not 0 < share < 1:
        raise ValueError(f"train_share must lie between 0 and 1, not {share}.")
    codes = pd.factorize(classes)[0]
    trains = np.zeros(len(codes), dtype=bool)
    generator = np.random.default_rng(seed)
    for code in range(codes.max() + 1):
        rows = np.flatnonzero(codes == code)
        order = rows if seed is None else generator.permutation(rows)
        trains[order[: max(1, round(share * len(rows)))]] = True
    if trains.all():
        raise ValueError(f"train_share={share} leaves none of the {len(codes)} rows for testing.")
    return trains
