"""Logs that name their columns in a comment: Zeek's, and the W3C's, which IIS writes."""

import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from helpers.data.tables.delimited import Dialect, fitted, read_regular
from helpers.data.tables.streams import (
    TextFile,
    blocks_of,
    half_written,
    is_unfinished,
    split_lines,
)
from helpers.data.tables.table import (
    BATCH_BYTES,
    Columns,
    Table,
    TableError,
    column_names,
    columns_of,
)

FIRST_COMMENTS = ("#separator ", "#fields\t", "#Fields: ", "#Software: ", "#Version: ")

_LIST_TYPES = ("set", "vector")
_CATEGORY_TYPES = ("port", "enum", "string", "addr", *_LIST_TYPES)
_NUMBER_TYPES = ("count", "int", "double", "interval", "time")


@dataclass
class Comments:
    """What the comments of a log have said so far."""

    separator: str = "\t"
    settings: dict[str, list[str]] = field(default_factory=dict)

    @property
    def fields(self) -> list[str]:
        """The column names."""
        return self.settings.get("fields") or self.settings.get("Fields:", [])

    def read(self, line: str) -> None:
        """Take in one comment."""
        line = line.rstrip()
        if line.startswith("#separator "):
            self.separator = line.split(" ", 1)[1].encode().decode("unicode_escape")
        else:
            name, *values = line[1:].split(None if line[1:2].isupper() else self.separator)
            self.settings[name] = values

    def split(self, line: str) -> list[str]:
        """Return the cells of a row, or raise a `TableError`."""
        text = line.rstrip(" \r\n")
        record = text.split(self.separator_in(text))
        if len(record) < len(self.fields):  # Labelling tools append their fields after spaces.
            record[-1:] = re.split("   ", record[-1])
        return fitted(record, len(self.fields))

    def separator_in(self, text: str) -> str:
        """Return what parts the cells; the W3C allows spaces and tabs."""
        return " " if "Fields:" in self.settings and "\t" not in text else self.separator

    def table(self, path: Path, read: Any) -> Table:
        """Return the table that the comments describe."""
        names = column_names(self.fields)
        types = list(zip(names, self.settings.get("types", ()), strict=False))
        unset = self.settings.get("unset_field", ["-"])
        return Table(
            path,
            "Zeek log" if "fields" in self.settings else "W3C log",
            names,
            read,
            empty_marks=(*unset, *self.settings.get("empty_field", ["(empty)"])),
            categorical=frozenset(name for name, kind in types if kind.startswith(_CATEGORY_TYPES)),
            lists=frozenset(name for name, kind in types if kind.startswith(_LIST_TYPES)),
            typed=frozenset(name for name, kind in types if kind in _NUMBER_TYPES)
            if types
            else frozenset(names),
        )


def open_zeek(file: TextFile, head: list[str]) -> Table:
    """Open a log whose first lines are `head`."""
    comments = Comments()
    for line in filter(str.strip, head):
        if line.startswith("#") and not is_unfinished(line):
            comments.read(line)
        elif comments.fields:
            break
    if not comments.fields and not all(line.startswith("#") for line in filter(str.strip, head)):
        raise TableError("it starts like a Zeek log, but has no #fields line.")

    def check(comment: str, number: int) -> None:
        if comment.lower().startswith("#fields") and not is_unfinished(comment):
            again = Comments(comments.separator)
            again.read(comment)
            if again.fields != comments.fields:
                raise TableError(f"line {number:,} starts a log with other fields.")

    def records(lines: Iterable[str], before: int) -> Iterator[list[str]]:
        for number, line in enumerate(lines, start=before + 1):
            if line.startswith("#"):
                check(line, number)
            elif not line.isspace():
                try:
                    yield comments.split(line)
                except TableError as error:
                    if not is_unfinished(line):
                        raise TableError(f"line {number:,} {error}") from None
                    table.note(half_written(line))

    def read() -> Generator[Columns, None, None]:
        done = 0
        with file.open(lenient=True) as stream:
            for block in blocks_of(stream, BATCH_BYTES):
                if block.endswith(comments.separator_in(block)):  # An empty cell would have a mark.
                    block, _, last = block.rpartition("\n")
                    table.note(half_written(last))
                rows = block
                if "#" in block:
                    for comment in re.finditer(r"\n(#[Ff]ields.*\n)", "\n" + block):
                        check(comment[1], done + block.count("\n", 0, comment.start()) + 1)
                    rows = re.sub(r"\n#.*", "", "\n" + block)
                dialect = Dialect(comments.separator_in(rows), quoting=False)
                if rows.strip() and (columns := read_regular(rows, dialect, len(table.names))):
                    yield columns
                else:
                    yield from columns_of(records(split_lines(block), done))
                done += block.count("\n")

    table = comments.table(file.path, read)
    return table
