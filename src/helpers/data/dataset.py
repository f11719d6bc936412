"""What a loader returns: rows, and a record of where they came from."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from helpers.arrays import IntArray

Status = Literal["official", "excerpt", "simulated"]


class DataError(ValueError):
    """Some data could not be had or read. The message is fit to show to a user as it is."""


def weakest(statuses: Iterable[Status]) -> Status:
    """Return the least real of some statuses, which is that of anything made from them all."""
    return min(statuses, key=("simulated", "excerpt", "official").index)


@dataclass(frozen=True)
class Source:
    """The origin of some loaded rows, which every exhibit made from them repeats.

    Attributes
    ----------
    name : str
        What a reader calls these rows, such as ``"KDD'99 10%"``.
    status : {"official", "excerpt", "simulated"}
        A publisher's whole file, part of one, or the package's stand-in.
    fingerprint : str
        A digest that changes whenever the rows do.
    command : str
        The command that gets the official data.
    file : str
        The publisher's name for the file, or files.
    rows : int
        How many rows were loaded.
    """

    name: str
    status: Status
    fingerprint: str
    command: str = ""
    file: str = ""
    rows: int = 0

    def __str__(self) -> str:
        return f"{self.file or self.name} ({self.rows:,} rows)" if self.rows else self.name

    def sampled(self, rows: int, total: int, unit: str = "rows") -> Self:
        """Return the source of `rows` out of these `total`. Fewer than all are an excerpt."""
        if rows == total:
            return self
        name = f"{self.name} ({rows:,} of {total:,} {unit})"
        status = weakest([self.status, "excerpt"])
        command = "" if self.status == "official" else self.command  # The whole file is at hand.
        return replace(self, name=name, status=status, command=command, rows=rows)


@dataclass(frozen=True)
class Dataset:
    """A labelled table.

    Attributes
    ----------
    features : DataFrame
        Named, typed columns. Nothing derived from the label is among them.
    labels : Series of int
        1 for an anomaly, 0 for a normal row.
    classes : Series of category
        The publisher's own class, such as the attack type.
    source : Source
        Where the rows came from.
    """

    features: pd.DataFrame
    labels: pd.Series
    classes: pd.Series
    source: Source

    @property
    def status(self) -> Status:
        """Whether the rows are official, an excerpt or simulated."""
        return self.source.status

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of several data sets, in order, with the status of the least real."""
        features = pd.concat([part.features for part in parts], ignore_index=True)
        text = features.columns.difference(features.select_dtypes(["number", "bool"]).columns)
        classes = [part.classes.astype("category") for part in parts]
        sources = [part.source for part in parts]
        status = weakest(source.status for source in sources)
        source = Source(
            " + ".join(source.name for source in sources),
            status,
            hashlib.sha256("".join(source.fingerprint for source in sources).encode()).hexdigest(),
            next(source.command for source in sources if source.status == status),
            " + ".join(source.file or source.name for source in sources),
            sum(part.source.rows or len(part.labels) for part in parts),
        )
        return cls(
            features.astype(dict.fromkeys(text, "category")),
            pd.concat([part.labels for part in parts], ignore_index=True),
            pd.Series(pd.api.types.union_categoricals(classes)),
            source,
        )

    def take(self, rows: IntArray) -> Self:
        """Return the rows at some positions."""
        features, labels = self.features.iloc[rows], self.labels.iloc[rows]
        return replace(self, features=features, labels=labels, classes=self.classes.iloc[rows])

    def sample(self, rows: int | None, random_state: int = 0) -> Self:
        """Return at most `rows` random rows, which are an excerpt; None or 0 keeps all."""
        total = len(self.labels)
        if not rows or rows >= total:
            return self
        chosen = np.sort(np.random.default_rng(random_state).choice(total, rows, replace=False))
        fingerprint = f"{self.source.fingerprint}-{rows}-{random_state}"
        source = replace(self.source.sampled(rows, total), fingerprint=fingerprint)
        return replace(self.take(chosen), source=source)
