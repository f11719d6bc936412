"""Tables 2 and 3 from trials, and the claims that the paper draws from them."""

from collections.abc import Collection, Mapping

import pandas as pd

from helpers.evaluation.intervals import Estimate, least
from helpers.evaluation.trial import Trials
from helpers.report.chapter import Chapter
from helpers.report.exhibits import exhibit_title
from helpers.report.sentences import in_points
from helpers.studies.ifrscad.figures import rate_bars
from helpers.studies.ifrscad.protocol import OWN, TREE
from helpers.studies.ifrscad.rates import RATES, estimate, lead, rate_cells

RECONSTRUCTED = ("Wang et al.", "Cuijuan et al.", "Deep-RBF", "Bayes network")
"""The rivals that the paper only names, in the order of its tables."""

_DATA_SETS = {"table_2": "KDD'99", "table_3": "Kitsune"}


def cells(trials: Trials) -> pd.DataFrame:
    """Return the cells of Table 2 or 3, in the paper's order."""
    parts = (_in_order(rate_cells(trials, "method", "attributes", rate=rate)) for rate in RATES)
    ours = pd.concat(parts)
    ours["row"] = ours["method"] + ", " + ours["attributes"].astype(str) + " attributes"
    return ours.set_index(["method", "attributes", "splits"])


def show_rates(chapter: Chapter, table: str, trials: Trials, figures: Mapping[int, str]) -> None:
    """Show the paper's bar chart of each rate in `figures`, with its `table` as markers."""
    long = chapter.beside(table, cells(trials), data=trials).reset_index()
    values = ["measured", "sd", "reported", "low", "high"]
    long[values] *= 100
    for number, rate in figures.items():
        bars = long.loc[long["metric"] == rate, ["method", "attributes", *values]]
        caption = (
            f"{rate[0].upper()}{rate[1:]} on {_DATA_SETS[table]}. The values are those of "
            f"{exhibit_title(table)}, in per cent, with 95% intervals"
            f"{', on a logarithmic scale' * rate.endswith('FPR')}."
        )
        chapter.figure(f"figure_{number}", rate_bars(bars, rate), bars, caption, data=trials)


def side_by_side(long: pd.DataFrame, *index: str, value: str = "measured") -> pd.DataFrame:
    """Return the mean of `value` with a column for each method."""
    wide = long.pivot_table(value, list(index), "method", dropna=False, sort=False)
    lines = pd.MultiIndex.from_frame(long[list(index)]).unique()
    return wide.loc[lines, _in_order(long[["method"]])["method"].unique()]


def standing(trials: Trials) -> dict[str, float]:
    """Return IFRSCAD's paired lead over the tree, and over the best reconstruction."""
    mean, _, low, high = least_lead(trials, [OWN], [TREE])
    leads = {"lead over the tree": mean, "low": low, "high": high}
    return leads | {"over the best reconstruction": least_lead(trials, [OWN], RECONSTRUCTED)[0]}


def least_lead(trials: Trials, leaders: Collection[str], others: Collection[str]) -> Estimate:
    """Return the least paired lead of any of `leaders` over any of `others`, if there are such."""
    pairs = [(trials.where(method=a), trials.where(method=b)) for a in leaders for b in others]
    leads = [lead(*pair) for pair in pairs if all(pair)]
    return least(*leads) if leads else Estimate(*[float("nan")] * 4)


def widest(trials: Trials) -> Trials:
    """Return the trials that use the most attributes."""
    return trials.where(attributes=max(trial.key["attributes"] for trial in trials))


def attribute_change(trials: Trials) -> Estimate:
    """Return one method's paired change in average TPR from 10 attributes to all."""
    return lead(widest(trials), trials.where(attributes=10))


def conclusion_claims(data_set: str, trials: Trials) -> dict[str, Estimate]:
    """Return what the paper concludes from its table on ``"kdd99"`` or ``"kitsune"``."""
    full = widest(trials)
    tests = {
        "beats-tree": least_lead(full, [OWN], [TREE]),
        "beats-others": least_lead(full, [OWN], RECONSTRUCTED),
        "falls": attribute_change(trials.where(method=OWN)),
    }
    if data_set == "kdd99":
        tests["tree-poorest"] = least_lead(full, RECONSTRUCTED, [TREE])
    return {f"conclusion/{name}/{data_set}": test for name, test in tests.items()}


def quoted_claims(place: str, data_set: str, trials: Trials, *rates: str) -> dict[str, Estimate]:
    """Return IFRSCAD's percentages with all attributes, as the paper quotes them in one `place`."""
    own = widest(trials).where(method=OWN)
    return {
        f"{place}/{data_set}/{rate.lower().replace(' ', '-')}": in_points(estimate(own, rate))
        for rate in rates
    }


def _in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort as the paper does: by method, a reader's own last, and the most attributes first."""
    methods = list(dict.fromkeys([OWN, *RECONSTRUCTED, TREE, *frame["method"]]))
    if "attributes" in frame:
        frame = frame.sort_values("attributes", ascending=False, kind="stable")
    return frame.sort_values("method", key=lambda names: names.map(methods.index), kind="stable")
