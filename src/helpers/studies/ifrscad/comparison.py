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
from helpers.studies.ifrscad.rates import RATES, estimate, estimates, grouped, lead

RECONSTRUCTED = ("Wang et al.", "Cuijuan et al.", "Deep-RBF", "Bayes network")
"""The rivals that the paper only names, in the order of its tables."""

_DATA_SETS = {"table_2": "KDD'99", "table_3": "Kitsune"}


def cells(chapter: Chapter, table: str, trials: Trials) -> pd.DataFrame:
    """Return each cell of Table 2 or 3 in the paper's order, with its interval and its value there.

    A cell that the paper lacks, such as one of a reader's own detector, has no ``id``.
    """
    ours = _in_order(estimates(trials, "method", "attributes", rates=RATES))
    ours["row"] = ours["method"] + ", " + ours["attributes"].astype(str) + " attributes"
    paper = chapter.reported(table, data=None)
    if trials.origin.status == "simulated":
        paper = paper.assign(reported=float("nan"))
    return ours.merge(paper, how="left")


def show_table(chapter: Chapter, table: str, trials: Trials, caption: str) -> None:
    """Show Table 2 or 3 with the paper's values under ours, and the verdicts on its cells."""
    long = cells(chapter, table, trials)
    wide = long[["method", "attributes", "splits"]].drop_duplicates(ignore_index=True)
    for rate, column in long.groupby("metric", sort=False):
        wide[rate] = column["measured"].to_numpy()
        wide[f"{rate} reported"] = column["reported"].to_numpy()
    chapter.table(table, wide, caption, data=trials)
    chapter.claims(table, long.dropna(subset="id"), data=trials)


def show_rates(chapter: Chapter, table: str, trials: Trials, figures: Mapping[int, str]) -> None:
    """Show the paper's bar chart of each rate in `figures`, with its `table` as markers."""
    long = cells(chapter, table, trials)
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
    wide = long.pivot_table(value, list(index), "method", dropna=False)
    rows = long[list(index)].drop_duplicates().join(wide, on=list(index))
    return rows[[*index, *_in_order(long[["method"]])["method"].unique()]]


def standings(trials: Trials, *by: str) -> pd.DataFrame:
    """Return IFRSCAD's paired lead in each group: over the tree, and the best reconstruction."""
    rows = []
    for key, group in grouped(trials, *by):
        mean, _, low, high = lead(group.where(method=OWN), group.where(method=TREE))
        others = least_lead(group, [OWN], RECONSTRUCTED).measured
        leads = {"lead over the tree": mean, "low": low, "high": high}
        rows.append(key | leads | {"over the best reconstruction": others})
    return pd.DataFrame(rows)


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


def conclusion_claims(data_set: str, trials: Trials) -> pd.DataFrame:
    """Return what the paper concludes from its table on ``"kdd99"`` or ``"kitsune"``."""
    full = widest(trials)
    tests = {
        "beats-tree": least_lead(full, [OWN], [TREE]),
        "beats-others": least_lead(full, [OWN], RECONSTRUCTED),
        "falls": attribute_change(trials.where(method=OWN)),
    }
    if data_set == "kdd99":
        tests["tree-poorest"] = least_lead(full, RECONSTRUCTED, [TREE])
    return as_claims({f"conclusion/{name}/{data_set}": tests[name] for name in tests}, trials)


def quoted_claims(place: str, data_set: str, trials: Trials, *rates: str) -> pd.DataFrame:
    """Return IFRSCAD's percentages with all attributes, as the paper quotes them in one `place`."""
    own = widest(trials).where(method=OWN)
    percentages = {
        f"{place}/{data_set}/{rate.lower().replace(' ', '-')}": in_points(estimate(own, rate))
        for rate in rates
    }
    return as_claims(percentages, trials)


def as_claims(measured: Mapping[str, Estimate], source: object) -> pd.DataFrame:
    """Return estimates, given by the ids of their claims, as `Chapter.claims` takes them."""
    return pd.DataFrame(
        {"id": name, **value._asdict(), "source": source} for name, value in measured.items()
    )


def _in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort as the paper does: by method, a reader's own last, and the most attributes first."""
    methods = list(dict.fromkeys([OWN, *RECONSTRUCTED, TREE, *frame["method"]]))
    if "attributes" in frame:
        frame = frame.sort_values("attributes", ascending=False, kind="stable")
    return frame.sort_values("method", key=lambda names: names.map(methods.index), kind="stable")
