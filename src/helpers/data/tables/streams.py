"""Open a text file, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from helpers.data.tables.table import TableError, quoted

MAX_LINE_CHARACTERS = 16_000_000


def _open_zipped(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if len(names) != 1:
            raise TableError(f"it holds {len(names)} files. Unpack it and name the ones to read.")
        return archive.open(names[0])


_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
    rb"PK\x03\x04": _open_zipped,
}


def _drop_cut_character(error: UnicodeError) -> tuple[str, int]:
    if isinstance(error, UnicodeDecodeError) and error.reason == "unexpected end of data":
        return "", error.end
    raise error


# A log that is still being written can end inside a character.
_STRICT = "strict but for the end"
codecs.register_error(_STRICT, _drop_cut_character)


class _Prefix(io.RawIOBase):
    """The first bytes of a file."""

    def __init__(self, path: Path, size: int) -> None:
        self._file, self._left = path.open("rb", buffering=0), size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(memoryview(buffer)[: self._left]) or 0
        self._left -= count
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


@dataclass(frozen=True)
class TextFile:
    """A file as it was when opened, so that every pass through a growing log meets the same rows.

    Attributes
    ----------
    start : bytes
        Its first few bytes, which tell how it is compressed.
    """

    path: Path
    encoding: str
    size: int
    start: bytes

    def open(self, *, lenient: bool = False) -> TextIO:
        """Start a pass, with line ends as they are. If `lenient`, bad bytes are escaped."""
        openers = (opener for magic, opener in _OPENERS.items() if re.match(magic, self.start))
        opener = next(openers, lambda path: io.BufferedReader(_Prefix(path, self.size)))
        errors = "backslashreplace" if lenient else _STRICT
        return io.TextIOWrapper(opener(self.path), self.encoding, errors, newline="")


def lines_of(stream: TextIO) -> Iterator[str]:
    """Yield the remaining lines, refusing an endless one before it fills memory."""
    while line := stream.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise TableError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
        yield line


def blocks_of(stream: TextIO, size: int) -> Iterator[str]:
    """Yield the remaining text in blocks of whole lines."""
    while block := stream.read(size):
        yield block if block.endswith("\n") else block + next(lines_of(stream), "")


def split_lines(block: str) -> list[str]:
    """Split at line ends alone, and keep them; `str.splitlines` also splits at other characters."""
    return io.StringIO(block, newline="").readlines()


def is_unfinished(line: str) -> bool:
    """Whether this is a file's last line, and has no line end."""
    return not line.endswith(("\n", "\r"))


def half_written(line: str) -> str:
    """Return the note on a last line that was cut short."""
    return f"The last line, {quoted(line)}, is half-written, and was skipped."
