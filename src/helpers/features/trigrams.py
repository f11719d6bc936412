"""A model of which character follows which two, for whole arrays of text at once."""

import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import BoolArray, FloatArray, IntArray

_ALPHABET = string.ascii_lowercase + string.digits + " .-_/\\:=&?%'\"<>();,|$@[{"
_BITS = 6
_SYMBOLS = 1 << _BITS  # The start of a text, the alphabet, other ASCII, two kinds of UTF-8 byte.
_TRIGRAMS = _SYMBOLS**3
_CODES = np.repeat([61, 62, 63], [128, 64, 64])
_CODES[list(_ALPHABET.upper().encode())] = _CODES[list(_ALPHABET.encode())] = np.arange(1, 61)
_FIRST_DIGIT, _FIRST_MARK, _FIRST_NON_ASCII = _CODES[[ord("0"), ord(" "), 128]]
_BYTES_READ = 256
_PRIOR_WEIGHT = 30


class Trigrams:
    """The first 256 bytes of each text, each with the two before it. Case is ignored."""

    def __init__(self, texts: pa.Array) -> None:
        heads = pc.binary_slice(texts.cast(pa.large_binary()), 0, _BYTES_READ)
        self.lengths: IntArray = pc.binary_length(heads).to_numpy()
        self._filled = self.lengths > 0
        self._starts = (self.lengths.cumsum() - self.lengths)[self._filled]
        self._symbols = _CODES[np.frombuffer(heads.buffers()[2], np.uint8, self.lengths.sum())]
        self._codes = self._symbols
        for _ in range(2):
            before = np.roll(self._codes, 1)
            before[self._starts] = 0
            self._codes = before << _BITS | self._symbols

    def count(self, chosen: BoolArray) -> IntArray:
        """Return two rows: the trigrams of the chosen texts, and how many texts have each."""
        owners = np.repeat(np.arange(len(self.lengths)), self.lengths)
        pairs = np.sort((owners * _TRIGRAMS + self._codes)[chosen[owners]])
        distinct = pairs[np.diff(pairs, prepend=-1) > 0]
        return np.array(np.unique(distinct % _TRIGRAMS, return_counts=True))

    def bits(self, costs: FloatArray, counted: BoolArray) -> FloatArray:
        """Return what each text costs to spell. One that was `counted` gets no credit for it."""
        return self._sums(costs[np.repeat(counted * _TRIGRAMS, self.lengths) + self._codes])

    def digits(self) -> FloatArray:
        """Count each text's digits."""
        return self._sums((self._symbols >= _FIRST_DIGIT) & (self._symbols < _FIRST_MARK))

    def marks(self) -> FloatArray:
        """Count each text's spaces and punctuation."""
        return self._sums((self._symbols >= _FIRST_MARK) & (self._symbols < _FIRST_NON_ASCII))

    def _sums(self, values: FloatArray | BoolArray) -> FloatArray:
        sums = np.zeros(len(self.lengths))
        sums[self._filled] = np.add.reduceat(values, self._starts, dtype=np.float64)
        return sums


def trigram_costs(counts: IntArray) -> FloatArray:
    """Return the bits of every trigram's last symbol; then again, with one text left out.

    Each context's frequencies are smoothed toward those of the next shorter context (MacKay and
    Peto, 1995).
    """
    table = np.bincount(counts[0], counts[1], _TRIGRAMS).reshape((_SYMBOLS,) * 3)
    costs = []
    for own in (0, 1):
        chance = np.full(_SYMBOLS, 1 / _SYMBOLS)
        for seen in (table.sum(axis=(0, 1)), table.sum(axis=0), table):
            others = (seen.sum(axis=-1, keepdims=True) - own).clip(0)
            chance = ((seen - own).clip(0) + _PRIOR_WEIGHT * chance) / (others + _PRIOR_WEIGHT)
        costs.append(-np.log2(chance).ravel())
    return np.concatenate(costs)
