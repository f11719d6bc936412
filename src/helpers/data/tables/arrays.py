"""Small operations on Arrow's arrays of text."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from helpers.arrays import BoolArray, IntArray

NOTHING = pa.scalar("", pa.string())

CACHED_BYTES = 2**16
"""Text is searched in pieces of this size, which stay in the processor's cache."""

_PADDING = " \t\r\n\0\xa0"
_FIRST_COMBINING_BYTE = 0xCC  # Text without bytes from here on has only one Unicode form.


def _ends_and_bytes(cells: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return where the cells start and the last one ends, and the bytes in which they do."""
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return ends, np.frombuffer(data or b"", np.uint8, ends[-1])


def text_bytes(cells: pa.Array) -> bytes:
    """Return all cells of a text array run together."""
    ends, codes = _ends_and_bytes(cells)
    return codes[ends[0] :].tobytes()


def holds_any(cells: pa.Array, wanted: bytes) -> bool:
    """Whether some cell holds one of these bytes."""
    ends, codes = _ends_and_bytes(cells)
    starts = range(ends[0], ends[-1], CACHED_BYTES)
    pieces = (codes[start : start + CACHED_BYTES].tobytes() for start in starts)
    return any(code in piece for piece in pieces for code in wanted)


def first_bytes(cells: pa.Array) -> NDArray[np.uint8]:
    """Return the byte with which each cell starts, and 0 for an empty one."""
    ends, codes = _ends_and_bytes(cells)
    firsts = codes.take(ends[:-1], mode="clip") if len(codes) else np.uint8(0)
    return firsts * (ends[1:] > ends[:-1])


def is_text(cells: pa.Array) -> bool:
    """Whether this is text, and not the numbers or times that a file stores as such."""
    return isinstance(cells, pa.StringArray)


def as_text(cells: pa.Array) -> pa.Array:
    """Return stored values as the shortest text that reads back exactly, with "" for a null."""
    cells = cells if is_text(cells) else cells.cast(pa.string())
    return cells.fill_null(NOTHING) if cells.null_count else cells


def cast_or_none(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Return text as values of another type, if Arrow can read every cell."""
    try:
        if len(cells) > 1_000:  # A cast that fails is slow for each bad cell, so a few go first.
            cells[:100].cast(kind)
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    """Tell which cells the pattern matches from end to end."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def empty_or_among(cells: pa.Array, marks: Sequence[str] = ()) -> BoolArray:
    """Tell which cells are empty, or among a few `marks`."""
    ends, codes = _ends_and_bytes(cells)
    lengths = ends[1:] - ends[:-1]
    found = lengths == 0
    for mark in map(str.encode, marks):
        if (fitting := lengths == len(mark)).any() and holds_any(cells, mark[:1]):
            rows = fitting.nonzero()[0]
            for position, code in enumerate(mark):
                rows = rows[codes[ends[rows] + position] == code]
            found[rows] = True
    return found


def with_nulls(cells: pa.Array, gaps: BoolArray) -> pa.Array:
    """Return text with nulls for its `gaps`, without a copy."""
    if not gaps.any():
        return cells
    _, offsets, data = cells.buffers()
    valid = pa.py_buffer(np.packbits(~gaps, bitorder="little"))
    return pa.StringArray.from_buffers(len(cells), offsets[4 * cells.offset :], data, valid)


def mapped(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Apply a function once to each distinct cell."""
    encoded = cells.dictionary_encode()
    changed = pa.array(map(change, encoded.dictionary.to_pylist()), pa.string())
    return changed.take(encoded.indices)


def trimmed(cells: pa.Array) -> pa.Array:
    """Return the cells without padding, and in one Unicode form."""
    ends, codes = _ends_and_bytes(cells)
    own = codes[ends[0] :]
    lowest, highest = own.min(initial=0xFF), own.max(initial=0)
    if lowest > ord(" ") and highest < 0x80:
        return cells
    combining = highest >= _FIRST_COMBINING_BYTE
    if combining and not unicodedata.is_normalized("NFC", own.tobytes().decode()):
        return mapped(cells, lambda text: unicodedata.normalize("NFC", text.strip(_PADDING)))
    # Most columns have no padding, and it is quicker to see that than to trim them.
    edges = codes.take(np.concatenate([ends, ends - 1]), mode="clip")
    padded = edges.min() <= ord(" ") or edges.max() >= 0x80
    return pc.utf8_trim(cells, _PADDING) if padded else cells


def spread(cells: pa.Array, count: int, among: IntArray | None = None) -> list[str]:
    """Return up to `count` cells, evenly spaced among all or among those at some positions."""
    size = len(cells if among is None else among)
    chosen = np.arange(count) * (size - 1) // (count - 1) if size > count else np.arange(size)
    return cells.take(chosen if among is None else among[chosen]).to_pylist()
