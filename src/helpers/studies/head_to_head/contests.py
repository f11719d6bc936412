"""The head-to-head's data: each set as training rows and test rows, drawn the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from helpers.data import (
    ADBENCH_SETS,
    UCI_SETS,
    Beth,
    Dataset,
    Source,
    kitsune_captures,
    load_adbench,
    load_beth,
    load_kdd99,
    load_kitsune,
    load_nsl_kdd,
    load_uci,
)
from helpers.data.dataset import Status, weakest
from helpers.studies.ifrscad.protocol import earliest_split, pool

DEVELOPMENT_SETS = ("cardio", "mammography", "shuttle")
"""The ADBench sets on which the book's variants were developed; the others were held out."""


@dataclass(frozen=True)
class Contest:
    """One data set's training and test rows."""

    name: str
    train: Dataset
    test: Dataset
    unseen_types: tuple[str, ...] = ()
    """The attack types that the test file has and the whole training file lacks."""
    pooled_from: tuple[Source, ...] = ()

    @property
    def sources(self) -> list[Source]:
        """Where the rows came from."""
        return list(self.pooled_from or dict.fromkeys([self.train.source, self.test.source]))

    @property
    def status(self) -> Status:
        """That of its least real source."""
        return weakest(source.status for source in self.sources)

    def describe(self) -> dict[str, Any]:
        """Return the sizes of both sides, their shares of anomalies, and the data's status."""
        return {
            "dataset": self.name,
            "columns": self.train.features.shape[1],
            "training rows": len(self.train.labels),
            "training anomalies": self.train.labels.mean(),
            "test rows": len(self.test.labels),
            "test anomalies": self.test.labels.mean(),
            "data": self.status,
        }

    def sampled(self, train_rows: int, test_rows: int, seed: int) -> Self:
        """Keep at most so many rows on each side, with the anomalies in proportion."""
        return replace(
            self,
            train=_sample(self.train, train_rows, seed),
            test=_sample(self.test, test_rows, seed),
        )


def load_contests(
    seeds: int, train_rows: int, test_rows: int, names: Sequence[str] = ()
) -> list[list[Contest]]:
    """Return the named data sets, or all, for each seed, which draws the splits and samples.

    BETH, KDD'99 and NSL-KDD keep their publishers' files apart. Kitsune trains on the earliest
    70% of each class of each capture. The other sets are split 70/30 within each class.
    """
    uci = {name.capitalize(): name for name in UCI_SETS}
    known = [*_ALREADY_SPLIT, *uci, *ADBENCH_SETS]
    if unknown := set(names) - set(known):
        raise ValueError(f"Unknown data sets {sorted(unknown)}. Choose from {', '.join(known)}.")
    drawn = []
    for name in names or known:
        if name in _ALREADY_SPLIT:
            splits = [_ALREADY_SPLIT[name]()] * seeds
        else:
            data = load_uci(uci[name]) if name in uci else load_adbench(name)
            splits = [random_contest(name, data, seed) for seed in range(seeds)]
        drawn.append([each.sampled(train_rows, test_rows, n) for n, each in enumerate(splits)])
    return [list(of_one_seed) for of_one_seed in zip(*drawn, strict=True)]


def prefer_real(contests: list[list[Contest]]) -> list[list[Contest]]:
    """Leave out the stand-ins, which would taint every mean, unless only UCI sets would remain."""
    real = [[each for each in drawn if each.status != "simulated"] for drawn in contests]
    return real if any(each.name.lower() not in UCI_SETS for each in real[0]) else contests


def random_contest(name: str, data: Dataset, seed: int) -> Contest:
    """Split each class 70/30."""
    train, test = train_test_split(
        np.arange(len(data.labels)), test_size=0.3, stratify=data.classes, random_state=seed
    )
    return Contest(name, data.take(train), data.take(test))


def _file_contest(name: str, train: Dataset, test: Dataset) -> Contest:
    unseen = set(test.classes.unique()) - set(train.classes.unique())
    return Contest(name, train, test, tuple(sorted(unseen)))


def _beth_contest(beth: Beth) -> Contest:
    """No training event is evil, so `sus` labels the training rows and `evil` the test rows."""

    def labelled(features: pd.DataFrame, labels: pd.Series) -> Dataset:
        known = labels.notna().to_numpy()
        flags = labels[known].astype(int)
        classes = flags.map({0: "normal", 1: "attack"}).astype("category")
        return Dataset(features[known], flags, classes, beth.source)

    train = labelled(beth.train, beth.events["train"]["sus"])
    return Contest("BETH", train, labelled(beth.test, beth.events["test"]["evil"]))


def _kitsune_contest() -> Contest:
    captures = {name: load_kitsune(name, max_rows=20_000) for name in kitsune_captures()}
    split = earliest_split(pool(captures))
    sources = tuple(capture.source for capture in captures.values())
    return Contest(
        "Kitsune", split.data.take(split.train), split.data.take(split.test), (), sources
    )


_ALREADY_SPLIT: dict[str, Callable[[], Contest]] = {
    "BETH": lambda: _beth_contest(load_beth()),
    "KDD'99": lambda: _file_contest("KDD'99", load_kdd99("10_percent"), load_kdd99("corrected")),
    "NSL-KDD": lambda: _file_contest("NSL-KDD", load_nsl_kdd("train"), load_nsl_kdd("test")),
    "Kitsune": _kitsune_contest,
}


def _sample(data: Dataset, rows: int, seed: int) -> Dataset:
    if len(data.labels) <= rows:
        return data
    generator, share = np.random.default_rng(seed), rows / len(data.labels)
    kept = []
    for label in (0, 1):
        members = generator.permutation(np.flatnonzero(data.labels == label))
        # A very rare class keeps a few rows, so that there is something to learn and to find.
        kept.append(members[: max(5, round(share * len(members)))])
    return data.take(np.sort(np.concatenate(kept)))
