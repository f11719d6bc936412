"""IFRSCAD's fast fit: rough approximations over distinct rounded rows, by bit sets."""

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.ifrscad.levels import Codes
from helpers.detectors.ifrscad.relation import Relation
from helpers.fuzzy.bitsets import WORD, Bits, count_ones, lowest_one, without_lowest_one
from helpers.fuzzy.rough import Approximations


def class_points(
    rows: Codes, inverse: IntArray, classes: IntArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the distinct pairs of rounded row and class, sorted: positions, classes and counts."""
    pairs, counts = np.unique(classes * len(rows) + inverse, return_counts=True)
    classes, points = np.divmod(pairs, len(rows))
    order = np.lexsort([*rows[points].T, classes])
    return points[order], classes[order], counts[order]


def distinct_points(codes: Codes, classes: IntArray) -> tuple[Codes, IntArray, IntArray]:
    """Return the distinct pairs of rounded row and class, sorted: codes, classes and counts."""
    labelled = np.empty((len(codes), codes.shape[1] + 1), dtype=np.int16, order="F")
    labelled[:, :-1], labelled[:, -1] = codes, classes
    rows, counts, _ = distinct_rows(labelled)
    order = np.lexsort(rows.T)
    points = rows[order].astype(np.int16)
    return np.ascontiguousarray(points[:, :-1]), points[:, -1].astype(np.int64), counts[order]


def sample_evenly(classes: IntArray, size: int, generator: np.random.Generator) -> IntArray:
    """Return at most `size` sorted positions, taking classes in turn so that rare ones stay."""
    turn = np.empty(len(classes), dtype=np.int64)
    for code in np.unique(classes):
        turn[classes == code] = generator.permutation(np.count_nonzero(classes == code))
    return np.sort(np.argsort(turn, kind="stable")[:size])


def priority_sample(
    classes: IntArray, counts: IntArray, size: int, generator: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return about `size` sorted positions, and counts that stand for all the points.

    This is priority sampling within each class: small classes and much-repeated points are kept,
    and the others take on the weight of those that are dropped.
    """
    sizes = np.bincount(classes)
    if len(classes) <= size:
        return np.arange(len(classes)), counts
    quota = max(1, int(np.sort(np.concatenate([np.arange(count) for count in sizes]))[size]))
    priorities, weights = counts / (1 - generator.random(len(counts))), counts.copy()
    for code in np.flatnonzero(sizes > quota):
        members = classes == code
        bar = np.sort(priorities[members])[-quota - 1]
        weights[members] = np.maximum(counts[members], round(bar)) * (priorities[members] > bar)
    return np.flatnonzero(weights), weights[weights > 0]


def approximate_classes(
    relation: Relation, centres: Codes, points: Codes, classes: IntArray, counts: IntArray
) -> Approximations:
    """Approximate the classes of `points`, each standing for `counts` rows, around `centres`."""
    order = np.lexsort([counts, classes])
    classes, counts = classes[order], counts[order]
    starts = np.arange(0, len(order), WORD)
    ends = np.minimum(starts + WORD, len(order)) - 1
    uniform = (classes[starts] == classes[ends]) & (counts[starts] == counts[ends])
    totals = np.empty((len(centres), classes[-1] + 1), dtype=np.int64)
    for chosen, granules in relation.granules(centres, points[order]):
        totals[chosen] = _count(granules, classes, counts, uniform)

    membership = totals / totals.sum(axis=1, keepdims=True)
    least, greatest = np.zeros_like(membership), np.zeros_like(membership)
    for code, shares in enumerate(membership.T):
        meeting = np.flatnonzero(shares)
        ends = extremes(relation, centres[meeting], centres, shares)
        least[meeting, code], greatest[meeting, code] = ends.T
    return Approximations(totals, least, greatest)


def extremes(relation: Relation, centres: Codes, rows: Codes, values: FloatArray) -> FloatArray:
    """Return the least and the greatest of the rows' `values` in each centre's granule."""
    # With the rows in order of value, a granule's ends are its infimum and supremum.
    ascending, ends = np.argsort(values, kind="stable"), np.empty((len(centres), 2))
    for chosen, granules in relation.granules(centres, rows[ascending]):
        ends[chosen] = values[ascending[_ends(granules)]]
    return ends


@compiled
def _count(granules: Bits, classes: IntArray, counts: IntArray, uniform: BoolArray) -> IntArray:
    """Count each granule's rows by class. The points of a `uniform` word weigh the same."""
    totals = np.zeros((len(granules), classes[-1] + 1), dtype=np.int64)
    word_classes, word_counts = classes[::WORD].copy(), counts[::WORD].copy()
    for row in range(len(granules)):
        for position in range(granules.shape[1]):
            word = granules[row, position]
            if word and uniform[position]:
                totals[row, word_classes[position]] += count_ones(word) * word_counts[position]
                continue
            while word:
                point = position * WORD + lowest_one(word)
                totals[row, classes[point]] += counts[point]
                word = without_lowest_one(word)
    return totals


@compiled
def _ends(granules: Bits) -> IntArray:
    """Return the first and last member of each granule, none of which is empty."""
    ends = np.empty((len(granules), 2), dtype=np.int64)
    for row in range(len(granules)):
        first, last = 0, granules.shape[1] - 1
        while not granules[row, first]:
            first += 1
        while not granules[row, last]:
            last -= 1
        word = granules[row, last]
        while without_lowest_one(word):
            word = without_lowest_one(word)
        ends[row, 0] = first * WORD + lowest_one(granules[row, first])
        ends[row, 1] = last * WORD + lowest_one(word)
    return ends
