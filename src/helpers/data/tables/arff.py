"""Weka's ARFF files, dense or sparse. SciPy's reader takes neither strings nor sparse rows."""

import re
from collections.abc import Generator, Iterator
from itertools import islice

from helpers.data.tables.streams import TextFile, lines_of
from helpers.data.tables.table import (
    Columns,
    Table,
    TableError,
    check_width,
    column_names,
    columns_of,
)

# As in Weka, commas and white space both part the tokens, and a comment can start anywhere.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%]+""")
_SPECIAL = re.compile(r"""['"%{\s?]|,$""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def open_arff(file: TextFile) -> Table:
    """Open a file that declares its attributes above ``@data``."""
    header: list[str] = []
    types: list[list[str]] = []
    with file.open() as stream:
        for header_lines, line in enumerate(lines_of(stream), start=1):  # noqa: B007
            keyword, *rest = _tokens(line) or [""]
            if keyword.lower() == "@attribute" and len(rest) > 1:
                header.append(_value(rest[0]))
                types.append(rest[1:])
                check_width(len(header))
            elif keyword.lower() == "@data" and header:
                break
        else:
            raise TableError("it starts like ARFF, but has no @attribute and @data lines.")
    # What a sparse row leaves out is zero, or a nominal attribute's first value.
    zeros = [_value(kind[1]) if kind[0] == "{" else "0" for kind in types]

    def records() -> Iterator[list[str]]:
        with file.open() as stream:
            for number, line in islice(enumerate(lines_of(stream), start=1), header_lines, None):
                record = _record(line.strip(), zeros)
                if len(record) == len(header):
                    yield record
                elif record:
                    raise TableError(
                        f"line {number:,} has {len(record)} value(s), but there are "
                        f"{len(header)} attributes."
                    )

    def read() -> Generator[Columns, None, None]:
        yield from columns_of(records())

    names = column_names(header)
    nominal = frozenset(name for name, kind in zip(names, types, strict=True) if kind[0] == "{")
    return Table(file.path, "ARFF", names, read, categorical=nominal, typed=frozenset(names))


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
    return "" if token == "?" else token


def _record(line: str, zeros: list[str]) -> list[str]:
    if line and not _SPECIAL.search(line):
        return line.split(",")
    tokens = _tokens(line)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        del tokens[-3:]  # The row's weight.
    if tokens[:1] != ["{"]:
        return list(map(_value, tokens))
    record = zeros.copy()
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        record[int(position)] = _value(token)
    return record
