"""The measured side of the F-CBCT paper's claims. `scores` is a table of trials."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from helpers.evaluation.intervals import LEVEL, Estimate
from helpers.evaluation.significance import paired_tests
from helpers.evaluation.trial import Trials
from helpers.fuzzy.shapes import SHAPES
from helpers.report.papers import reported_numbers
from helpers.report.theme import method_label
from helpers.studies.fcbct.estimates import by_fold, each_set, estimates, leads, smallest
from helpers.studies.fcbct.protocol import METRICS, STANDARD_RIVALS, rates

_TESTS = {"t-test p for a lead": "t_test_lead", "Wilcoxon p for a lead": "wilcoxon_lead"}
_PAPERS_FOLDS = 50


def mean_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each method's `METRICS` as table cells: means over the data sets."""
    parts = {name: estimates(by_fold(scores, metric)) for metric, name in METRICS.items()}
    cells = pd.concat(parts, names=["metric", "row"]).reset_index()
    return cells.assign(row=cells["row"].map(method_label))


def reported_cells(exhibit: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the cells, named by ``row`` and ``metric``, that an exhibit of the paper has too."""
    reported = reported_numbers("fcbct").query("exhibit == @exhibit")
    return reported[["id", "row", "metric"]].merge(cells)


def validation_cells(trials: Trials) -> pd.DataFrame:
    """Return every number of Table 4, with the source of its own data set."""
    scores = trials.table(rates)
    repeats = scores.groupby(["dataset", "method"])["repeat"].nunique()
    cells = {}
    for metric in "accuracy", "false_positive_rate":
        name = METRICS[metric]
        for key, mean in each_set(by_fold(scores, metric)).drop("Mean", level="dataset").iterrows():
            spread = _deviation(mean["sd"], repeats[key])
            cells[*key, name], cells[*key, f"{name} SD"] = Estimate(*mean), spread
            cells[*key, f"{name} variance"] = Estimate(*np.square(spread))
    printed = set(reported_numbers("fcbct")["row"])
    gaps = leads(scores, "accuracy", "fcbct", scores["method"].unique()).drop(columns="fcbct")
    for (dataset, rival), lead in each_set(gaps).iterrows():
        if f"{dataset}, {method_label(rival)}" in printed:
            tests = _lead_tests(gaps[rival].xs(dataset).dropna(), Estimate(*lead))
            cells |= {(dataset, rival, name): p for name, p in tests.items()}
    sources = {trial.split.key["dataset"]: trial.split.source for trial in trials}
    rows = (
        {"row": f"{dataset}, {method_label(method)}", "metric": metric, "source": sources[dataset]}
        | estimate._asdict()
        for (dataset, method, metric), estimate in cells.items()
    )
    return reported_cells("table_4", pd.DataFrame(rows))


def _deviation(sd: float, count: int) -> Estimate:
    """Return a standard deviation with its chi-squared interval."""
    quantiles = stats.chi2.ppf([(1 + LEVEL) / 2, (1 - LEVEL) / 2], count - 1)
    return Estimate(sd, np.nan, *(sd * np.sqrt((count - 1) / quantiles)))


def _lead_tests(gaps: pd.Series, lead: Estimate) -> dict[str, Estimate]:
    """Return one-sided p-values, and what they would be at the two ends of the lead's interval.

    The favourable end gets the paper's number of folds, so a shorter run is not held against it.
    """
    values, n_folds = gaps.to_numpy(), len(gaps.index.unique("fold"))
    best = np.resize(values + lead.high - lead.measured, max(len(values), _PAPERS_FOLDS))
    runs = [paired_tests(v, n_folds) for v in (values, best, values + lead.low - lead.measured)]
    p_values = {name: [run[test] for run in runs] for name, test in _TESTS.items()}
    return {name: Estimate(p[0], np.nan, min(p), max(p)) for name, p in p_values.items()}


def comparison_conclusions(scores: pd.DataFrame) -> pd.DataFrame:
    """Test F-CBCT against the standard rivals. Reconstructions and extra detectors have no say."""
    accuracy = leads(scores, "accuracy", "fcbct", STANDARD_RIVALS)
    alarms = leads(scores, "false_positive_rate", "fcbct", STANDARD_RIVALS)
    return _conclusions(
        {
            "detection": smallest(by_fold(scores, "recall")[["fcbct"]]),
            "most-accurate": smallest(accuracy, on_each_set=True),
            "fewest-false-alarms": smallest(alarms),
        }
    )


def fitness_conclusion(scores: pd.DataFrame) -> pd.DataFrame:
    """Test the fitness ``"both"`` against each of its two parts."""
    gains = smallest(leads(scores, "f1", "both", ["mse", "silhouette"]))
    return _conclusions({"both-objectives": gains})


def membership_conclusions(scores: pd.DataFrame) -> pd.DataFrame:
    """Test the three conclusions about shapes."""

    def over_the_rest(metric: str, *favourites: str) -> Estimate:
        rest = [shape for shape in SHAPES if shape not in favourites]
        gaps = [leads(scores, metric, shape, rest) for shape in favourites]
        return smallest(pd.concat(gaps, axis="columns", ignore_index=True))

    return _conclusions(
        {
            "psigmf-best": over_the_rest("f1", "psigmf"),
            "smooth-shapes": over_the_rest("false_positive_rate", "gaussmf", "gbellmf"),
            "straight-shapes": over_the_rest("rmse", "trimf", "trapmf"),
        }
    )


def _conclusions(parts: Mapping[str, Estimate]) -> pd.DataFrame:
    rows = ({"id": f"conclusion/{name}", **part._asdict()} for name, part in parts.items())
    return with_repeats(pd.DataFrame(rows))


def with_repeats(claims: pd.DataFrame) -> pd.DataFrame:
    """Add the claims elsewhere in the paper that merely repeat one of these."""
    links = reported_numbers("fcbct")[["id", "same_as"]]
    repeats = links[~links["id"].isin(claims["id"])].merge(claims.rename(columns={"id": "same_as"}))
    return pd.concat([claims, repeats.drop(columns="same_as")], ignore_index=True)
