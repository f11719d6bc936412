"""Weka's ARFF files, dense or sparse. SciPy's reader takes neither strings nor sparse rows."""

import re
from collections.abc import Iterator

from helpers.data.tables.names import TableError, column_names, name_key
from helpers.data.tables.parser import Parser, Reading, split_lines
from helpers.data.tables.rows import Layout, Rows

# As in Weka, commas and white space both part the tokens, and a comment can start anywhere.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_SPECIAL = re.compile(r"""['"%{\s?]|,$""")
_BATCH_CELLS = 1_000_000
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class ArffParser(Parser):
    """Reads the rows below ``@data``, in the attributes declared above it."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._names: list[str] = []
        self._first_values: list[str | None] = []  # Of the nominal attributes.
        self._in_data = False

    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        records = []
        for number, row in enumerate(split_lines(data.decode()), line):
            if not self._in_data:
                self._declare(*_tokens(row) or [""])
            elif record := _record(row.strip(), self._first_values):
                if len(record) != len(self._names):
                    cause = (
                        f"has {len(record)} value(s), but there are {len(self._names)} attributes."
                    )
                    self._reading.bad_line(number, row, cause)
                records.append(record)
                if len(records) * len(record) > _BATCH_CELLS:
                    yield Rows.of_records(self._layout(), records)
                    records = []
        if last and not self._in_data:
            raise TableError("it starts like ARFF, but has no @attribute and @data lines.")
        yield Rows.of_records(self._layout(), records)

    def _layout(self) -> Layout:
        names = column_names(self._names)
        firsts = dict(zip(map(name_key, names), self._first_values, strict=True))
        nominal = frozenset(key for key, first in firsts.items() if first is not None)
        return Layout("ARFF", names, categorical=nominal, typed=frozenset(firsts))

    def _declare(self, keyword: str, *rest: str) -> None:
        if keyword.lower() == "@attribute" and len(rest) > 1:
            self._names.append(_value(rest[0]))
            self._first_values.append(_value(rest[2]) if rest[1] == "{" else None)
        self._in_data = keyword.lower() == "@data" and bool(self._names)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
    return "" if token == "?" else token


def _record(line: str, first_values: list[str | None]) -> list[str]:
    if line and not _SPECIAL.search(line):
        return line.split(",")
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        del tokens[-3:]  # The row's weight.
    if tokens[:1] != ["{"]:
        return list(map(_value, tokens))
    # What a sparse row leaves out is zero, or a nominal attribute's first value.
    record = ["0" if first is None else first for first in first_values]
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        record[int(position)] = _value(token)
    return record
