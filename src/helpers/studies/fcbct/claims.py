"""The measured side of the F-CBCT paper's claims. `scores` is a table of trials."""

import numpy as np
import pandas as pd
from scipy import stats

from helpers.evaluation.estimates import by_fold, each_set, estimates, leads, smallest
from helpers.evaluation.intervals import LEVEL, Estimate
from helpers.evaluation.origin import with_origin
from helpers.evaluation.significance import paired_tests
from helpers.evaluation.trial import Trials
from helpers.fuzzy.shapes import SHAPES
from helpers.report.cells import as_claims
from helpers.report.papers import reported_numbers
from helpers.report.theme import method_label
from helpers.studies.fcbct.protocol import METRICS, STANDARD_RIVALS, rates

_TESTS = {"t-test p for a lead": "t_test_lead", "Wilcoxon p for a lead": "wilcoxon_lead"}
_PAPERS_FOLDS = 50


def mean_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of each method's `METRICS`: means over the data sets."""
    parts = [estimates(by_fold(scores, key)).assign(metric=name) for key, name in METRICS.items()]
    return pd.concat(parts).rename(index=method_label)


def validation_cells(trials: Trials) -> pd.DataFrame:
    """Return the cells of Table 4, each with the source and the status of its own data set."""
    scores = trials.table(rates)
    repeats = scores.groupby(["dataset", "method"])["repeat"].nunique()
    means = {key: each_set(by_fold(scores, key)) for key in ("accuracy", "false_positive_rate")}
    gaps = leads(scores, "accuracy", "fcbct", scores["method"].unique())
    methods, cells = {method_label(method): method for method in gaps}, []
    for row in reported_numbers("fcbct", "table_4")["row"].unique():
        dataset, name = row.split(", ")
        if not (own := trials.where(dataset=dataset, method=methods.get(name))):
            continue
        key, found = (dataset, methods[name]), {}
        for metric, table in means.items():
            found[METRICS[metric]] = mean = Estimate(*table.loc[key])
            found[f"{METRICS[metric]} SD"] = _deviation(mean.sd, repeats[key])
        found["Accuracy variance"] = Estimate(*np.square(found["Accuracy SD"]))
        if name != "F-CBCT":
            found |= _lead_tests(gaps.loc[[dataset], [methods[name]]].dropna())
        known = {"row": row, "source": own[0].split.source, "data": own.origin.status}
        cells += [known | {"metric": metric, **value._asdict()} for metric, value in found.items()]
    return with_origin(pd.DataFrame(cells), trials)


def _deviation(sd: float, count: int) -> Estimate:
    """Return a standard deviation with its chi-squared interval."""
    quantiles = stats.chi2.ppf([(1 + LEVEL) / 2, (1 - LEVEL) / 2], count - 1)
    return Estimate(sd, np.nan, *(sd * np.sqrt((count - 1) / quantiles)))


def _lead_tests(gaps: pd.DataFrame) -> dict[str, Estimate]:
    """Return one-sided p-values, and what they would be at the two ends of the lead's interval.

    The favourable end gets the paper's number of folds, so a shorter run is not held against it.
    """
    lead = estimates(gaps).iloc[0]
    values, n_folds = gaps.to_numpy().ravel(), len(gaps.index.unique("fold"))
    best = np.resize(values + lead.high - lead.measured, max(len(values), _PAPERS_FOLDS))
    runs = [paired_tests(v, n_folds) for v in (values, best, values + lead.low - lead.measured)]
    p_values = {name: [run[test] for run in runs] for name, test in _TESTS.items()}
    return {name: Estimate(p[0], np.nan, min(p), max(p)) for name, p in p_values.items()}


def comparison_conclusions(scores: pd.DataFrame) -> pd.DataFrame:
    """Test F-CBCT against the standard rivals. Reconstructions and extra detectors have no say."""
    accuracy = leads(scores, "accuracy", "fcbct", STANDARD_RIVALS)
    alarms = leads(scores, "false_positive_rate", "fcbct", STANDARD_RIVALS)
    return _conclusions(
        scores,
        detection=smallest(by_fold(scores, "recall")[["fcbct"]]),
        most_accurate=smallest(accuracy, on_each_set=True),
        fewest_false_alarms=smallest(alarms),
    )


def fitness_conclusion(scores: pd.DataFrame) -> pd.DataFrame:
    """Test the fitness ``"both"`` against each of its two parts."""
    gains = leads(scores, "f1", "both", ["mse", "silhouette"])
    return _conclusions(scores, both_objectives=smallest(gains))


def membership_conclusions(scores: pd.DataFrame) -> pd.DataFrame:
    """Test the three conclusions about shapes."""

    def over_the_rest(metric: str, *favourites: str) -> Estimate:
        rest = [shape for shape in SHAPES if shape not in favourites]
        gaps = [leads(scores, metric, shape, rest) for shape in favourites]
        return smallest(pd.concat(gaps, axis="columns", ignore_index=True))

    return _conclusions(
        scores,
        psigmf_best=over_the_rest("f1", "psigmf"),
        smooth_shapes=over_the_rest("false_positive_rate", "gaussmf", "gbellmf"),
        straight_shapes=over_the_rest("rmse", "trimf", "trapmf"),
    )


def _conclusions(scores: pd.DataFrame, **tests: Estimate) -> pd.DataFrame:
    claims = as_claims({f"conclusion/{name.replace('_', '-')}": tests[name] for name in tests})
    return with_repeats(with_origin(claims, scores))


def with_repeats(claims: pd.DataFrame) -> pd.DataFrame:
    """Add the claims elsewhere in the paper that merely repeat one of these."""
    links = reported_numbers("fcbct")[["id", "same_as"]]
    repeats = links[~links["id"].isin(claims["id"])].merge(claims.rename(columns={"id": "same_as"}))
    return with_origin(pd.concat([claims, repeats.drop(columns="same_as")]), claims)
