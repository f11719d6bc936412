"""IFRSCAD's rules in words and original units."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from helpers.arrays import FloatArray
from helpers.detectors.core.codes import Codes
from helpers.detectors.core.schema import Schema
from helpers.detectors.ifrscad.levels import NumberScale
from helpers.detectors.ifrscad.relation import Relation
from helpers.detectors.rules.conditions import conditions_for, quoted
from helpers.detectors.rules.failures import failures_text
from helpers.fuzzy.intuitionistic import difference, sugeno_non_membership
from helpers.fuzzy.rough import Approximations

KINDS = ("certain", "possible", "boundary")


def rule_degrees(rules: Approximations, hesitancy: float) -> pd.DataFrame:
    """List every rule (step 6) with its granule, class code, μ, ν and support."""
    granule, code = np.nonzero(rules.upper)
    least, greatest = rules.least[granule, code], rules.greatest[granule, code]
    lower = least, sugeno_non_membership(least, hesitancy)
    upper = greatest, sugeno_non_membership(greatest, hesitancy)
    inside = rules.lower[granule, code]
    kinds = [(lower, inside), (upper, inside | True), (difference(upper, lower), ~inside)]
    common = {"support": rules.counts[granule, code], "share": rules.membership[granule, code]}
    frames = [
        pd.DataFrame(
            {"granule": granule, "kind": kind, "class": code}
            | {"membership": degrees[0], "non_membership": degrees[1]}
            | common
        )[exists]
        for kind, (degrees, exists) in zip(KINDS, kinds, strict=True)
    ]
    return pd.concat(frames, ignore_index=True)


class Wording:
    """The conditions of granules, each worked out once per column and code."""

    def __init__(self, schema: Schema, relation: Relation) -> None:
        self._schema, self._relation = schema, relation
        self.condition = cache(self._condition)

    def _condition(self, column: int, code: int) -> dict[str, Any]:
        """Return the term, its μ and ν, and the interval or category around one code."""
        scale, name = self._relation.scales[column], self._schema.names[column]
        allowed = self._relation.gaps[column][:, code] == 0
        allowed[-1] &= not isinstance(scale, NumberScale) or scale.had_empty
        alternatives = conditions_for(self._schema, column, scale, allowed)
        interval = " or ".join(map(str, alternatives))
        term, membership, non_membership, text = "", 1.0, 0.0, interval
        if isinstance(scale, NumberScale):
            degrees = self._relation.degrees[column][code].reshape(2, -1)
            term = self._relation.terms[degrees[0].argmax()]
            membership, non_membership = degrees[:, degrees[0].argmax()]
            text = f"{quoted(name)} is {term} (μ {membership:.2f}, ν {non_membership:.2f}) [{text}]"
        return {
            "attribute": name,
            "term": term,
            "membership": membership,
            "non_membership": non_membership,
            "condition": interval,
            "text": text,
        }

    def premise(self, centre: Codes) -> str:
        """Return what a row must satisfy to be in the granule around `centre`."""
        parts = [
            self.condition(column, code)["text"] for column, code in enumerate(centre.tolist())
        ]
        if self._relation.reading == "attribute":
            return " AND ".join(parts)
        return f"the row correlates at {self._relation.alpha} or more with: {', '.join(parts)}"

    def differences(self, values: FloatArray, codes: Codes, centre: Codes) -> str:
        """Return the conditions around `centre` that a row fails, the worst first."""
        cells = zip(self._relation.gaps, codes, centre, strict=True)
        gaps = np.array([table[code, other] for table, code, other in cells])
        failed = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
        needs = [(column, self.condition(column, centre[column])["condition"]) for column in failed]
        return failures_text(self._schema, values, needs)
