"""Decide which columns are numbers, categories or text, and which are set aside."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.columns import names
from helpers.analysis.columns.answers import Restatements, holds_verdicts, named_like_a_label
from helpers.analysis.columns.clocks import is_clock, is_serial
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.fitting.methods import RULE_METHODS
from helpers.analysis.fitting.sampling import Sample
from helpers.analysis.options import Options
from helpers.arrays import IntArray
from helpers.data.tables import Table, name_key
from helpers.data.tables.arrays import spread
from helpers.data.tables.categories import Kind, kind_of
from helpers.data.tables.content import Content
from helpers.data.tables.frames import all_names
from helpers.data.tables.known import answer_columns, split_columns
from helpers.data.tables.numbers import Meaning, Notation
from helpers.data.tables.table import quoted
from helpers.data.tables.times import looks_like_a_time
from helpers.data.tables.units import HEX
from helpers.detectors.core.encoding import MAX_CATEGORIES
from helpers.features.text import reads_as_text

Role = Literal["number", "category", "text", "rare", "set aside"]

RESULT_COLUMNS = ("anomaly_score", "is_anomaly", "reason")
MAX_COORDINATES = 5_000
MAX_VALUES = 10_000
"""The most values that a category may have, unless a hundred of them cover half of its rows."""

TIMESTAMP = "a timestamp"

_ALERT_COLUMNS = ("source_file", "source_row", "alert_kind")
_FEW_CELLS = 20
_MAX_RARE_COLUMNS = 200
_CONSTANT = "the same in every row"
_ADDRESS = re.compile(
    r"(?i)(\d{1,3}\.){3}\d{1,3}|[0-9a-f]*([:-][0-9a-f]*){5,7}|[0-9a-f:]*::[0-9a-f:]*"
)


@dataclass(frozen=True)
class Column:
    """A column's role, the reason for it, and how its cells are read in any later file.

    The defaults read cells as the models of format version 1 expect.

    Attributes
    ----------
    kind : str
        What a category holds; see `helpers.data.tables.categories`.
    point, comma, unit
        How numbers were written; see `helpers.data.tables.numbers.Notation`.
    identity : bool
        Whether it says who took part (an address, host, user or source port) and not what happened.
    """

    name: str
    role: Role
    why: str
    kind: Kind = "as written"
    point: Meaning = "decimal"
    comma: Meaning = "thousands"
    unit: str | None = None
    identity: bool = False

    @property
    def notation(self) -> Notation:
        """What training showed of its numbers."""
        return Notation(self.point, self.comma, self.unit)


def assign_roles(
    sample: Sample, options: Options, to_score: Sequence[Table] = ()
) -> tuple[Column, ...]:
    """Return a role for each training column. The user's options come first.

    A key that only the JSON files `to_score` have is a column that was empty in training.
    """
    columns = sample.names
    if all(table.may_lack_columns for table in sample.tables):
        columns = all_names([*sample.tables, *(t for t in to_score if t.may_lack_columns)])
    fixed = _fixed_roles(sample, columns, options)
    judge = _Judge(sample, options)
    found = tuple(judge.column(name, fixed.get(name_key(name))) for name in columns)
    if not judge.informative & {column.name for column in found if column.role != "set aside"}:
        causes = "; ".join(f"{quoted(column.name)}: {column.why}" for column in found[:4])
        raise DetectError(
            f"No column is left to learn from ({causes}). Keep one with --numeric or --categorical."
        )
    # Rules name single columns, and classes can hinge on a rare one.
    if options.label is None and options.method not in RULE_METHODS:
        found = _with_rare_ones_pooled(found, judge.filled, sample.size)
    used = (column for column in found if column.role not in ("rare", "set aside"))
    coordinates = sum(judge.widths.get(column.name, 1) for column in used)
    if coordinates > MAX_COORDINATES:
        raise DetectError(
            f"The columns and their categories come to {coordinates:,}; the limit is "
            f"{MAX_COORDINATES:,}. Leave some out with --ignore."
        )
    return found


def _with_rare_ones_pooled(
    columns: tuple[Column, ...], filled: dict[str, int], rows: int
) -> tuple[Column, ...]:
    """Where hundreds of columns have too few cells to learn from, a few features sum them up."""
    rare = {
        column.name
        for column in columns
        if column.role != "set aside"
        and filled.get(column.name, rows) <= min(_FEW_CELLS, rows / 50)
    }
    if len(rare) <= _MAX_RARE_COLUMNS:
        return columns
    why = "seldom filled; read together with the other such columns"
    return tuple(replace(c, role="rare", why=why) if c.name in rare else c for c in columns)


def _fixed_roles(
    sample: Sample, columns: list[str], options: Options
) -> dict[str, tuple[Role, str]]:
    roles: dict[str, tuple[Role, str]] = {}

    def give(columns: Iterable[str], role: Role, why: str) -> None:
        roles.update({name_key(name): (role, why) for name in columns})

    give(filter(named_like_a_label, columns), "set aside", "named like a label")
    if set(map(name_key, columns)) >= set(RESULT_COLUMNS):
        give([*RESULT_COLUMNS, *_ALERT_COLUMNS], "set aside", "the result of an earlier run")
    give(split_columns(columns), "set aside", "differs between BETH's splits by design")
    if both := set(map(name_key, options.numeric)) & set(map(name_key, options.categorical)):
        raise DetectError(f"{quoted(min(both))} cannot be both --numeric and --categorical.")
    give(options.numeric, "number", "--numeric")
    give(options.categorical, "category", "--categorical")
    give(options.ignore, "set aside", "--ignore")
    record = [sample.batches[0].cells(name)[0].as_py() for name in columns]
    for name, data_set in answer_columns(columns, record).items():
        give([name], "set aside", f"gives away {data_set}'s labels")
    give([] if options.label is None else [options.label], "set aside", "the label")
    return roles


class _Judge:
    """Gives columns their roles by what they hold.

    Attributes
    ----------
    informative : set of str
        The columns from which a detector could learn something.
    widths, filled : dict
        The number of coordinates that each category takes, and of cells that each column fills.
    """

    def __init__(self, sample: Sample, options: Options) -> None:
        self._sample = sample
        # A name that never varied may yet vary in rows that training did not see.
        self._others_follow = bool(options.train) or sample.size < sample.total
        self._restatements = None
        if options.label is not None and sample.classes:
            labelling = Labelling.of(options.label, sample.classes, options.normal)
            self._restatements = Restatements(sample, labelling)
        self.informative: set[str] = set()
        self.widths: dict[str, int] = {}
        self.filled: dict[str, int] = {}

    def column(self, name: str, fixed: tuple[Role, str] | None) -> Column:
        content = Content(self._sample.batches, name, names.unit_of(name))
        if names.names_an_amount(name) and content.holds_hours:
            content = Content(self._sample.batches, name, "s")
        elif names.names_an_amount(name) and content.holds_varied_hex:
            content = Content(self._sample.batches, name, HEX)
        if fixed is not None:
            role, why = fixed
            self.informative.add(name)
            if role == "set aside":
                return Column(name, role, why)
            return _number(content, why) if role == "number" else self._category(content, why)
        column = self._by_content(content)
        if column.role != "set aside":
            self.filled[name] = len(content.filled)
        if column.role != "set aside" and self._restatements is not None:
            kind = column.kind if column.role == "category" else "word"
            cells = pa.concat_arrays([rows.categories(name, kind) for rows in content.batches])
            if self._restatements.include(name, cells):
                return Column(name, "set aside", "restates the label")
        return column

    def _by_content(self, content: Content) -> Column:
        name = content.name
        if names.names_a_short_lived_id(name):
            return Column(name, "set aside", "an identifier")
        if content.is_empty:
            if re.fullmatch(r"column_\d+", name) or names.names_a_timestamp(name):
                return Column(name, "set aside", "empty")
            why = "empty in training, so any value is new"
            return Column(name, "category", why, "empty", identity=names.names_a_party(name))
        if content.is_declared_category:
            return self._of_text(content, "declared by the file")
        if content.is_numeric:
            return self._of_numbers(content)
        if len(content.values):
            assert content.numbers is not None
            share = content.numbers.stray.mean()
            return self._of_text(content, f"text in {share:.0%} of rows, else numbers")
        return self._of_text(content, "text")

    def _of_numbers(self, content: Content) -> Column:
        name, values = (
            content.name,
            content.values.clip(-1e300, 1e300),
        )  # Lest differences overflow.
        if len(values) and is_clock(name, values):
            return Column(name, "set aside", TIMESTAMP)
        whole = bool((values % 1 == 0).all())
        amount = names.names_an_amount(name)
        if whole and not amount and is_serial(name, values, self._sample.size, self._sample.total):
            return Column(name, "set aside", "a row number or identifier")
        if names.names_a_code(name) and (whole or "version" in name.lower()):
            return self._of_text(content, "a port or code, by its name")
        if self._others_follow or len(values) < len(content.text) or values.min() < values.max():
            self.informative.add(name)
            return _number(content, "numbers")
        # A later file's one failure must not be lost because the first had none.
        if amount or values[0] == 0:
            return _number(content, "numbers, the same in every row")
        return Column(name, "set aside", _CONSTANT)

    def _of_text(self, content: Content, why: str) -> Column:
        name, examples = content.name, content.examples
        dated = names.names_a_timestamp(name) and all(re.search(r"\d\d", e) for e in examples)
        if dated or _mostly(examples[:: len(examples) // 20 + 1], looks_like_a_time):
            return Column(name, "set aside", TIMESTAMP)
        if names.words_of(name)[-1] in ("uid", "fuid", "uids", "fuids") and _mostly(
            examples, re.compile(r'[\["]*[CF][0-9A-Za-z]{12,}').match
        ):
            return Column(name, "set aside", "an identifier")
        counted = content.filled.value_counts()
        values, counts = counted.field("values"), counted.field("counts").to_numpy()
        if len(values) <= MAX_CATEGORIES and holds_verdicts(values.to_pylist()):
            return Column(name, "set aside", "holds labels")
        identity = (
            names.names_a_party(name)
            or names.names_a_source_port(name)
            or _mostly(examples, _ADDRESS.fullmatch)
        )
        role = _role_by_variety(name, values, counts)
        varied = f"{len(values):,} values in {len(content.filled):,} rows"
        if role == "text":
            self.informative.add(name)
            return Column(name, role, f"names or prose; {varied}", "word", identity=identity)
        if role != "category":
            return Column(name, "set aside", f"like an identifier: {varied}")
        column = self._category(content, f"{why}; {len(values):,} value{'s' * (len(values) > 1)}")
        if self._others_follow or counts[0] < len(content.text):
            self.informative.add(name)
        elif column.kind != "truth" and not names.names_an_outcome(name):
            # A constant name describes the file, such as its sensor or its day.
            return Column(name, "set aside", _CONSTANT)
        return replace(column, identity=identity)

    def _category(self, content: Content, why: str) -> Column:
        name, values = content.name, content.filled.unique()
        self.widths[name] = min(len(values), MAX_CATEGORIES)
        listed = any(table.declares(name, table.lists) for table in self._sample.tables)
        return Column(name, "category", why, "list" if listed else kind_of(spread(values, 200)))


def _number(content: Content, why: str) -> Column:
    point, comma, unit = content.notation
    return Column(content.name, "number", why, point=point, comma=comma, unit=unit)


def _mostly(examples: Sequence[str], test: Callable[[str], object]) -> bool:
    allowed = len(examples) / 5
    for example in examples:
        allowed -= not test(example)
        if allowed < 0:
            return False
    return True


def _role_by_variety(name: str, values: pa.Array, counts: IntArray) -> Role:
    """Tell a list of names, in which a new one is news, from free text and from identifiers."""
    rows, once = int(counts.sum()), int((counts == 1).sum())
    # Good and Turing: the share of rows whose value occurs once is the chance of a new value.
    fresh = once / rows
    # A random id can also recur, in a request and its answer.
    paired = counts[counts <= 2].sum() > rows / 5
    listable = len(values) <= MAX_VALUES and not (paired or names.names_a_source_port(name))
    if (len(values) <= MAX_CATEGORIES and once <= 5) or (listable and fresh <= 0.01):
        return "category"
    concentrated = fresh <= 0.5 and 2 * np.sort(counts)[-MAX_CATEGORIES:].sum() > rows
    if concentrated and len(values) <= MAX_CATEGORIES and fresh <= 0.2:
        return "category"
    examples = pd.Series(spread(values, 2_000), dtype="str")
    recurring = concentrated or (listable and fresh <= 0.05)
    # A short name has too few characters to tell more than which name it is.
    if (not recurring or examples.str.len().mean() >= 12) and reads_as_text(examples):
        return "text"
    return "category" if recurring else "set aside"
