"""Paired tests between methods that were scored on the same cross-validation folds."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from helpers.arrays import FloatArray
from helpers.evaluation.origin import with_origin

_MOST_SIGNS_ENUMERATED = 13


def corrected_t_test(differences: FloatArray, n_folds: int) -> float:
    """Return the two-sided p-value of Nadeau and Bengio's (2003) corrected resampled t-test.

    Folds share most of their training rows, so the plain test understates the variance.
    """
    return _t_test(differences, overlap=1 / (n_folds - 1))


def paired_tests(differences: FloatArray, n_folds: int) -> dict[str, float]:
    """Return the mean difference, three two-sided p-values, and two one-sided ones for a lead.

    All p-values are 1 if nothing differs.
    """
    # Equal gaps must tie in Wilcoxon's ranks, however they were rounded.
    differences = differences.round(10)
    t_test = _t_test(differences, overlap=0)
    wilcoxon, wilcoxon_lead = _wilcoxon(differences)
    t_test_lead = t_test / 2 if differences.mean() > 0 else 1 - t_test / 2
    return {
        "difference": float(differences.mean()),
        "t_test": t_test,
        "wilcoxon": wilcoxon,
        "corrected": corrected_t_test(differences, n_folds),
        "t_test_lead": t_test_lead if differences.any() else 1.0,
        "wilcoxon_lead": wilcoxon_lead,
    }


def compare_with(scores: pd.DataFrame, reference: str, metric: str) -> pd.DataFrame:
    """Test `reference` against each other method on each data set.

    `scores` is a table of trials. ``difference`` is the reference's mean less the
    method's, and ``holm`` is the corrected p-value adjusted for a data set's comparisons.
    """
    tables = []
    for dataset, part in scores.groupby("dataset", sort=False):
        wide = part.pivot(index=["repeat", "fold"], columns="method", values=metric)
        # A fold without an anomaly has no detection rate or F-measure.
        wide = wide.dropna()
        table = pd.DataFrame(
            {"dataset": dataset, "method": method}
            | paired_tests((wide[reference] - wide[method]).to_numpy(), part["fold"].nunique())
            for method in part["method"].unique()
            if method != reference
        )
        tables.append(table.assign(holm=multipletests(table["corrected"], method="holm")[1]))
    return with_origin(pd.concat(tables, ignore_index=True), scores)


def _wilcoxon(differences: FloatArray) -> tuple[float, float]:
    """Return the two-sided p-value, and the one-sided one for positive differences."""
    signed = differences[differences != 0]
    if len(signed) > _MOST_SIGNS_ENUMERATED:
        both, lead = (stats.wilcoxon(differences, alternative=s) for s in ("two-sided", "greater"))
        return float(both.pvalue), float(lead.pvalue)
    # Exact even with ties. SciPy does the same for few pairs, but hundreds of times more slowly.
    ranks = stats.rankdata(np.abs(signed))
    possible = np.array(list(product((-1, 1), repeat=len(signed)))) @ ranks
    observed = np.sign(signed) @ ranks
    return float(np.mean(np.abs(possible) >= abs(observed))), float(np.mean(possible >= observed))


def _t_test(differences: FloatArray, overlap: float) -> float:
    count = len(differences)
    error = np.sqrt((1 / count + overlap) * differences.var(ddof=1))
    if error == 0:
        return 0.0 if differences.any() else 1.0
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))
