"""The IFRSCAD paper's "Cuijuan et al.", rebuilt: a rough-set reduct and its decision rules."""

from functools import reduce
from operator import and_

import numpy as np
import pandas as pd

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.detectors.core.distinct import distinct_rows
from helpers.studies.ifrscad.rivals.discretisation import DiscreteRival, total_entropy

ANY = -1
"""In a rule, the level of an attribute that has no condition."""


class RoughReductClassifier(DiscreteRival):
    """Discretise, keep a reduct of the attributes, and classify by minimal decision rules.

    The rules that a row matches vote with their support. If it matches none, those that it
    misses by the fewest conditions vote. Classes weigh equally, as in the paper's tables.

    Attributes
    ----------
    reduct_ : ndarray of int
        Positions of the attributes kept.
    rules_ : ndarray of int
        For each rule, the level that it requires of each attribute in the reduct, or `ANY`.
    support_ : ndarray of float
        For each rule, the share of each class's training rows that it matches.

    References
    ----------
    Pawlak, "Rough sets", International Journal of Computer and Information Sciences 11, 1982.

    Examples
    --------
    >>> rows = [["tcp", "web"], ["udp", "web"], ["tcp", "irc"], ["udp", "irc"]]
    >>> model = RoughReductClassifier().fit(rows, [0, 0, 1, 1])
    >>> model.reduct_.tolist(), model.predict([["icmp", "irc"]]).tolist()
    ([1], [1])
    """

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        levels = self._fit_levels(values, codes)
        self.reduct_ = find_reduct(*_decision_table(levels, codes))
        rows, counts = _decision_table(levels[:, self.reduct_], codes)
        shares = (counts / counts.sum(axis=1, keepdims=True)).T
        self.rules_, self.support_ = _covering_rules(rows, shares)

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        levels = self._levels(values)
        misses = np.zeros((len(values), len(self.rules_)), dtype=np.int16)
        for attribute, required in zip(self.reduct_, self.rules_.T, strict=True):
            possible = np.arange(self.sizes_[attribute])[:, None]
            misses += ((required != ANY) & (required != possible))[levels[:, attribute]]
        row, rule = np.nonzero(misses == misses.min(axis=1, keepdims=True))
        votes = np.column_stack([np.bincount(row, support[rule]) for support in self.support_.T])
        return votes / votes.sum(axis=1, keepdims=True)


def find_reduct(rows: IntArray, counts: FloatArray) -> IntArray:
    """Return attributes that tell the classes apart as well as all do, none of them needless.

    `counts[c, i]` is how often `rows[i]` has class `c`. Attributes are added by the class
    entropy that they leave, then dropped again while that entropy stays at its least.
    """
    rows = np.asfortranarray(rows)
    least = total_entropy(counts).sum() * (1 + 1e-12) + 1e-6
    blocks = np.zeros(len(rows), dtype=np.int64)
    unsettled, unsettled_counts = rows, counts
    chosen: list[int] = []
    while _entropy_within(blocks, unsettled_counts) > least:
        refined = [_refine(blocks, column) for column in unsettled.T]
        left = np.array([_entropy_within(split, unsettled_counts) for split in refined])
        left[chosen] = np.inf
        chosen.append(int(left.argmin()))
        blocks = refined[chosen[-1]]
        # A block of one class adds no entropy, however it is split later.
        mixed = ((_block_counts(blocks, unsettled_counts) > 0).sum(axis=0) > 1)[blocks]
        blocks, unsettled_counts = blocks[mixed], unsettled_counts[:, mixed]
        unsettled = np.asfortranarray(unsettled[mixed])
    for attribute in chosen[::-1]:
        others = [other for other in chosen if other != attribute]
        blocks = distinct_rows(rows[:, others].astype(np.float64)).inverse
        if _entropy_within(blocks, counts) <= least:
            chosen = others
    return np.array(chosen, dtype=np.int64)


def _decision_table(levels: IntArray, codes: IntArray) -> tuple[IntArray, FloatArray]:
    """Return the distinct rows, and for each class how often each occurs."""
    rows, _, inverse = distinct_rows(levels.astype(np.float64))
    counts = [np.bincount(inverse, codes == code) for code in range(codes.max() + 1)]
    return rows.astype(np.int64), np.array(counts, dtype=np.float64)


def _refine(blocks: IntArray, column: IntArray) -> IntArray:
    return pd.factorize(blocks * (column.max() + 1) + column)[0]


def _block_counts(blocks: IntArray, counts: FloatArray) -> FloatArray:
    return np.array([np.bincount(blocks, of_class) for of_class in counts], dtype=np.float64)


def _entropy_within(blocks: IntArray, counts: FloatArray) -> float:
    return float(total_entropy(_block_counts(blocks, counts)).sum())


def _covering_rules(rows: IntArray, shares: FloatArray) -> tuple[IntArray, FloatArray]:
    """Shorten the heaviest uncovered row into a rule, until every row is covered."""
    decisions = shares.argmax(axis=1)
    rivals = [_bit_set(decisions != code) for code in range(shares.shape[1])]
    having = [
        {level: _bit_set(column == level) for level in np.unique(column)} for column in rows.T
    ]
    covered = np.zeros(len(rows), dtype=bool)
    rules, support = [], []
    for seed in np.argsort(-shares.sum(axis=1), kind="stable"):
        if covered[seed]:
            continue
        conditions = [sets[level] for sets, level in zip(having, rows[seed], strict=True)]
        kept = _minimal_conditions(conditions, rivals[decisions[seed]])
        matched = np.flatnonzero((rows[:, kept] == rows[seed, kept]).all(axis=1))
        covered[matched] = True
        rule = np.full(rows.shape[1], ANY)
        rule[kept] = rows[seed, kept]
        rules.append(rule)
        support.append(shares[matched].sum(axis=0))
    return np.array(rules), np.array(support)


def _minimal_conditions(conditions: list[int], rivals: int) -> list[int]:
    """Choose conditions that together shut out all rival rows, the most precise first."""
    kept: list[int] = []
    matched = reduce(int.__or__, conditions, rivals)
    while matched & rivals:
        rival_share = {
            position: (matched & rows & rivals).bit_count() / (matched & rows).bit_count()
            for position, rows in enumerate(conditions)
            if position not in kept
        }
        kept.append(min(rival_share, key=rival_share.__getitem__))
        matched &= conditions[kept[-1]]
    for position in kept.copy():
        others = [other for other in kept if other != position]
        if not reduce(and_, (conditions[other] for other in others), rivals):
            kept = others
    return kept


def _bit_set(members: BoolArray) -> int:
    return int.from_bytes(np.packbits(members).tobytes())
