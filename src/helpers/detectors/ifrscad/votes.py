"""How IFRSCAD's rules decide a new row: the vote of those that match, or else the nearest."""

import numpy as np

from helpers.arrays import FloatArray, IntArray
from helpers.compiled import compiled
from helpers.detectors.ifrscad.levels import Codes
from helpers.detectors.ifrscad.relation import Relation, steadiest_first
from helpers.fuzzy.bitsets import WORD, Bits, lowest_one, pack, without_lowest_one
from helpers.fuzzy.rough import Approximations

NO_RULE = -1

_LEAST_WEIGHT = 1e-6  # A rule that matches at exactly α still has a voice.


def vote(
    relation: Relation, centres: Codes, rules: Approximations, rows: Codes, *, name_rule: bool
) -> tuple[FloatArray, IntArray]:
    """Return each row's share of the vote per class, all zero if no rule covers the row.

    The certain rules that match vote, or else the possible ones, each with its granule's class
    shares. A rule's weight is how far its correlation with the row exceeds α. With `name_rule`,
    the second result is the rule that gave most to the winning class.
    """
    shares = np.zeros((len(rows), rules.counts.shape[1]))
    strongest = np.full(len(rows), NO_RULE)
    membership, certain = rules.membership, pack(rules.lower.T)
    support = rules.counts.sum(axis=1)
    whole_rows = relation.reading == "row"
    products = [degrees @ degrees.T for degrees in relation.degrees] if whole_rows else []
    table = relation.flat(products or relation.correlations)
    row_norms, centre_norms = (
        np.linalg.norm(relation.whole_rows(codes), axis=1) if whole_rows else np.empty(0)
        for codes in (rows, centres)
    )
    starts = relation.row_starts(rows)
    for chosen, matches in relation.granules(rows, centres):
        sole_class = _keep_voters(matches, certain)
        agreed = (sole_class != NO_RULE) & (not name_rule)
        shares[chosen[agreed], sole_class[agreed]] = 1
        chosen, matches = chosen[~agreed], matches[~agreed]
        norms = (row_norms[chosen] if whole_rows else row_norms), centre_norms
        shares[chosen], strongest[chosen] = _weigh(
            matches, starts[chosen], centres, table, norms, relation.alpha, membership, support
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
    nearest, gaps = _nearest(starts, ordered, shared, relation.flat(relation.gaps()))
    return order[nearest], gaps


@compiled
def _keep_voters(matches: Bits, certain: Bits) -> IntArray:
    """Drop the possible rules where a certain one matches; return the class if all agree."""
    sole_class = np.full(len(matches), NO_RULE)
    for row in range(len(matches)):
        voters, classes = np.zeros_like(matches[row]), 0
        for code in range(len(certain)):
            found = np.uint64(0)
            for word in range(len(voters)):
                both = matches[row, word] & certain[code, word]
                voters[word] |= both
                found |= both
            if found:
                classes += 1
                sole_class[row] = code if classes == 1 else NO_RULE
        if classes:
            matches[row] = voters
    return sole_class


@compiled
def _weigh(
    matches: Bits,
    starts: IntArray,
    centres: Codes,
    table: FloatArray,
    norms: tuple[FloatArray, FloatArray],
    alpha: float,
    membership: FloatArray,
    support: IntArray,
) -> tuple[FloatArray, IntArray]:
    """Sum the votes. `table` holds correlations, or, if there are `norms`, inner products."""
    shares = np.zeros((len(matches), membership.shape[1]))
    strongest = np.full(len(matches), NO_RULE)
    for row in range(len(matches)):
        best_vote, best_rule = np.zeros(shares.shape[1]), np.full(shares.shape[1], NO_RULE)
        for position in range(matches.shape[1]):
            word = matches[row, position]
            while word:
                rule = position * WORD + lowest_one(word)
                word = without_lowest_one(word)
                least, total = 1.0, 0.0
                for column in range(centres.shape[1]):
                    cell = table[np.uint64(starts[row, column] + centres[rule, column])]
                    least, total = min(least, cell), total + cell
                match = total / (norms[0][row] * norms[1][rule]) if len(norms[1]) else least
                weight = max(match - alpha, _LEAST_WEIGHT)
                for code in range(shares.shape[1]):
                    given = weight * membership[rule, code]
                    shares[row, code] += given
                    tied = given == best_vote[code] and support[rule] > support[best_rule[code]]
                    if given > best_vote[code] or (tied and given > 0):
                        best_vote[code], best_rule[code] = given, rule
        if shares[row].any():
            shares[row] /= shares[row].sum()
            strongest[row] = best_rule[shares[row].argmax()]
    return shares, strongest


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
