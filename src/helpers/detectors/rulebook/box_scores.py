"""Apply a list of boxes to rows: which box decides each, and how near it comes to the others."""

import numba
import numpy as np
from scipy.special import logsumexp

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.ifrscad.levels import Codes, NumberScale, Scale
from helpers.detectors.ifrscad.relation import CATEGORY_GAP
from helpers.detectors.rulebook.boxes import column_starts
from helpers.detectors.rulebook.covering import RANGE_CHECK, Boxes
from helpers.fuzzy.bitsets import WORD, Bits, lowest_one, pack

_FAILED_CONDITION = 0.1  # What a failed condition adds to the gap, however narrow the miss.
_REACH = 0.075  # A rule's pull on a row falls by a factor of e over this gap.


def deciding_box(scales: tuple[Scale, ...], boxes: Boxes, codes: Codes) -> IntArray:
    """Return the first box that applies to each row, or the number of boxes if none does."""
    everything = np.ones(boxes.allowed.shape[1], dtype=bool)
    holders = pack(np.vstack([boxes.allowed, everything]).T)
    negated = pack(np.append(boxes.classes == RANGE_CHECK, False))
    return _first_applying(holders, negated, column_starts(scales), codes)


def gaps_to(scales: tuple[Scale, ...], allowed: BoolArray, codes: Codes) -> FloatArray:
    """Return how far each row lies outside each box, summed over the conditions that it fails."""
    starts, tables = column_starts(scales), []
    for scale, inside in zip(scales, np.split(allowed.T, starts[1:-1]), strict=True):
        gap = np.full(inside.shape, CATEGORY_GAP)
        if isinstance(scale, NumberScale):
            places = scale.positions[:, None]
            low = np.where(inside[:-1], places[:-1], 1).min(axis=0)
            high = np.where(inside[:-1], places[:-1], 0).max(axis=0)
            gap[:-1] = np.maximum(low - places, places - high).clip(0)[:-1]
            gap[scale.far] += 2 * CATEGORY_GAP
        tables.append(np.where(inside, 0, gap + _FAILED_CONDITION))
    return _sum_rows(np.ascontiguousarray(np.vstack(tables)), starts, codes)


def oddness(scales: tuple[Scale, ...], boxes: Boxes, normal: int, codes: Codes) -> FloatArray:
    """Return the logarithm of the anomaly rules' pull on each row over the normal rules' pull."""
    usual, check = boxes.classes == normal, boxes.classes == RANGE_CHECK
    odd = np.zeros(len(codes))
    if usual.any():
        gaps = gaps_to(scales, boxes.allowed[usual] & boxes.allowed[check].all(axis=0), codes)
        odd -= logsumexp(-gaps / _REACH - np.log(boxes.risks[usual]), axis=1)
    if (anomalous := ~usual & ~check).any():
        odd += logsumexp(-gaps_to(scales, boxes.allowed[anomalous], codes) / _REACH, axis=1)
    return odd


@numba.njit(cache=True, nogil=True)
def _first_applying(holders: Bits, negated: Bits, starts: IntArray, codes: Codes) -> IntArray:
    """`holders` has the boxes that allow each code; the last box allows them all."""
    first = np.empty(len(codes), dtype=np.int64)
    for row in range(len(codes)):
        for position in range(holders.shape[1]):
            word = ~np.uint64(0)
            for column in range(codes.shape[1]):
                word &= holders[starts[column] + codes[row, column], position]
            word ^= negated[position]
            if word:
                first[row] = position * WORD + lowest_one(word)
                break
    return first


@numba.njit(cache=True, nogil=True)
def _sum_rows(table: FloatArray, starts: IntArray, codes: Codes) -> FloatArray:
    totals = np.zeros((len(codes), table.shape[1]))
    for row in range(len(codes)):
        total = totals[row]
        for column in range(codes.shape[1]):
            part = table[starts[column] + codes[row, column]]
            for box in range(len(total)):
                total[box] += part[box]
    return totals
