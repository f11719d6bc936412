"""Tell a file's format by its content, and open it."""

import os
from collections.abc import Generator
from pathlib import Path

from helpers.data.tables import parquet, zeek
from helpers.data.tables.arff import open_arff
from helpers.data.tables.delimited import open_delimited
from helpers.data.tables.excel import is_workbook, open_excel
from helpers.data.tables.header import HEAD_RECORDS
from helpers.data.tables.joined import split_joined
from helpers.data.tables.json_records import open_json, starts_like_json
from helpers.data.tables.line_logs import line_log_of, open_line_log
from helpers.data.tables.numbers import Mark
from helpers.data.tables.streams import TextFile, lines_of
from helpers.data.tables.table import BATCH_BYTES, Columns, Table, TableError, naming

UTF_8 = "utf-8-sig"
"""UTF-8, with or without a byte-order mark."""


def open_table(
    path: str | os.PathLike[str], encoding: str = UTF_8, decimal: Mark | None = None
) -> Table:
    """Open a file, or a folder of Parquet files, for reading in batches.

    `decimal` is the decimal mark of numbers that read both ways, such as ``1.234``.
    A `TableError` names what is wrong with the file.
    """
    path = Path(path).expanduser()
    with naming(path):
        table = _open(path, encoding)
    table = split_joined(table)
    table.decimal = decimal
    return table


def _open(path: Path, encoding: str) -> Table:
    if not path.exists():
        raise TableError("there is no such file.")
    if path.is_dir() and (parts := parquet.parquet_parts(path)):
        return parquet.open_parquet(path, parts)
    if not path.is_file():
        raise TableError("it is a folder or a pipe. Name the files to read.")
    with path.open("rb") as file:
        start, size = file.read(8), os.fstat(file.fileno()).st_size
    if start.startswith(parquet.MAGIC):
        return parquet.open_parquet(path, [path])
    if is_workbook(path, start):
        return open_excel(path)
    return _open_text(TextFile(path, encoding, size, start))


def _open_text(file: TextFile) -> Table:
    with file.open(lenient=True) as stream:
        start = stream.read(4096)
    if starts_like_json(start):
        return open_json(file)
    head = _first_lines(file, lenient=True)
    content = [line.strip() for line in head if line.strip()]
    if not content:
        return Table(file.path, "empty file", (), _no_batches, may_lack_columns=True)
    if any(line.startswith(zeek.FIRST_COMMENTS) for line in content[:10]):
        return zeek.open_zeek(file, head)
    if log := line_log_of(content[:10]):
        return open_line_log(file, log)
    if "\\x" in "".join(head):  # Only a log may hold bytes that are not text.
        head = _first_lines(file, lenient=False)
    if content[0].count("\0") > 1:
        raise TableError("it is not a text table, or needs --encoding utf-16.")
    if content[0].startswith("```"):
        raise TableError("it starts with a Markdown code fence (```). Remove the fence.")
    if ".arff" in file.path.name.lower() or any(
        line[:9].lower() == "@relation" for line in content
    ):
        return open_arff(file)
    if file.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return open_json(file)
    return open_delimited(file, head)


def _first_lines(file: TextFile, *, lenient: bool) -> list[str]:
    head: list[str] = []
    size = 0
    with file.open(lenient=lenient) as stream:
        for line in lines_of(stream):
            head.append(line)
            size += len(line)
            if len(head) == HEAD_RECORDS or size > BATCH_BYTES:
                break
    return head


def _no_batches() -> Generator[Columns, None, None]:
    yield from ()
