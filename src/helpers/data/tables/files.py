"""Tell a file's format by its content, and parse it, once."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from helpers.data.tables import excel, parquet
from helpers.data.tables.arff import ArffParser
from helpers.data.tables.delimited import DelimitedParser, is_free_text
from helpers.data.tables.fillers import tidied
from helpers.data.tables.header import HEAD_RECORDS
from helpers.data.tables.json_records import json_parser, starts_like_json
from helpers.data.tables.line_logs import TEXT_LOG, LineLogParser, line_log_of
from helpers.data.tables.marks import marked_columns, marks_of
from helpers.data.tables.names import TableError, check_width
from helpers.data.tables.numbers import Mark
from helpers.data.tables.parser import Parser, Reading, count_lines, first_lines, in_utf_8, not_text
from helpers.data.tables.rows import STANDARD_INPUT, Layout, Rows
from helpers.data.tables.zeek import FIRST_COMMENTS, ZeekParser

UTF_8 = "utf-8-sig"
"""UTF-8, with or without a byte-order mark."""

BATCH_BYTES = 8_000_000

_HEAD_BYTES = 200_000


@dataclass(frozen=True)
class Table:
    """A parsed file.

    Attributes
    ----------
    size : int
        The number of rows.
    notes : list of str
        What was skipped or assumed.
    parts : list
        The batches, each in memory or in an Arrow file.
    """

    layout: Layout
    size: int
    notes: list[str]
    parts: list[pa.RecordBatch | Path]

    def batches(self) -> Iterator[Rows]:
        """Yield the rows in order."""
        for part in self.parts:
            yield Rows(self.layout, _loaded(part) if isinstance(part, Path) else part)


def _loaded(path: Path) -> pa.RecordBatch:
    with pa.memory_map(os.fsencode(path)) as file:
        return pa.ipc.open_stream(file).read_next_batch()


def spill(batch: pa.RecordBatch, path: Path) -> None:
    """Put a batch on disk, as one of a table's `parts`."""
    # An empty cell takes four bytes, so sparse JSON would grow many times over.
    sparse = batch.nbytes < 5 * batch.num_rows * batch.num_columns
    options = pa.ipc.IpcWriteOptions(compression="lz4" if sparse else None, use_threads=False)
    with path.open("wb") as file, pa.ipc.new_stream(file, batch.schema, options=options) as writer:
        writer.write_batch(batch)


def open_table(
    path: str | os.PathLike[str],
    encoding: str = UTF_8,
    decimal: Mark | None = None,
    keep: Callable[[pa.RecordBatch], pa.RecordBatch | Path] = lambda batch: batch,
    *,
    expects_table: bool = False,
    keeps_types: bool = False,
) -> Table:
    """Parse a file, a pipe, or a folder of Parquet files.

    `decimal` is the decimal mark of numbers that read both ways, such as ``1.234``. `keep` may put
    each batch on disk. If a caller `expects_table`, no text is taken for a log of unknown form.
    With `keeps_types`, Parquet's numbers, truth values and times do not become text.
    A `TableError` names what is wrong with the file.
    """
    path = Path(path).expanduser()
    reading = Reading(encoding, expects_table=expects_table, keeps_types=keeps_types)
    layout, size, parts = Layout("empty file", (), may_lack_columns=True), 0, []
    marked: dict[str, pa.Array] = {}
    with naming(path):
        for parsed in _parsed(path, reading):
            rows = tidied(parsed, reading)
            if len(rows):
                layout = layout.merged(rows.layout) if size else rows.layout
                check_width(len(layout.names))
                marked |= marked_columns(rows.batch, besides=marked)
                size += len(rows)
                parts.append(keep(rows.batch))
            elif not size:
                layout = rows.layout
    marks = marks_of(marked, layout.typed, layout.separator, decimal)
    written = path.stat().st_mtime if path.is_file() else layout.written
    return Table(
        replace(layout, marks=marks, path=path, written=written), size, reading.notes, parts
    )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Report whatever goes wrong while reading as one line that names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise TableError(f"{path}: it {not_text(error.encoding)}") from error
    except TableError as error:
        raise TableError(f"{path}: {error}") from error
    except Exception as error:  # Each decompressor and reader has its own exceptions.
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())[:200]
        raise TableError(f"{path}: it cannot be read: {cause}") from error


def _parsed(path: Path, reading: Reading) -> Iterator[Rows]:
    if path != STANDARD_INPUT and not path.exists():
        raise TableError("there is no such file.")
    if path.is_dir():
        yield from parquet.folder_rows(path, reading)
        return
    with _seekable(path) as file:
        start = file.read(8)
        if start.startswith(parquet.MAGIC):
            stored = path != STANDARD_INPUT and path.is_file()
            with pa.OSFile(os.fsencode(path)) if stored else nullcontext(file) as source:
                yield from parquet.file_rows(source, reading)
        elif excel.is_workbook(file, start):
            yield excel.sheet_rows(file, reading)
        else:
            yield from _text_rows(_unpacked(file, start), path.name.lower(), reading)


@contextmanager
def _seekable(path: Path) -> Iterator[BinaryIO]:
    """Open a file. A pipe is first copied, since archives are read from their end."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        if not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        yield file


def _unzipped(file: BinaryIO) -> Any:
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
    if len(names) != 1:
        raise TableError(f"it holds {len(names)} files. Unpack it and name the ones to read.")
    return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(pa.input_stream(file, compression="zstd")),
    rb"PK\x03\x04": _unzipped,
}


def _unpacked(file: BinaryIO, start: bytes) -> Any:
    file.seek(0)
    fitting = (unpack(file) for magic, unpack in _UNPACKERS.items() if re.match(magic, start))
    return next(fitting, file)


def _text_rows(stream: BinaryIO, name: str, reading: Reading) -> Iterator[Rows]:
    decoder, parser, line = reading.decoder(), None, 1

    def block() -> bytes:
        return stream.read(BATCH_BYTES) + stream.readline(BATCH_BYTES // 8)

    following = block()
    while data := following:
        following = block()
        # A short end joins the last block, so that a footer lies beside the rows above it.
        if len(following) < BATCH_BYTES // 8:
            data, following = data + following, b""
        # A log that is still being written can end inside a character, which is left out.
        data = in_utf_8(data, decoder)
        if parser := parser or _parser_for(data, name, reading):
            yield from parser.feed(data, line, last=not following)
        line += count_lines(data) if following else 0


def _parser_for(data: bytes, name: str, reading: Reading) -> Parser | None:
    """Choose by a file's first text, or else by its name. Blank text leaves it open."""
    first = first_lines(data.lstrip()[:_HEAD_BYTES], HEAD_RECORDS)
    lines = [line for line in map(str.strip, first) if line]
    if not lines:
        return None
    if lines[0].startswith("```"):
        raise TableError("it starts with a Markdown code fence (```). Remove the fence.")
    if starts_like_json("".join(lines)):
        return json_parser(data, reading)
    if any(line.startswith(FIRST_COMMENTS) for line in lines[:10]):
        return ZeekParser(reading)
    if log := line_log_of(lines[:10], table=reading.expects_table):
        return LineLogParser(reading, log)
    if ".arff" in name or "\n@relation" in "\n".join(["", *lines]).lower():
        return ArffParser(reading)
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return json_parser(data, reading)
    if not reading.expects_table and is_free_text(first) and "\0" not in lines[0]:
        return LineLogParser(reading, TEXT_LOG)
    return DelimitedParser(reading)
