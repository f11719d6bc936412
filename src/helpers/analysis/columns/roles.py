"""Decide which columns are numbers, categories or text, and which are set aside."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis import DetectError, NothingToLearnError, check_size
from helpers.analysis.columns.answers import Restatements, holds_verdicts, published_answers
from helpers.analysis.columns.column import Column, Part, Role, used_columns
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.names import Hint, unit_of
from helpers.analysis.columns.ordinals import is_clock, is_serial
from helpers.analysis.columns.sampling import Sample, draw_sample
from helpers.analysis.outputs import ORIGIN_COLUMNS, RESULT_COLUMNS
from helpers.analysis.source import Source
from helpers.arrays import IntArray
from helpers.data.tables import name_key, quoted
from helpers.data.tables.arrays import spread, text_bytes
from helpers.data.tables.categories import Kind, kind_of
from helpers.data.tables.content import Content
from helpers.data.tables.times import looks_like_a_time
from helpers.data.tables.units import HEX
from helpers.detectors.core.encoding import MAX_CATEGORIES
from helpers.features.text import reads_as_text

MAX_COORDINATES = 5_000
MAX_VALUES = 10_000
"""The most values that a category may have, unless a hundred of them cover half of its rows."""

_ADDRESS = r"(?i)(\d{1,3}\.){3}\d{1,3}|[0-9a-f]*([:-][0-9a-f]*){5,7}|[0-9a-f:]*::[0-9a-f:]*"

_FEW_CELLS = 20
_LIST_ITEMS = 4
_MAX_RARE_COLUMNS = 200
_CONSTANT = "the same in every row"


@dataclass(frozen=True)
class Overrides:
    """What the user said about the columns. With `singly`, seldom-filled ones are not summed up."""

    label: str | None
    normal: Sequence[str]
    ignore: Sequence[str]
    categorical: Sequence[str]
    numeric: Sequence[str]
    singly: bool


def decide_columns(
    sample: Sample, scored: Source, overrides: Overrides
) -> tuple[tuple[Column, ...], Labelling | None]:
    """Return each training column's role, and what the label means. The user's word comes first."""
    trained = sample.source
    if sample.size == 0:
        raise DetectError(
            f"{trained.tables[0].layout.path}: it is empty, with no rows to learn from."
        )
    named = set(map(name_key, [*overrides.ignore, *overrides.categorical]))
    _check_nesting(sample, (name for name in trained.names if name_key(name) not in named))
    check_size(sample.size)
    labelling = None
    if (label := overrides.label) is not None:
        classes = sample.classes or draw_sample(scored, 1, label).classes
        labelling = Labelling.of(label, classes, overrides.normal)

    # A key that only the scored JSON files have is a column that was empty in training.
    names = trained.names
    if all(table.layout.may_lack_columns for table in trained.tables):
        names = (trained + Source([t for t in scored.tables if t.layout.may_lack_columns])).names
    fixed = _fixed_roles(sample, names, overrides)
    judge = _Judge(
        sample, labelling, others_follow=scored is not trained or sample.size < trained.size
    )
    columns = tuple(judge.column(name, fixed.get(name_key(name))) for name in names)
    layouts = [layout for layout in trained.layouts if not layout.may_lack_columns]
    columns = tuple(
        c
        if c.role is Role.ASIDE or c.chosen or c.is_blank or all(map(c.is_in, layouts))
        else replace(c, role=Role.ASIDE, why="not in every file")
        for c in columns
    )
    if judge.informative.isdisjoint(column.name for column in used_columns(columns)):
        causes = "; ".join(f"{quoted(column.name)}: {column.why}" for column in columns[:4])
        raise NothingToLearnError(
            f"No column is left to learn from ({causes}). Keep one with --numeric or --categorical."
        )
    # Where hundreds of columns have too few cells to learn from, a few features sum them up.
    if len(judge.rare) > _MAX_RARE_COLUMNS and not overrides.singly:
        why = "seldom filled; read together with the other such columns"
        columns = tuple(
            replace(c, role=Role.RARE, why=why) if c.name in judge.rare else c for c in columns
        )
    width = sum(
        judge.widths.get(c.name, 1) for c in used_columns(columns) if c.role is not Role.RARE
    )
    if width > MAX_COORDINATES:
        raise DetectError(
            f"The columns and their categories come to {width:,}; the limit is "
            f"{MAX_COORDINATES:,}. Leave some out with --ignore."
        )
    return columns, labelling


def _fixed_roles(
    sample: Sample, names: Sequence[str], overrides: Overrides
) -> dict[str, tuple[Role, str]]:
    roles: dict[str, tuple[Role, str]] = {}

    def give(columns: Iterable[str], role: Role, why: str) -> None:
        roles.update({name_key(name): (role, why) for name in columns})

    keys = set(map(name_key, names))
    give(filter(Hint.LABEL.fits, names), Role.ASIDE, "named like a label")
    if keys >= set(RESULT_COLUMNS):
        give([*RESULT_COLUMNS, *ORIGIN_COLUMNS], Role.ASIDE, "the result of an earlier run")
    if keys >= {"argsnum", "returnvalue"}:
        give(["hostname"], Role.ASIDE, "differs between BETH's splits by design")
    if both := set(map(name_key, overrides.numeric)) & set(map(name_key, overrides.categorical)):
        raise DetectError(f"{quoted(min(both))} cannot be both --numeric and --categorical.")
    give(overrides.numeric, Role.NUMBER, "--numeric")
    give(overrides.categorical, Role.CATEGORY, "--categorical")
    give(overrides.ignore, Role.ASIDE, "--ignore")
    record = [sample.batches[0].cells(name)[0].as_py() for name in names]
    for name, data_set in published_answers(names, record).items():
        give([name], Role.ASIDE, f"gives away {data_set}'s labels")
    give([] if overrides.label is None else [overrides.label], Role.ASIDE, "the label")
    return roles


class _Judge:
    """Gives columns their roles by what they hold.

    Where `others_follow`, rows that training did not see, a name that never varied may yet vary.

    Attributes
    ----------
    informative, rare : set of str
        The columns from which a detector could learn something, and the seldom-filled ones.
    widths : dict
        The number of coordinates that each category takes.
    """

    def __init__(self, sample: Sample, labelling: Labelling | None, *, others_follow: bool) -> None:
        self._sample, self._others_follow = sample, others_follow
        self._restatements = None
        if labelling and sample.classes:
            self._restatements = Restatements(sample.batches, labelling)
        self.informative: set[str] = set()
        self.rare: set[str] = set()
        self.widths: dict[str, int] = {}

    def column(self, name: str, fixed: tuple[Role, str] | None) -> Column:
        batches = self._sample.batches
        content = Content(batches, name, unit_of(name))
        amount = Hint.AMOUNT.fits(name) or (fixed and fixed[0] is Role.NUMBER)
        if content.holds_hours and (
            amount or (content.holds_lengths_of_time and not Hint.TIME.fits(name))
        ):
            content = Content(batches, name, "s")
        elif content.holds_varied_hex and not Hint.CODE.fits(name):
            content = Content(batches, name, HEX)
        if fixed is not None:
            role, why = fixed
            self.informative.add(name)
            if role is Role.ASIDE:
                return Column(name, role, why, part=Part.WHAT if why == "--ignore" else Part.ANSWER)
            read = _number if role is Role.NUMBER else self._category
            return replace(read(content, why), chosen=True)
        column = self._by_content(content)
        if column.role is Role.ASIDE:
            return column
        if self._restatements and self._restatements.include(
            name, pa.concat_arrays([column.categories(rows) for rows in batches])
        ):
            return Column(
                name, Role.ASIDE, "restates the label; --categorical keeps it", part=Part.ANSWER
            )
        if len(content.filled) <= min(_FEW_CELLS, self._sample.size / 50):
            self.rare.add(name)
        return column

    def _by_content(self, content: Content) -> Column:
        name = content.name
        if Hint.SHORT_LIVED_ID.fits(name):
            return Column(name, Role.ASIDE, "an identifier")
        if content.is_empty:
            if re.fullmatch(r"column_\d+", name) or Hint.TIMESTAMP.fits(name):
                return Column(name, Role.ASIDE, "empty")
            part = Part.WHO if Hint.PARTY.fits(name) else Part.WHAT
            return Column(
                name, Role.CATEGORY, "empty in training, so any value is new", Kind.EMPTY, part
            )
        if content.is_declared_category:
            return self._of_text(content, "declared by the file")
        if content.is_numeric:
            return self._of_numbers(content)
        if content.numbers and len(content.values):
            share = content.numbers.stray.mean()
            return self._of_text(content, f"text in {share:.0%} of rows, else numbers")
        return self._of_text(content, "text")

    def _of_numbers(self, content: Content) -> Column:
        name, sample = content.name, self._sample
        values = content.values.clip(-1e300, 1e300)  # Lest differences overflow.
        if len(values) and is_clock(name, values):
            return _time(name)
        whole, amount = (
            bool(np.count_nonzero(values % 1) <= len(values) // 100),
            Hint.AMOUNT.fits(name),
        )
        if whole and not amount and is_serial(name, values, sample.size, sample.source.size):
            return Column(name, Role.ASIDE, "a row number or identifier")
        if Hint.CODE.fits(name) and (whole or "version" in name.lower()):
            return self._of_text(content, "a port or code, by its name")
        if self._others_follow or len(values) < len(content.text) or values.min() < values.max():
            self.informative.add(name)
            return _number(content, "numbers")
        # A later file's one failure must not be lost because the first had none.
        if amount or values[0] == 0:
            return _number(content, "numbers, the same in every row")
        return Column(name, Role.ASIDE, _CONSTANT)

    def _of_text(self, content: Content, why: str) -> Column:
        name = content.name
        dated = Hint.TIMESTAMP.fits(name) and content.mostly(re.compile(r"\d\d").search)
        if dated or content.mostly(looks_like_a_time):
            return _time(name)
        if Hint.ZEEK_ID.fits(name) and content.mostly(re.compile(r'[\["]*[CF][^\W_]{12,}').match):
            return Column(name, Role.ASIDE, "an identifier")
        counted = content.filled.value_counts()
        values, counts = counted.field("values"), counted.field("counts").to_numpy()
        if len(values) <= MAX_CATEGORIES and holds_verdicts(values.to_pylist(), counts):
            return Column(name, Role.ASIDE, "holds labels", part=Part.ANSWER)
        who = Hint.PARTY.fits(name) or Hint.SOURCE_PORT.fits(name)
        part = Part.WHO if who or content.mostly(re.compile(_ADDRESS).fullmatch) else Part.WHAT
        role = _role_by_variety(name, values, counts)
        varied = f"{len(values):,} values in {len(content.filled):,} rows"
        if role is Role.ASIDE:
            return Column(name, role, f"like an identifier: {varied}")
        if role is Role.TEXT:
            self.informative.add(name)
            return Column(name, role, f"names or prose; {varied}", part=part)
        column = self._category(content, f"{why}; {len(values):,} value{'s' * (len(values) > 1)}")
        if self._others_follow or counts[0] < len(content.text):
            self.informative.add(name)
        elif not (column.kind is Kind.TRUTH or Hint.CODE.fits(name) or Hint.EVENT.fits(name)):
            # A constant name describes the file, such as its sensor or its day.
            return Column(name, Role.ASIDE, _CONSTANT)
        return replace(column, part=part)

    def _category(self, content: Content, why: str) -> Column:
        name, values = content.name, content.filled.unique()
        self.widths[name] = min(len(values), MAX_CATEGORIES)
        listed = any(name_key(name) in rows.layout.lists for rows in content.batches)
        return Column(
            name, Role.CATEGORY, why, Kind.LIST if listed else kind_of(spread(values, 200))
        )


def _number(content: Content, why: str) -> Column:
    return Column(content.name, Role.NUMBER, why, None, Part.WHAT, *content.notation)


def _time(name: str) -> Column:
    return Column(name, Role.ASIDE, "a timestamp", part=Part.WHEN)


def _check_nesting(sample: Sample, names: Iterable[str]) -> None:
    """Refuse a table whose events sit in lists inside its cells, where no method would see them."""
    batch, sizes = sample.batches[0].take(np.arange(min(200, len(sample.batches[0])))), {}
    for name in names:
        lists = [
            cell for cell in batch.cells(name).to_pylist() if cell[:1] == "[" and cell[-1:] == "]"
        ]
        if sum(cell.count('", "') + cell.count("}, {") for cell in lists) > _LIST_ITEMS * len(
            batch
        ):
            sizes[name] = sum(map(len, lists))
    if sum(sizes.values()) > 0.6 * sum(len(text_bytes(cells)) for cells in batch.batch.columns):
        name = quoted(max(sizes, key=sizes.__getitem__))
        raise DetectError(
            f"Most of {batch.layout.path} sits in the nested list {name}, whose items are not read "
            f"as rows. Save one item to a line, or use --ignore {name} to score the outer records."
        )


def _role_by_variety(name: str, values: pa.Array, counts: IntArray) -> Role:
    """Tell a list of names, in which a new one is news, from free text and from identifiers."""
    rows, once = int(counts.sum()), int((counts == 1).sum())
    # Good and Turing: the share of rows whose value occurs once is the chance of a new value.
    fresh = once / rows
    # A random id can also recur, in a request and its answer.
    paired = counts[counts <= 2].sum() > rows / 5
    listable = len(values) <= MAX_VALUES and not (paired or Hint.SOURCE_PORT.fits(name))
    if (len(values) <= MAX_CATEGORIES and once <= 5) or (listable and fresh <= 0.01):
        return Role.CATEGORY
    concentrated = fresh <= 0.5 and 2 * np.sort(counts)[-MAX_CATEGORIES:].sum() > rows
    if concentrated and len(values) <= MAX_CATEGORIES and fresh <= 0.2:
        return Role.CATEGORY
    examples = pd.Series(spread(values, 2_000), dtype="str")
    recurring = concentrated or (listable and fresh <= 0.05)
    # A short name has too few characters to tell more than which name it is.
    if (not recurring or examples.str.len().mean() >= 12) and reads_as_text(examples):
        return Role.TEXT
    return Role.CATEGORY if recurring else Role.ASIDE
