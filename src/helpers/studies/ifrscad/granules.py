"""What α, the reading and the transitive closure do to IFRSCAD's granules."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from helpers.arrays import IntArray
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.ifrscad.plain import plain_relation
from helpers.evaluation.runner import run_experiments
from helpers.fuzzy.rough import Reading, approximate, transitive_closure
from helpers.studies.ifrscad.protocol import Split, paper_rates


def alpha_effect(split: Split, alphas: Sequence[float], hesitancy: float = 0.5) -> pd.DataFrame:
    """Return the granules' size and purity, and the test rates, for each reading and α."""
    tasks = [{"reading": r, "alpha": a} for r, a in product(("attribute", "row"), alphas)]
    shared = {"split": split, "hesitancy": hesitancy}
    results = run_experiments(_granules_and_rates, tasks, shared=shared, label="α")
    return pd.concat([pd.DataFrame(tasks), pd.DataFrame(results)], axis="columns")


def _granules_and_rates(
    split: Split, reading: Reading, alpha: float, hesitancy: float
) -> dict[str, float]:
    model = IFRSCAD(alpha, reading=reading, hesitancy=hesitancy).fit(*split.training_rows())
    features, labels = split.test_rows()
    rates, granules = paper_rates(labels, model.is_anomaly(features)), model.approximations_
    return {
        "rows in a granule": granules.counts.sum(axis=1).mean() / len(split.train),
        "certain granules": granules.lower.any(axis=1).mean(),
        "normal TPR": rates["normal TPR"],
        "attack TPR": rates["attack TPR"],
    }


def closure_effect(
    features: pd.DataFrame, labels: IntArray, alpha: float, hesitancy: float = 0.5
) -> pd.DataFrame:
    """Compare the granules of the α-relation with those of its transitive closure."""
    related = plain_relation(features, alpha, hesitancy=hesitancy)
    relations = {"α-relation": related, "its transitive closure": transitive_closure(related)}
    return pd.DataFrame(
        {
            "granules of": name,
            "distinct granules": len({row.tobytes() for row in np.packbits(relation, axis=1)}),
            "mean rows": relation.sum(axis=1).mean(),
            "rows with a certain rule": approximate(relation, labels).lower.any(axis=1).mean(),
        }
        for name, relation in relations.items()
    )
