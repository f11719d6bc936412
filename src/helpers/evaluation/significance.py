"""Paired tests between methods that were scored on the same cross-validation folds."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from helpers.arrays import FloatArray
from helpers.evaluation.estimates import by_fold
from helpers.evaluation.origin import with_origin

_MOST_SIGNS_ENUMERATED = 13


def paired_tests(differences: FloatArray, n_folds: int) -> dict[str, float]:
    """Return the mean difference and three two-sided p-values, which are 1 if nothing differs.

    Folds share most of their training rows, so the plain tests understate the variance.
    ``corrected`` is Nadeau and Bengio's (2003) resampled t-test, which allows for that.
    """
    # Equal gaps must tie in Wilcoxon's ranks, however they were rounded.
    differences = differences.round(10)
    return {
        "difference": float(differences.mean()),
        "t_test": _t_test(differences, overlap=0),
        "wilcoxon": _wilcoxon(differences),
        "corrected": _t_test(differences, overlap=1 / (n_folds - 1)),
    }


def against(values: pd.DataFrame, reference: str, n_folds: int, test: str) -> pd.DataFrame:
    """Return `paired_tests` of one column less each other, and ``holm``, the `test` adjusted."""
    gaps = values.drop(columns=reference).rsub(values[reference], axis="index")
    # A fold without an anomaly has no detection rate or F-measure.
    table = pd.DataFrame([paired_tests(gaps[n].dropna().to_numpy(), n_folds) for n in gaps])
    holm = multipletests(table[test], method="holm")[1] if len(table) else []
    return table.assign(holm=holm).set_axis(gaps.columns)


def compare_with(scores: pd.DataFrame, reference: str, metric: str) -> pd.DataFrame:
    """Test `reference` `against` the other methods on each data set of a table of trials."""
    tables = {
        dataset: against(by_fold(part, metric), reference, part["fold"].nunique(), "corrected")
        for dataset, part in scores.groupby("dataset", sort=False)
    }
    return with_origin(pd.concat(tables, names=["dataset", "method"]).reset_index(), scores)


def _wilcoxon(differences: FloatArray) -> float:
    signed = differences[differences != 0]
    if len(signed) > _MOST_SIGNS_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    # Exact even with ties. SciPy does the same for few pairs, but hundreds of times more slowly.
    ranks = stats.rankdata(np.abs(signed))
    possible = np.array(list(product((-1, 1), repeat=len(signed)))) @ ranks
    return float(np.mean(np.abs(possible) >= abs(np.sign(signed) @ ranks)))


def _t_test(differences: FloatArray, overlap: float) -> float:
    count = len(differences)
    error = np.sqrt((1 / count + overlap) * differences.var(ddof=1))
    if error == 0:
        return 0.0 if differences.any() else 1.0
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))
