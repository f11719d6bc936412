"""Small operations on Arrow's arrays of text."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import BoolArray

NOTHING = pa.scalar("", pa.string())

_PADDING = " \t\r\n\0\xa0"


def text_bytes(cells: pa.Array) -> bytes:
    """Return all cells of a text array run together, for a quick search."""
    _, offsets, data = cells.buffers()
    ends = memoryview(offsets).cast("i")
    return data[ends[cells.offset] : ends[cells.offset + len(cells)]].to_pybytes() if data else b""


def matches(cells: pa.Array, pattern: str) -> BoolArray:
    """Tell which cells the pattern matches from end to end."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def empty_or_among(cells: pa.Array, marks: pa.Array) -> BoolArray:
    """Tell which cells are empty, or among a few `marks`."""
    lengths = np.asarray(pc.binary_length(cells))
    found = np.isin(lengths, np.asarray(pc.binary_length(marks)), kind="sort")
    if found.any():  # Only the cells of a fitting length are looked at.
        found[found] = np.asarray(pc.is_in(cells.filter(found), marks))
    return found | (lengths == 0)


def mapped(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Apply a function once to each distinct cell."""
    encoded = cells.dictionary_encode()
    changed = pa.array(map(change, encoded.dictionary.to_pylist()), pa.string())
    return changed.take(encoded.indices)


def trimmed(cells: pa.Array) -> pa.Array:
    """Return the cells without padding, and in one Unicode form."""
    data = text_bytes(cells)
    if data.isascii():
        # Most columns have no padding, and it is quicker to see that than to trim them.
        padded = any(mark in data for mark in _PADDING[:-1].encode())
        return pc.ascii_trim(cells, _PADDING[:-1]) if padded else cells
    return mapped(cells, lambda text: unicodedata.normalize("NFC", text.strip(_PADDING)))


def spread(cells: pa.Array, count: int) -> list[str]:
    """Return up to `count` cells, evenly spaced."""
    if len(cells) > count:
        cells = cells.take(np.linspace(0, len(cells) - 1, count, dtype=np.int64))
    return cells.to_pylist()
