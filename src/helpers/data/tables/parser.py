"""What the parsers of all text formats share. The same parser serves a file and a pipe."""

import codecs
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from encodings import utf_8_sig
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from helpers.data.tables.arrays import CACHED_BYTES
from helpers.data.tables.names import TableError, quoted
from helpers.data.tables.rows import Rows

MAX_CELL_BYTES = 1_000_000
MAX_LINE_BYTES = 16_000_000

_BAD_BYTE = re.compile("[\udc80-\udcff]")


def _mark_bad_bytes(error: Any) -> tuple[str, int]:
    """Like ``surrogateescape``, which refuses some of UTF-16's bad bytes."""
    return "".join(chr(0xDC80 | byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("mark bad bytes", _mark_bad_bytes)


@dataclass
class Reading:
    """One pass through a file or a stream, and what the user should know of it.

    Attributes
    ----------
    skipped : callable, optional
        A stream's: it is told of each bad line, which is left out. In a file one is an error.
    fields : set
        The `name_key`s of the messages' fields that have become columns.
    cut_short : bool
        Whether a half-written last line was skipped.
    """

    encoding: str
    skipped: Callable[[str], None] | None = None
    notes: list[str] = field(default_factory=list)
    fields: set[str] = field(default_factory=set)
    cut_short: bool = False
    expects_table: bool = False
    keeps_types: bool = False

    def decoder(self) -> codecs.IncrementalDecoder:
        """Return a decoder that marks bad bytes, for `Parser.feed` to deal with."""
        return codecs.getincrementaldecoder(self.encoding)("mark bad bytes")

    def note(self, text: str) -> None:
        """Record something that was skipped or assumed, once."""
        if text not in self.notes:
            self.notes.append(text)

    def bad_line(self, number: int, text: str, cause: str, *, cut: bool = False) -> None:
        """Deal with a line that gives no row. One that looks `cut` may be still being written."""
        if self.skipped:
            self.skipped(f"line {number:,} {cause}")
        elif cut and is_unfinished(text):
            self.cut_short = True
            self.note(f"The last line, {quoted(text)}, is half-written, and was skipped.")
        else:
            raise TableError(f"line {number:,} {cause}")


class Parser(ABC):
    """Turns UTF-8, in pieces of any size, into rows. A format implements `_parse`."""

    keeps_bad_bytes: ClassVar[bool] = False
    """Whether a byte that is not text reads as ``\\xff``, as in a log that an attacker shaped."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._held = b""

    @abstractmethod
    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        """Yield the rows of whole lines. Any that need more text go to the front of `_held`."""

    def feed(self, data: bytes, line: int, *, last: bool = False) -> Iterator[Rows]:
        """Yield the rows that `data`, from `in_utf_8`, completes. It starts on line `line`."""
        if b"\xed" in data and _BAD_BYTE.search(text := data.decode(errors="surrogatepass")):
            data = "".join(self._without_bad_bytes(text, line)).encode()
        line, data = line - count_lines(self._held), self._held + data
        end = len(data) if last else self._end_of_records(data)
        self._held = data[end:]
        yield from self._parse(data[:end], line, last)
        if (
            last
            and data[-4:].decode(errors="ignore")[-1:].isalnum()
            and not self._reading.cut_short
        ):
            self._reading.note(
                f"The last line, line {line + count_lines(data):,}, has no line end, so its last "
                "cell may be cut short."
            )

    def _end_of_records(self, data: bytes) -> int:
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        if len(data) - end > MAX_LINE_BYTES:
            raise TableError(f"a line is over the limit of {MAX_LINE_BYTES:,} bytes.")
        return end

    def _without_bad_bytes(self, text: str, first: int) -> Iterator[str]:
        if self.keeps_bad_bytes:
            yield text.encode(errors="surrogateescape").decode(errors="backslashreplace")
            return
        for number, line in enumerate(split_lines(text), first):
            if bad := _BAD_BYTE.search(line):
                self._reading.bad_line(number, line, not_text(self._reading.encoding))
            yield "\n" if bad else line


def in_utf_8(data: bytes, decoder: codecs.IncrementalDecoder) -> bytes:
    """Return the next bytes of a text in UTF-8, with any bad ones marked. Most are so already."""
    if isinstance(decoder, utf_8_sig.IncrementalDecoder) and not decoder.getstate()[0]:
        ends = pa.py_buffer(np.array([0, len(data)], np.int32))
        with suppress(pa.ArrowInvalid):
            pa.StringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
            return data.removeprefix(codecs.BOM_UTF8)
    return decoder.decode(data).encode(errors="surrogatepass")


def not_text(encoding: str) -> str:
    """Say what to do about bytes that an encoding lacks."""
    return (
        f"is not {encoding.upper().removesuffix('-SIG')} text. Save it as UTF-8, or name its "
        "encoding, such as --encoding cp1252 (Windows) or --encoding utf-16."
    )


def split_lines(text: str) -> list[str]:
    """Split at line ends alone, and keep them; `str.splitlines` also splits at other characters."""
    return io.StringIO(text, newline="").readlines()


def first_lines(data: bytes, count: int) -> list[str]:
    """Return so many lines, as `split_lines` would, without the work on all the rest."""
    return [*islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline=""), count)]


def count_lines(data: bytes) -> int:
    """Return the number of line ends."""
    codes, step = np.frombuffer(data, np.uint8), CACHED_BYTES
    ends = (codes[start : start + step] == ord("\n") for start in range(0, len(data), step))
    return int(sum(map(np.count_nonzero, ends))) or data.count(b"\r")


def is_unfinished(line: str) -> bool:
    """Whether this is a file's last line, and has no line end."""
    return not line.endswith(("\n", "\r"))
