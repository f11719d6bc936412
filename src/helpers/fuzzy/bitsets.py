"""Sets of rows as bits, 64 to a word: bit `i % 64` of word `i // 64` stands for row `i`."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from helpers.arrays import BoolArray
from helpers.compiled import compiled

Bits = NDArray[np.uint64]

WORD = 64


def pack(members: BoolArray) -> Bits:
    """Pack the last axis into words."""
    packed = np.packbits(members, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), dtype=np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def _population_count(context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


count_ones: Any = intrinsic(_population_count)
"""The number of set bits in a word, by the processor's instruction; for compiled code only."""


@compiled
def lowest_one(word: np.uint64) -> int:
    """Return the position of the lowest set bit of a word that is not zero."""
    return count_ones(~word & (word - np.uint64(1)))


@compiled
def without_lowest_one(word: np.uint64) -> np.uint64:
    """Return the word with its lowest set bit cleared."""
    return word & (word - np.uint64(1))
