"""The outcome of a comparison, as a table, as LaTeX and as a figure."""

import math
from collections.abc import Sequence
from functools import cached_property
from html import escape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from helpers.evaluation.estimates import by_fold, estimates, over_splits, ranking
from helpers.evaluation.origin import Origin, with_origin
from helpers.evaluation.significance import against
from helpers.evaluation.trial import Trials
from helpers.report.cells import as_cells
from helpers.report.latex import bold, to_latex
from helpers.report.plots import dot_panels
from helpers.report.tables import flat, to_html
from helpers.report.theme import apply_theme, method_label

METRICS = {"roc_auc": "ROC AUC", "pr_auc": "PR AUC", "f1": "F1"}

_LEVEL = 0.05


class Comparison:
    """What `compare` returns.

    Attributes
    ----------
    table : DataFrame
        A row for each method, best first. For each metric it has the mean (``roc_auc``), its 95%
        interval (``roc_auc_low``, ``roc_auc_high``), and the p-value against the best mean, with
        Holm's adjustment (``roc_auc_p``). ``fit_seconds`` is the median CPU time.

        On one table, intervals and tests are over the folds, with Nadeau and Bengio's correction
        for their shared training rows. On several, each table counts once: the interval is
        Student's, the test is Wilcoxon's, and the methods are ordered by ``mean_rank``.
    by_table : dict
        The comparison on each table alone.
    scores : DataFrame
        The metrics and CPU times of each method on each fold.
    trials : Trials
        Each test row's score and flag.
    notes : list of str
        Which class is normal; the columns, rows and folds that were left out, and why.
    """

    def __init__(
        self,
        trials: Trials,
        scores: pd.DataFrame,
        metric: str,
        protocol: str,
        notes: Sequence[str] = (),
    ) -> None:
        self.trials, self.scores, self.metric, self.notes = trials, scores, metric, list(notes)
        self._protocol, self._tables = protocol, scores["dataset"].unique().tolist()

    @property
    def origin(self) -> Origin:
        """The data and the settings, from which a chapter's exhibits take their stamps."""
        return self.trials.origin

    @cached_property
    def by_table(self) -> dict[str, "Comparison"]:
        return {
            name: Comparison(self.trials.where(dataset=name), scores, self.metric, self._protocol)
            for name, scores in self.scores.groupby("dataset", sort=False)
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        # Student's interval knows no bounds, which shows where tables are few.
        ends = self._unbounded.filter(regex="_(low|high)$").clip(0, 1)
        return self._unbounded.assign(**ends)

    @cached_property
    def _unbounded(self) -> pd.DataFrame:
        table = pd.concat(map(self._summary, self._metrics), axis="columns")
        table["fit_seconds"] = self.scores.groupby("method")["fit_seconds"].median()
        table = table.sort_values(self.metric, ascending=False, kind="stable")
        if len(self._tables) > 1:
            table.insert(0, "mean_rank", ranking(self._values(self.metric))["mean_rank"])
            table = table.sort_values("mean_rank", kind="stable")
        return with_origin(table.rename_axis("method"), self.trials)

    @property
    def _metrics(self) -> list[str]:
        return [metric for metric in METRICS if self.scores[metric].notna().any()]

    def _values(self, metric: str) -> pd.DataFrame:
        """Return a column for each method, and a row for each fold or, of several, each table."""
        if len(self._tables) > 1:
            return over_splits(self.scores, metric)
        # A reader's own splits may be numbered in any way, or not at all.
        scores = self.scores.assign(fold=self.scores.get("fold", 0))
        return by_fold(scores.assign(repeat=scores.groupby(["method", "fold"]).cumcount()), metric)

    def _summary(self, metric: str) -> pd.DataFrame:
        values, alone = self._values(metric), len(self._tables) == 1
        table = estimates(values)
        n_folds = max(values.index.unique("fold").max() + 1, 2) if alone else 2
        best, test = table["measured"].idxmax(), "corrected" if alone else "wilcoxon"
        p = against(values, best, n_folds, test)["holm"]
        columns = {"": table["measured"], "_low": table["low"], "_high": table["high"], "_p": p}
        return pd.DataFrame(columns, table.index).add_prefix(metric)

    def printed(self, digits: int = 3, *, best_in_bold: bool = False) -> pd.DataFrame:
        """Return the table as text: each mean ± half its interval, and † if behind the best."""
        table, text = self._unbounded, pd.DataFrame(index=self.table.index)

        def with_best(cells: pd.Series, merits: pd.Series) -> pd.Series:
            best = merits.round(digits) == merits.round(digits).max()
            return cells.mask(best & best_in_bold, cells.map(bold))

        if "mean_rank" in table:
            text["Mean rank"] = with_best(
                table["mean_rank"].map("{:.2f}".format), -table["mean_rank"]
            )
        for metric in self._metrics:
            means, margins = (
                values.map(f"{{:.{digits}f}}".format)
                for values in (table[metric], table[f"{metric}_high"] - table[metric])
            )
            behind = np.where(table[f"{metric}_p"] < _LEVEL, "†", "")
            text[METRICS[metric]] = with_best(means + " ± " + margins, table[metric]) + behind
        return with_origin(text.rename(index=method_label).rename_axis("Method"), self.trials)

    @property
    def caption(self) -> str:
        """What the table's numbers are."""
        count, methods = len(self._tables), len(self.table)
        if count > 1:
            units, interval, test = f"{count} tables", "95% interval", "Wilcoxon's test"
        else:
            units = f"{len(self._values(self.metric))} folds of {self._tables[0]}"
            interval, test = "corrected 95% interval", "the corrected resampled t-test"
        # Wilcoxon's least p-value is that of all signs being alike.
        powerless = count > 1 and (methods - 1) * 2 ** (1 - count) >= _LEVEL
        return (
            f"Means over {units}, ± half the {interval}, {self._protocol}. "
            + f"Ranks are by {METRICS[self.metric]}. " * (count > 1)
            + f"†: behind the best mean by {test}, at the 5% level with Holm's adjustment"
            + (", which so few tables cannot reach." if powerless else ".")
        )

    def to_latex(
        self, caption: str | None = None, label: str = "comparison", digits: int = 3
    ) -> str:
        """Return a booktabs table, with the best of each column in bold."""
        text = flat(self.printed(digits, best_in_bold=True))
        return to_latex(text, caption or self.caption, label, digits, "")

    def plot(self) -> Figure:
        """Plot each method's mean and interval or, over several tables, its mean rank.

        The ranks have Nemenyi's test, which may disagree with the table's Wilcoxon tests.
        """
        table, name = self.table.rename(index=method_label), METRICS[self.metric]
        with plt.rc_context():
            apply_theme()
            if len(self._tables) == 1:
                cells = table[[self.metric + end for end in ("", "_low", "_high")]]
                cells = cells.set_axis(["measured", "low", "high"], axis="columns")
                cells.index += np.where(table[f"{self.metric}_p"] < _LEVEL, "†", "")
                label = f"{name}, with its 95% interval. †: behind the best, fold by fold"
                figure = dot_panels(cells.assign(all=""), label, group="all")
            else:
                gap = critical_difference(len(table), len(self._tables))
                title = "Nemenyi's test cannot tell those in the band from the best"
                ranks = table[["mean_rank"]].set_axis([title], axis="columns")
                figure = rank_diagram(ranks, [gap], f"{name} over {len(self._tables)} tables")
        plt.close(figure)  # A notebook shows what is returned, and would show it twice.
        return figure

    def __repr__(self) -> str:
        return "\n".join([self.printed().to_string(), self.caption, *self.notes])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in (self.caption, *self.notes))
        return to_html(flat(self.printed()), 3, "") + lines


def critical_difference(methods: int, datasets: int) -> float:
    """Return the least gap in mean rank that Nemenyi's test finds significant (Demšar, 2006)."""
    quantile = stats.studentized_range.ppf(1 - _LEVEL, methods, math.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(methods * (methods + 1) / (6 * datasets)))


def rank_diagram(ranks: pd.DataFrame, differences: Sequence[float], by: str) -> Figure:
    """Plot each method's (row's) mean rank in each panel (column), and the critical difference."""
    label, columns = f"Mean rank by {by}; 1 is best", 2 if ranks.shape[1] > 3 else None
    figure = dot_panels(as_cells(ranks), label, panel="metric", columns=columns)
    for axes, best, difference in zip(figure.axes, ranks.min(), differences, strict=True):
        axes.axvspan(best, best + difference, color="#DDDDDD", alpha=0.6)
        axes.set_xlim(0.7, len(ranks) + 0.3)
    return figure
