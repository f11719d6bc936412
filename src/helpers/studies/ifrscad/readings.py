"""IFRSCAD under other readings of its paper, and what they do to its granules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.arrays import IntArray
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.ifrscad.granules import extremes
from helpers.detectors.ifrscad.levels import encode_distinct
from helpers.detectors.ifrscad.votes import vote
from helpers.evaluation.splits import Split
from helpers.fuzzy.rough import Approximations


class ClosedIFRSCAD(IFRSCAD):
    """IFRSCAD on the transitive closure of the α-relation, which is a true equivalence.

    A granule is then a whole chain of related rows, and granules do not overlap. A new row takes
    the vote of the chains that it touches. The parameters are those of `IFRSCAD`.
    """

    def _fit_columns(self, columns: list[NDArray[Any]], codes: IntArray) -> None:
        super()._fit_columns(columns, codes)
        self.centres_, inverse = encode_distinct(self.scales_, columns)
        chain, previous = np.arange(len(self.centres_)), np.empty(0, dtype=np.int64)
        while not np.array_equal(chain, previous):  # Spread the least number along each chain.
            least, _ = extremes(self.relation_, self.centres_, chain.astype(float), self.centres_)
            previous, chain = chain, least.astype(np.int64)
            chain = chain[chain]
        counts = np.zeros((len(chain), len(self.classes_)), dtype=np.int64)
        np.add.at(counts, (chain[inverse], codes), 1)
        shares = counts[chain] / counts[chain].sum(axis=1, keepdims=True)
        self.approximations_ = Approximations(counts[chain], shares, shares)


def who_flags(model: IFRSCAD, split: Split) -> dict[str, Any]:
    """Return which test rows are flagged ``by a rule``, and which only since ``none matches``."""
    codes, inverse = encode_distinct(model.scales_, model.schema_.values(split.test_rows()[0]).T)
    shares, _ = vote(model.relation_, model.centres_, model.approximations_, codes, "winner")
    shares = shares[inverse]
    return {"by a rule": shares.argmax(axis=1) > 0, "none matches": shares.max(axis=1) == 0}


def granule_facts(model: IFRSCAD, split: Split) -> dict[str, float]:
    """Return the share of the training rows in a mean granule, and the share that are certain."""
    granules = model.approximations_
    return {
        "rows in a granule": granules.counts.sum(axis=1).mean() / len(split.train),
        "certain granules": granules.lower.any(axis=1).mean(),
    }
