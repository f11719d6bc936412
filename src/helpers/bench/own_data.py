"""A reader's frame or file as a labelled data set."""

import hashlib
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Role
from helpers.analysis.columns.features import Oddities, read_features
from helpers.analysis.columns.glance import first_rows
from helpers.analysis.columns.labels import UNLABELLED
from helpers.analysis.columns.roles import Overrides, decide_columns
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.source import Source as Files
from helpers.arrays import FloatArray, IntArray
from helpers.data.dataset import Dataset, Source
from helpers.data.tables import Table, TableError, name_key, open_table, quoted
from helpers.data.tables.files import UTF_8
from helpers.data.tables.frames import rows_of_frame

Given: TypeAlias = pd.DataFrame | str | os.PathLike[str]


class OwnData(NamedTuple):
    """A data set, its rows' times or groups if asked for, what is normal, and what was left out."""

    data: Dataset
    times: FloatArray | None
    groups: IntArray | None
    classes: str
    notes: list[str]


def as_dataset(table: Given, label: str, **options: Any) -> Dataset:
    """Return a frame or a file of yours as a data set, for splits, trials and chapters.

    It is read as by `compare`, whose `columns` are the `options`; so is a `name`.
    It counts as real data, and so can test a claim. A warning names
    whatever was set aside.
    """
    own = read_own(table, label, **options)
    if own.notes:
        warnings.warn(" ".join(own.notes), stacklevel=2)
    return own.data


def read_own(
    table: Given,
    label: str,
    *,
    name: str = "",
    normal: Any = (),
    ignore: Any = (),
    categorical: Any = (),
    numeric: Any = (),
    encoding: str = UTF_8,
    time: str | None = None,
    group: str | None = None,
) -> OwnData:
    """Read the labelled rows, with the columns that ``detect`` would use, but for free text."""
    name = name or ("the table" if isinstance(table, pd.DataFrame) else Path(table).name)
    try:
        files = Files([_opened(table, name, encoding)])
        keys = {"label": label, "time": time, "group": group}
        named = {k: files.spelling(f"--{k}", str(v)) for k, v in keys.items() if v is not None}
        roles = {"ignore": ignore, "categorical": categorical, "numeric": numeric}
        aside, words, numbers = (
            [files.spelling(f"--{k}", n) for n in _texts(v)] for k, v in roles.items()
        )
        aside += [named[key] for key in ("time", "group") if key in named]
        overrides = Overrides(named["label"], _texts(normal), aside, words, numbers, singly=True)
        return _read(files, name, overrides, named.get("time"), named.get("group"))
    except (DetectError, TableError) as error:
        raise ValueError(_as_arguments(str(error))) from None


def _opened(table: Given, name: str, encoding: str) -> Table:
    if not isinstance(table, pd.DataFrame):
        return open_table(table, encoding)
    # As a file declares them, and not as the user's word, which would keep a copy of the label.
    declared = frozenset(name_key(str(column)) for column in table.select_dtypes("category"))
    rows = rows_of_frame(table)
    layout = replace(rows.layout, categorical=declared, path=Path(name))
    return Table(layout, len(rows), [], [rows.batch])


def _read(
    files: Files, name: str, overrides: Overrides, time: str | None, group: str | None
) -> OwnData:
    sample = draw_sample(files, None, overrides.label)
    columns, labelling = decide_columns(sample, files, overrides)
    assert labelling is not None
    used = [column for column in columns if column.role in (Role.NUMBER, Role.CATEGORY)]
    if not used:
        raise ValueError(f"{name} has no numbers or categories; see `TextFeatures` for text.")
    batches, oddities = [rows for _, rows in files.batches()], Oddities()
    labels = np.concatenate([*map(labelling.labels, batches)])
    known = labels != UNLABELLED
    if len(np.unique(labels[known])) < 2:
        raise ValueError(f"In {name}, {quoted(labelling.column)} needs normal and anomalous rows.")
    features = read_features(batches, used, oddities)[[column.name for column in used]]
    features = features[known].reset_index(drop=True)
    classes = np.concatenate([*map(labelling.class_names, batches)])[known]
    hashes = pd.util.hash_pandas_object(features, index=False).to_numpy()
    digest = hashlib.sha256(hashes.tobytes() + labels.tobytes()).hexdigest()
    source = Source(name, "official", digest, rows=len(features))
    data = Dataset(
        features, pd.Series(labels[known], dtype=int), pd.Series(classes, dtype="category"), source
    )

    asked = {labelling.column, *overrides.ignore}
    notes = [
        f"{quoted(c.name)} is set aside: {'free text' if c.role is Role.TEXT else c.why}."
        for c in columns
        if c not in used and c.name not in asked
    ]
    notes += [f"{(~known).sum():,} row(s) without a label are left out."] * (not known.all())
    notes += files.notes({}) + oddities.summary(files.size)
    times = groups = None
    if time:
        clock = Clock.of([time], files, first_rows(files), None)
        times = np.concatenate([*map(clock, batches)])[known]
        if (unread := np.isnan(times).sum()) or "--dates" in clock.note:
            cause = f"has no time in {unread:,} row(s)" if unread else "may be day or month first"
            raise ValueError(f"In {name}, {quoted(time)} {cause}. Give it as datetimes or numbers.")
    if group:
        names = pd.concat(rows.categories(group).to_pandas().astype(str) for rows in batches)
        groups = pd.factorize(names)[0][known]
    normal = " or ".join(quoted(each) for each in labelling.normal if each in sample.classes)
    share = data.labels.mean()
    about = f"Normal is {normal}; {share:.1%} of the {len(features):,} rows are anomalies."
    if share > 0.5 and not overrides.normal:
        notes.append(f"Most rows count as anomalies. If {normal} is not normal, give `normal`.")
    return OwnData(data, times, groups, about, [*map(_as_arguments, notes)])


def _as_arguments(message: str) -> str:
    """Reword a message of ``detect``, whose options are arguments here."""
    return re.sub(r"--(\w+)", r"`\1`", message)


def _texts(values: Any) -> list[str]:
    """Return one value, or several, as a list of text."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [*map(str, values if several else [] if values is None else [values])]
