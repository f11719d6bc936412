"""Tables 2 and 3 from trials, and the claims that the paper draws from them."""

from collections.abc import Mapping

import pandas as pd

from helpers.evaluation.intervals import Estimate
from helpers.evaluation.trial import Trials
from helpers.report.cells import as_claims, as_table, rank_agreement
from helpers.report.chapter import Chapter
from helpers.report.exhibits import exhibit_title
from helpers.report.sentences import in_points
from helpers.studies.ifrscad.figures import rate_bars
from helpers.studies.ifrscad.protocol import LITERAL, OWN, TREE
from helpers.studies.ifrscad.rates import RATES, estimate, lead, rate_cells

RECONSTRUCTED = ("Wang et al.", "Cuijuan et al.", "Deep-RBF", "Bayes network")
"""The rivals that the paper only names, in the order of its tables."""

AS_WRITTEN = "the relation: whole rows, as written"

_TABLES = {"kdd99": "table_2", "kitsune": "table_3"}
_DATA_SETS = {"table_2": "KDD'99", "table_3": "Kitsune"}


def cells(trials: Trials) -> pd.DataFrame:
    """Return the cells of Table 2 or 3, in the paper's order."""
    parts = (_in_order(rate_cells(trials, "method", "attributes", rate=rate)) for rate in RATES)
    ours = pd.concat(parts)
    ours["row"] = ours["method"] + ", " + ours["attributes"].astype(str) + " attributes"
    return ours.set_index(["method", "attributes", "splits"])


def show_table(chapter: Chapter, table: str, trials: Trials, caption: str) -> pd.DataFrame:
    """Show Table 2 or 3, and how far its methods come in the paper's order; return its cells."""
    ours = chapter.beside(table, cells(trials), data=trials)
    chapter.table(table, as_table(ours), caption, data=trials)
    averages = ours[ours["metric"] == "average TPR"]
    agreement = as_claims({f"{table}/rank-agreement": rank_agreement(averages, "attributes")})
    chapter.claims(table, pd.concat([averages.loc[[TREE]], agreement]), data=trials)
    return ours


def show_rates(
    chapter: Chapter, table: str, ours: pd.DataFrame, figures: Mapping[int, str]
) -> None:
    """Show the paper's bar chart of each rate in `figures`, from the cells of its `table`."""
    long = ours.reset_index()
    values = ["measured", "sd", "reported", "low", "high"]
    long[values] *= 100
    for number, rate in figures.items():
        bars = long.loc[long["metric"] == rate, ["method", "attributes", *values]]
        caption = (
            f"{rate[0].upper()}{rate[1:]} on {_DATA_SETS[table]}. The values are those of "
            f"{exhibit_title(table)}, in per cent, with 95% intervals"
            f"{', on a logarithmic scale' * rate.endswith('FPR')}."
        )
        chapter.figure(f"figure_{number}", rate_bars(bars, rate), bars, caption, data=ours)


def side_by_side(long: pd.DataFrame, *index: str, value: str = "measured") -> pd.DataFrame:
    """Return the mean of `value` with a column for each method."""
    wide = long.pivot_table(value, list(index), "method", dropna=False, sort=False)
    lines = pd.MultiIndex.from_frame(long[list(index)]).unique()
    return wide.loc[lines, _in_order(long[["method"]])["method"].unique()]


def standing(trials: Trials) -> dict[str, float]:
    """Return IFRSCAD's paired lead over the tree, and that lead as its definitions are written."""
    own, literal, tree = (trials.where(method=name) for name in (OWN, LITERAL, TREE))
    mean, _, low, high = lead(own, tree)
    leads = {"lead over the tree": mean, "low": low, "high": high}
    return leads | {"on whole rows": lead(literal, tree).measured}


def widest(trials: Trials) -> Trials:
    """Return the trials that use the most attributes."""
    return trials.where(attributes=max(trial.key["attributes"] for trial in trials))


def attribute_change(trials: Trials) -> Estimate:
    """Return one method's paired change in average TPR from 10 attributes to all."""
    return lead(widest(trials), trials.where(attributes=10))


def headlines(data_set: str, own: Trials, tree: Trials | None = None) -> pd.DataFrame:
    """Return what the paper says of IFRSCAD on ``"kdd99"`` or ``"kitsune"``.

    `own` are IFRSCAD's trials under one reading. A claim that they cannot test is left out.
    """
    full = widest(own)
    values = {
        f"abstract/{data_set}/normal-tpr": in_points(estimate(full, "normal TPR")),
        f"abstract/{data_set}/attack-tpr": in_points(estimate(full, "attack TPR")),
        f"conclusion/accuracy/{data_set}": in_points(estimate(full, "accuracy")),
    }
    if tree:
        values[f"conclusion/beats-tree/{data_set}"] = lead(full, widest(tree))
    if ten := own.where(attributes=10):
        values[f"conclusion/falls/{data_set}"] = attribute_change(own)
        for rate in "normal", "attack":
            cell = f"{_TABLES[data_set]}/ifrscad-10-attributes/{rate}-tpr"
            values[cell] = estimate(ten, f"{rate} TPR")
    return as_claims(values).assign(source=own.origin)


def _in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort as the paper does: by method, a reader's own last, and the most attributes first."""
    methods = list(dict.fromkeys([OWN, LITERAL, *RECONSTRUCTED, TREE, *frame["method"]]))
    if "attributes" in frame:
        frame = frame.sort_values("attributes", ascending=False, kind="stable")
    return frame.sort_values("method", key=lambda names: names.map(methods.index), kind="stable")
