"""IFRSCAD's fast fit: rough approximations over distinct rounded rows, by bit sets."""

from functools import partial

import numpy as np

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.codes import Codes
from helpers.detectors.ifrscad.relation import Relation, in_threads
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
    relation: Relation,
    centres: Codes,
    points: Codes,
    classes: IntArray,
    counts: IntArray,
    n_jobs: int | None,
) -> Approximations:
    """Approximate the classes of `points`, each standing for `counts` rows, around `centres`."""
    order = np.lexsort([counts, classes])
    classes, counts = classes[order], counts[order]
    starts = np.arange(0, len(order), WORD)
    ends = np.minimum(starts + WORD, len(order)) - 1
    uniform = (classes[starts] == classes[ends]) & (counts[starts] == counts[ends])

    def count_classes(some: Codes) -> tuple[IntArray]:
        totals = np.empty((len(some), classes[-1] + 1), dtype=np.int64)
        for chosen, granules in relation.granules(some, points[order]):
            totals[chosen] = _count(granules, classes, counts, uniform)
        return (totals,)

    (totals,) = in_threads(count_classes, centres, n_jobs)
    membership = totals / totals.sum(axis=1, keepdims=True)
    least, greatest = np.zeros_like(membership), np.zeros_like(membership)
    for code, shares in enumerate(membership.T):
        meeting = np.flatnonzero(shares)
        span = partial(extremes, relation, centres, shares)
        least[meeting, code], greatest[meeting, code] = in_threads(span, centres[meeting], n_jobs)
    return Approximations(totals, least, greatest)


def extremes(
    relation: Relation, rows: Codes, values: FloatArray, centres: Codes
) -> tuple[FloatArray, FloatArray]:
    """Return the least and the greatest of the rows' `values` in each centre's granule."""
    # With the rows in order of value, a granule's ends are its infimum and supremum.
    ascending, ends = np.argsort(values, kind="stable"), np.empty((len(centres), 2))
    for chosen, granules in relation.granules(centres, rows[ascending]):
        ends[chosen] = values[ascending[_ends(granules)]]
    return ends[:, 0], ends[:, 1]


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
