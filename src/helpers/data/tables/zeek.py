"""Logs that name their columns in a comment: Zeek's, and the W3C's, which IIS writes."""

import re
from collections.abc import Iterator

from helpers.data.tables.delimited import Dialect, fitted, read_regular
from helpers.data.tables.names import TableError, column_names, name_key
from helpers.data.tables.parser import Parser, Reading, count_lines, is_unfinished, split_lines
from helpers.data.tables.rows import Layout, Rows

FIRST_COMMENTS = ("#separator ", "#fields\t", "#Fields: ", "#Software: ", "#Version: ")

_LIST_TYPES = ("set", "vector")
_CATEGORY_TYPES = ("port", "enum", "string", "addr", *_LIST_TYPES)
_NUMBER_TYPES = ("count", "int", "double", "interval", "time")
_COMMENT = re.compile(rb"\n(#.*)")


class ZeekParser(Parser):
    """Reads each row in the layout of the comments above it."""

    keeps_bad_bytes = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._separator = "\t"
        self._settings: dict[str, list[str]] = {}

    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        data, start = data if b"\n" in data else data.replace(b"\r", b"\n"), 0
        for comment in _COMMENT.finditer(b"\n" + data) if b"#" in data else ():
            rows, start = data[start : comment.start()], comment.end()
            yield from self._rows(rows, line)
            line += count_lines(rows)
            if start <= len(data):  # Else it is half-written.
                self._read_comment(comment[1].decode().rstrip(), line)
            line += 1
        yield from self._rows(data[start:], line)
        if last:
            yield Rows.of_records(self._layout(), [])

    def _read_comment(self, text: str, line: int) -> None:
        if not text.startswith("#separator "):
            name, *values = text[1:].split(None if text[1:2].isupper() else self._separator)
            if name == "Fields:" and "," in text:  # As Exchange writes it.
                self._separator, values = ",", text.partition(":")[2].split(",")
            self._settings[name] = values
        elif re.fullmatch(r"#separator (\\x[0-7][0-9a-fA-F]|[ -~])", text):
            self._separator = text.split(" ", 1)[1].encode().decode("unicode_escape")
        else:
            self._reading.bad_line(line, text, "is a damaged header.")

    def _layout(self) -> Layout:
        settings = self._settings
        names = column_names(settings.get("fields") or settings.get("Fields:", []))
        types = dict(zip(map(name_key, names), settings.get("types", ()), strict=False))

        def typed_as(kinds: tuple[str, ...]) -> frozenset[str]:
            return frozenset(key for key, kind in types.items() if kind.startswith(kinds))

        return Layout(
            "Zeek log" if "fields" in settings else "W3C log",
            names,
            empty_marks=(
                *settings.get("unset_field", "-"),
                *settings.get("empty_field", ["(empty)"]),
            ),
            categorical=typed_as(_CATEGORY_TYPES),
            lists=typed_as(_LIST_TYPES),
            typed=typed_as(_NUMBER_TYPES) if types else frozenset(map(name_key, names)),
            escaped="fields" in settings,
        )

    def _rows(self, data: bytes, line: int) -> Iterator[Rows]:
        if not data or data.isspace():
            return
        layout = self._layout()
        # The W3C allows spaces and tabs, and quotation marks.
        separator, w3c = self._separator, not layout.escaped
        if w3c and separator == "\t" and b"\t" not in data:
            separator = " "
        cut = (
            data.endswith(separator.encode()) and separator != ","
        )  # An empty cell would have a mark.
        dialect, width = Dialect(separator, quoting=w3c), len(layout.names)
        if width and not cut and (columns := read_regular(data, dialect, width)):
            yield Rows.of(layout, columns)
            return
        records = []
        for number, row in enumerate(split_lines(data.decode()), line):
            record = row.rstrip(" \r\n").split(separator)
            if w3c and '"' in row and len(unquoted := next(dialect.reader([row]))) == width:
                record = [cell.rstrip("\r\n") for cell in unquoted]
            if len(record) < width:  # Labelling tools append their fields after spaces.
                record[-1:] = record[-1].split("   ")
            try:
                if not width or (cut and is_unfinished(row)):
                    raise TableError("follows no #fields line.")
                records.append(fitted(record, width))
            except TableError as error:
                if row.strip():
                    self._reading.bad_line(number, row, str(error), cut=True)
        yield Rows.of_records(layout, records)
