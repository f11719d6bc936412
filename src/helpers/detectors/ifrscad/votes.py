"""How IFRSCAD's rules decide a new row: the vote of those that match, or else the nearest."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import BoolArray, FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.core.codes import Codes
from helpers.detectors.ifrscad.relation import Relation, steadiest_first
from helpers.fuzzy.bitsets import WORD, Bits, lowest_one, pack, without_lowest_one
from helpers.fuzzy.rough import Approximations

NO_RULE = -1

_SIDE_BY_SIDE = 512  # So many rows' tables stay in the processor's cache.
_CROWDED = 8  # Past one voter in so many rules, to weigh them all is quicker than to pick them out.
_VECTOR = 64

Detail = Literal["winner", "shares", "rule"]


def vote(
    relation: Relation, centres: Codes, rules: Approximations, rows: Codes, detail: Detail
) -> tuple[FloatArray, IntArray]:
    """Return each row's share of the vote per class, all zero if no rule covers the row.

    The certain rules that match vote, or else the possible ones, each with its granule's class
    shares. A rule's weight is how far its correlation with the row exceeds α.

    Weighing is slow, and `detail` says how much of it is needed. For the ``"winner"`` alone, a
    class that leads in every voter takes the whole vote. With ``"rule"``, the second result is
    the rule that gave most to the winning class.
    """
    shares = np.zeros((len(rows), rules.counts.shape[1]))
    strongest = np.full(len(rows), NO_RULE)
    membership, support = rules.membership, rules.counts.sum(axis=1)
    is_certain = rules.lower.max(axis=1)
    certain = pack(is_certain)
    sides = pack((membership > 0.5 if detail == "winner" else rules.lower).T)
    whole_rows = relation.reading == "row"
    products = [degrees @ degrees.T for degrees in relation.degrees] if whole_rows else []
    table = relation.flat(products or relation.correlations)
    centres = np.ascontiguousarray(centres)
    row_norms, centre_norms = (
        np.linalg.norm(relation.whole_rows(codes), axis=1) if whole_rows else np.empty(0)
        for codes in (rows, centres)
    )
    for chosen, matches in relation.granules(rows, centres):
        side = _keep_voters(matches, certain, sides)
        agreed = (side != NO_RULE) & (detail != "rule")
        shares[chosen[agreed], side[agreed]] = 1
        chosen, matches = chosen[~agreed], matches[~agreed]
        pairs = len(centres) * (len(chosen) + _VECTOR)
        crowded = _CROWDED * np.bitwise_count(matches).sum() > pairs
        if crowded and detail != "rule" and not whole_rows:
            # Some rows come twice, for a part of a vector takes longer than a whole one.
            padded = np.resize(chosen, -(-len(chosen) // _VECTOR) * _VECTOR)
            for some in np.split(padded, range(_SIDE_BY_SIDE, len(padded), _SIDE_BY_SIDE)):
                shares[some] = _weigh_all(relation, centres, membership, is_certain, rows[some])
        elif len(chosen):
            norms = (row_norms[chosen] if whole_rows else row_norms), centre_norms
            starts, cut = relation.row_starts(rows[chosen]), (relation.alpha, relation.least_weight)
            shares[chosen], strongest[chosen] = _weigh(
                matches, starts, centres, table, norms, cut, membership, support
            )
    return shares, strongest


def nearest_rule(relation: Relation, centres: Codes, rows: Codes) -> tuple[IntArray, FloatArray]:
    """Return the centre whose granule each row misses by the least sum of gaps, and that sum."""
    if len(rows) == 0:
        return np.empty(0, dtype=np.int64), np.empty(0)
    columns = steadiest_first(centres)
    order = np.lexsort(centres.T[columns[::-1]])
    ordered = np.ascontiguousarray(centres[order][:, columns])
    shared = np.append(0, (ordered[1:] != ordered[:-1]).argmax(axis=1))
    starts = np.ascontiguousarray(relation.row_starts(rows)[:, columns])
    nearest, gaps = _nearest(starts, ordered, shared, relation.flat(relation.gaps))
    return order[nearest], gaps


def _weigh_all(
    relation: Relation, centres: Codes, membership: FloatArray, certain: BoolArray, rows: Codes
) -> FloatArray:
    """Return the shares that `_weigh` gives, to the last bit, by vector arithmetic over rows."""
    weights, ranks = relation.ranked_weights
    table = np.concatenate(
        [rank.take(column, 1) for rank, column in zip(ranks, rows.T, strict=True)]
    )
    firsts = np.cumsum(relation.sizes) - relation.sizes
    possible, sure = _sum_votes(table, firsts, centres, weights, membership, certain)
    votes = np.where(sure.any(axis=0), sure, possible)
    return (votes / np.maximum(sum(votes), np.finfo(float).tiny)).T


@compiled
def _sum_votes(
    table: NDArray[Any],
    firsts: IntArray,
    centres: Codes,
    weights: FloatArray,
    membership: FloatArray,
    certain: BoolArray,
) -> FloatArray:
    """Sum the possible rules' votes, and the certain ones', for each class and row.

    `table` holds, for each column's each code, the rank of its weight with each row.
    """
    rows = table.shape[1]
    votes = np.zeros((2, membership.shape[1], rows))
    least, weight = np.empty(rows, dtype=table.dtype), np.empty(rows)
    for rule in range(len(centres)):
        for column in range(len(firsts)):
            ranks = table[firsts[column] + centres[rule, column]]
            for row in range(rows):
                least[row] = min(least[row], ranks[row]) if column else ranks[row]
        for row in range(rows):
            weight[row] = weights[least[row]]
        for code in range(membership.shape[1]):
            share, total = membership[rule, code], votes[int(certain[rule]), code]
            for row in range(rows if share else 0):
                total[row] += weight[row] * share
    return votes


@compiled
def _keep_voters(matches: Bits, certain: Bits, sides: Bits) -> IntArray:
    """Drop the possible rules where a certain one matches; return the side that has all voters."""
    sole_side = np.full(len(matches), NO_RULE)
    for row, voters in enumerate(matches):
        any_voter, any_certain = np.uint64(0), np.uint64(0)
        for word in range(len(voters)):
            any_voter |= voters[word]
            any_certain |= voters[word] & certain[word]
        if any_certain:
            for word in range(len(voters)):
                voters[word] &= certain[word]
        for code, side in enumerate(sides):
            outside = np.uint64(0)
            for word in range(len(voters)):
                outside |= voters[word] & ~side[word]
            if any_voter and not outside:
                sole_side[row] = code
                break
    return sole_side


@compiled
def _weigh(
    matches: Bits,
    starts: IntArray,
    centres: Codes,
    table: FloatArray,
    norms: tuple[FloatArray, FloatArray],
    cut: tuple[float, float],
    membership: FloatArray,
    support: IntArray,
) -> tuple[FloatArray, IntArray]:
    """Sum the votes. `table` holds correlations, or, if there are `norms`, inner products."""
    alpha, least_weight = cut
    shares = np.zeros((len(matches), membership.shape[1]))
    strongest = np.full(len(matches), NO_RULE)
    voters, fit = np.empty(len(support), dtype=np.uint32), np.empty(len(support))
    for row in range(len(matches)):
        count, own = 0, starts[row]
        for position, word in enumerate(matches[row]):
            while word:
                rule, word = position * WORD + lowest_one(word), without_lowest_one(word)
                if len(norms[1]):
                    fit[count] = table[own + centres[rule]].sum() / (norms[0][row] * norms[1][rule])
                else:
                    fit[count] = _least_cell(table, own, centres[rule])
                voters[count], count = rule, count + 1
        best_rule = np.full(shares.shape[1], NO_RULE)
        for code in range(shares.shape[1]):
            total, best = 0.0, 0.0
            for voter, rule in enumerate(voters[:count]):
                given = max(fit[voter] - alpha, least_weight) * membership[rule, code]
                total += given
                if given > best or (given == best > 0 and support[rule] > support[best_rule[code]]):
                    best, best_rule[code] = given, rule
            shares[row, code] = total
        if count:
            shares[row] /= shares[row].sum()
            strongest[row] = best_rule[shares[row].argmax()]
    return shares, strongest


@compiled(fastmath=True)
def _least_cell(table: FloatArray, starts: IntArray, codes: Codes) -> float:
    least = 1.0
    for column in range(len(codes)):
        least = min(least, table[np.uint64(starts[column] + codes[column])])
    return least


@compiled
def _nearest(
    starts: IntArray, centres: Codes, shared: IntArray, gaps: FloatArray
) -> tuple[IntArray, FloatArray]:
    """Scan sorted centres, skipping any that begins like one which was already too far."""
    nearest, least = np.zeros(len(starts), dtype=np.int64), np.full(len(starts), np.inf)
    partial = np.zeros(centres.shape[1] + 1)
    for row in range(len(starts)):
        depth, best = centres.shape[1], np.inf
        for rule in range(len(centres)):
            if shared[rule] >= depth:
                continue
            depth = shared[rule]
            while depth < centres.shape[1] and partial[depth] < best:
                partial[depth + 1] = (
                    partial[depth] + gaps[starts[row, depth] + centres[rule, depth]]
                )
                depth += 1
            if depth == centres.shape[1] and partial[depth] < best:
                nearest[row], best = rule, float(partial[depth])
        least[row] = best
    return nearest, least
