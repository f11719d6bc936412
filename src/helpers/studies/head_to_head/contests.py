"""The head-to-head's data: each set as training rows and test rows, drawn the same way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.data import (
    UCI_SETS,
    Dataset,
    fetch_missing,
    kitsune_captures,
    load_adbench,
    load_beth,
    load_kdd99,
    load_kitsune,
    load_macrodata,
    load_nsl_kdd,
    load_uci,
    macrodata_tables,
)
from helpers.data.adbench_sets import ADBENCH, DEVELOPMENT, UNSEEN
from helpers.data.catalogue import CATALOGUE
from helpers.data.locate import locate
from helpers.evaluation.splits import Split, earliest_holdout, holdout, shortened, two_files

MACRODATA, SECURITY, UCI = "macrOData", "security", "UCI"
GROUPS = (UNSEEN, MACRODATA, DEVELOPMENT, SECURITY, UCI)

HELD_OUT = {part.title for part in CATALOGUE["macrodata"].values() if part.group == "held out"}
"""The half of macrOData that played no part in the ensemble's design."""

NEW_TYPE = "new type"
"""The class of a test row whose attack type the whole training file lacks."""

_SHORT_SET, _SHORT_SET_SPLITS = 1000, 3  # One split of a short set tests a handful of anomalies.


def load_contests(
    names: Sequence[str], seeds: Iterable[int], train_rows: int, test_rows: int
) -> list[Split]:
    """Return the splits of the named data sets, or of all security and ADBench sets.

    Their keys are `group`, `dataset`, `seed` and `repeat`. See `without_stand_ins`.
    """
    known = [*_SECURITY_SETS, *ADBENCH, *map(str.capitalize, UCI_SETS)]
    if unknown := set(names) - set(known):
        raise ValueError(f"Unknown data sets {sorted(unknown)}. Choose from {', '.join(known)}.")
    names, seeds = list(dict.fromkeys(names or [*_SECURITY_SETS, *ADBENCH])), list(seeds)
    if set(names) & set(ADBENCH):
        fetch_missing(["adbench"])
    present = [name for name in names if name not in ADBENCH or locate("adbench", name)]
    if set(present) & set(ADBENCH):
        names = present
    splits = [shortened(s, train_rows, test_rows) for name in names for s in _splits(name, seeds)]
    return without_stand_ins(splits)


def macrodata_contests(
    count: int, seeds: Sequence[int], train_rows: int, test_rows: int, *, baseline: bool = False
) -> list[Split]:
    """Return the splits of so many of the macrOData tables at hand, drawn by the first seed.

    A `baseline` is the publisher's own training rows. Otherwise all rows are split afresh.
    """
    splits = []
    for name in sorted(np.random.default_rng(seeds[0]).permutation(macrodata_tables())[:count]):
        train, test = load_macrodata(name)
        published = two_files(train, test)
        data = replace(published.data, source=train.source)
        for seed in seeds:
            split = (
                replace(published, data=data, seed=seed) if baseline else holdout(data, seed=seed)
            )
            split = split.named(group=MACRODATA, dataset=data.source.name, seed=seed, repeat=0)
            splits.append(shortened(split, train_rows, test_rows))
    return splits


def without_stand_ins(splits: list[Split]) -> list[Split]:
    """Stand-ins would taint every mean, so keep them only if no real set but UCI's is at hand."""
    real = [split for split in splits if split.data.status != "simulated"]
    return real if any(split.key["group"] != UCI for split in real) else splits


def describe(splits: Iterable[Split]) -> pd.DataFrame:
    """Return, for each data set, the size of its first split and the shares of anomalies."""
    rows = [
        {
            "dataset": split.key["dataset"],
            "group": split.key["group"],
            "columns": split.data.features.shape[1],
            "training rows": len(split.train),
            "training anomalies": split.data.labels.iloc[split.train].mean(),
            "test rows": len(split.test),
            "test anomalies": split.data.labels.iloc[split.test].mean(),
            "data": split.data.status,
        }
        for split in splits
    ]
    return pd.DataFrame(rows).drop_duplicates("dataset", ignore_index=True)


def _splits(name: str, seeds: Sequence[int]) -> Iterator[Split]:
    if name in _SECURITY_SETS:
        split = _SECURITY_SETS[name]()
        for seed in seeds:
            yield replace(split, seed=seed).named(group=SECURITY, dataset=name, seed=seed, repeat=0)
        return
    data = load_adbench(name) if name in ADBENCH else load_uci(name)
    group = ADBENCH[name].group if name in ADBENCH else UCI
    for seed in seeds:
        for repeat in range(_SHORT_SET_SPLITS if len(data.labels) < _SHORT_SET else 1):
            split = holdout(data, seed=seed * _SHORT_SET_SPLITS + repeat)
            yield split.named(group=group, dataset=name, seed=seed, repeat=repeat)


def _files(train: Dataset, test: Dataset) -> Split:
    types = test.classes.astype(str)
    types = types.where(types.isin(train.classes.unique()), NEW_TYPE)
    return two_files(
        replace(train, classes=train.classes.astype(str)), replace(test, classes=types)
    )


def _beth() -> Split:
    """No training event is evil, so `sus` labels the training rows and `evil` the test rows."""
    beth = load_beth()

    def labelled(features: pd.DataFrame, labels: pd.Series) -> Dataset:
        known = labels.notna().to_numpy()
        flags = labels[known].astype(int)
        return Dataset(features[known], flags, flags.map({0: "normal", 1: "attack"}), beth.source)

    train = labelled(beth.train, beth.events["train"]["sus"])
    split = two_files(train, labelled(beth.test, beth.events["test"]["evil"]))
    return replace(split, data=replace(split.data, source=beth.source))


def _kitsune() -> Split:
    captures = [load_kitsune(name, max_rows=20_000) for name in kitsune_captures()]
    # Each capture's classes are cut on their own.
    apart = [replace(c, classes=c.labels.astype(str) + c.source.name) for c in captures]
    pooled = Dataset.stack(apart)
    return earliest_holdout(replace(pooled, source=replace(pooled.source, name="Kitsune")))


_SECURITY_SETS: dict[str, Callable[[], Split]] = {
    "BETH": _beth,
    "KDD'99": lambda: _files(load_kdd99("10_percent"), load_kdd99("corrected")),
    "NSL-KDD": lambda: _files(load_nsl_kdd("train"), load_nsl_kdd("test")),
    "Kitsune": _kitsune,
}
