"""What a run found, for the terminal, the report and the notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Column, Role
from helpers.analysis.columns.labels import UNLABELLED, Labels
from helpers.analysis.fitting.model import Model
from helpers.analysis.journal import percent
from helpers.analysis.kinds import Log
from helpers.analysis.results.incidents.listing import Incidents
from helpers.analysis.results.queries import TOP_ROWS, ScoredRow, ScoredTable
from helpers.arrays import FloatArray
from helpers.data.tables import Layout, name_key
from helpers.data.tables.names import distinct_names

MAX_RANKED_ROWS = 2_000_000


@dataclass(frozen=True)
class Scored:
    """What the queries found among the scored rows.

    Attributes
    ----------
    learnt : int
        The training rows among them. Unless folds scored these, `labels` has them as unlabelled.
    kinds : dict
        How many alerts are known attacks and how many are novel, if the method tells.
    """

    scores: FloatArray
    labels: Labels
    learnt: int
    kinds: dict[str, int]
    top: list[ScoredRow]
    groups: pd.DataFrame | None

    @classmethod
    def of(cls, table: ScoredTable, model: Model, group_by: str | None) -> Self:
        """Run the queries."""
        scores, labels, learnt = (
            table.query("SELECT score, label, learnt FROM scored").fetchnumpy().values()
        )
        kinds = table.query(
            "SELECT kind, count(*) FROM scored WHERE kind != '' GROUP BY kind ORDER BY kind"
        )
        return cls(
            np.asarray(scores),
            np.where(learnt & (model.folds is None), UNLABELLED, labels),
            int(learnt.sum()),
            dict(kinds.fetchall()),
            table.top_rows(),
            table.groups(group_by) if group_by else None,
        )


@dataclass(frozen=True)
class LogFindings:
    """How the rows of one kind of log were judged.

    Attributes
    ----------
    files : list
        The name, the layout and the number of rows of each scored file.
    """

    name: str
    files: list[tuple[str, Layout, int]]
    model: Model
    clock: Clock
    scored: Scored

    @classmethod
    def of(
        cls, log: Log, model: Model, clock: Clock, table: ScoredTable, group_by: str | None
    ) -> Self:
        """Run the queries."""
        source = log.source
        files = [(n, t.layout, t.size) for n, t in zip(source.files, source.tables, strict=True)]
        return cls(log.name, files, model, clock, Scored.of(table, model, group_by))

    @property
    def rows(self) -> int:
        """The number of rows scored."""
        return len(self.scored.scores)

    @cached_property
    def flagged(self) -> int:
        """The number of rows flagged."""
        return int((self.scored.scores > self.model.threshold.value).sum())

    @property
    def threshold_summary(self) -> str:
        """Where the threshold lies, and why."""
        threshold = self.model.threshold
        if threshold.rate is None:
            return f"{threshold.value:.4g}, where the method itself calls a row anomalous"
        rows = "the rows it was set on"
        if threshold.false_alarms:
            rows = "the baseline's held-out normal rows"
        share, asked = percent(threshold.share), percent(threshold.rate)
        if threshold.share > 2 * threshold.rate and len(threshold.ordinary) < len(threshold.scores):
            asked += "; a row far outside the rest is always flagged"
        return f"{threshold.value:.4g}, which flags {share} of {rows} (asked: {asked})"

    @property
    def columns(self) -> list[Column]:
        """The role of each column of the training files and the scored ones."""
        known = {name_key(column.name) for column in self.model.columns}
        label = name_key(self.model.labelling.column) if self.model.labelling else None
        return [*self.model.columns] + [
            Column(name, Role.ASIDE, "the label" if name_key(name) == label else "not in training")
            for name in distinct_names(name for _, layout, _ in self.files for name in layout.names)
            if name_key(name) not in known
        ]

    @cached_property
    def metrics(self) -> dict[str, float]:
        """How the flags and scores agree with the labels; NaN where a metric does not exist."""
        if (self.scored.labels == UNLABELLED).all():
            return {}
        # scikit-learn's metrics are slow to import, and most runs have no labels.
        from helpers.evaluation.metrics import flag_metrics, pr_auc, roc_auc

        labelled = self.scored.labels != UNLABELLED
        labels, scores = self.scored.labels[labelled], self.scored.scores[labelled]
        rates = flag_metrics(labels, scores > self.model.threshold.value)
        if len(labels) > MAX_RANKED_ROWS:
            drawn = np.random.default_rng(0).integers(len(labels), size=MAX_RANKED_ROWS)
            labels, scores = labels[drawn], scores[drawn]
        return {
            "Recall": rates["recall"],
            "False-alarm rate": rates["false_positive_rate"],
            "Precision": rates["precision"],
            "F1": rates["f1"],
            "ROC AUC": roc_auc(labels, scores),
            "PR AUC": pr_auc(labels, scores),
        }

    @property
    def label_summary(self) -> str:
        """What the metrics rest on."""
        assert self.model.labelling is not None
        unlabelled, normal, anomalous = np.bincount(self.scored.labels + 1, minlength=3)
        meaning = " or ".join(map(repr, self.model.labelling.normal))
        text = (
            f"By {self.model.labelling.column!r}, {normal:,} rows are normal ({meaning}) and "
            f"{anomalous:,} are anomalous."
        )
        if unmeasured := self.scored.learnt * (self.model.folds is None):
            text += f" The {unmeasured:,} that the model was trained on are left out."
        if unlabelled := unlabelled - unmeasured:
            text += f" The {unlabelled:,} without a label are left out."
        if normal + anomalous > MAX_RANKED_ROWS:
            text += f" The AUCs come from a seeded sample of {MAX_RANKED_ROWS:,}."
        return text

    @property
    def notes(self) -> list[str]:
        """What the user should know before trusting the result."""
        notes = []
        if self.scored.learnt and self.model.folds:
            notes.append(
                f"{self.scored.learnt:,} rows were used in training, or equal one that was, "
                "so they were scored out of fold. The saved model learnt from "
                "all folds, and scores them differently."
            )
        elif self.scored.learnt:
            notes.append(
                f"The model learnt the class of {self.scored.learnt:,} of these rows, so its "
                "results on them are too good, and count in no metric. Run without --model to "
                "score them out of fold."
            )
        threshold = self.model.threshold
        if threshold.rate and not threshold.false_alarms:
            leeway = max(0.25 * threshold.rate, 1 / len(threshold.scores))
            if threshold.share == 0 or abs(threshold.share - threshold.rate) > leeway:
                notes.append(
                    "Tied scores share a flag, so the alert rate could not be met exactly."
                )
        return notes


@dataclass(frozen=True)
class Findings:
    """The outcome of `detect_files`.

    Attributes
    ----------
    logs : list
        One for each kind of log. `scored`, `columns` and `metrics` are those of the first: the
        largest, or the one with labels.
    headlines : list of str
        What concerns the whole run, such as a column that has changed in every row.
    sql : dict
        The rules as SQL, under the name of their file, unless they are withheld.
    written : list of str
        The results, which lie in the folder `out`.
    """

    logs: list[LogFindings]
    model: Model
    incidents: Incidents | None
    headlines: list[str]
    reading_notes: list[str]
    out: Path
    sql: dict[str, str]
    written: Sequence[str] = ()

    @property
    def scored(self) -> Scored:
        """The scores, and what was found among them."""
        return self.logs[0].scored

    @property
    def columns(self) -> list[Column]:
        """The role of each column."""
        return self.logs[0].columns

    @property
    def metrics(self) -> dict[str, float]:
        """How the flags and scores agree with the labels."""
        return self.logs[0].metrics

    @property
    def rule_book(self) -> Any:
        """The detector, if it is a list of rules that can be printed; else None."""
        return self.model.rule_book

    @property
    def files(self) -> list[tuple[str, Layout, int]]:
        """The name, the layout and the number of rows of each scored file."""
        return [file for log in self.logs for file in log.files]

    @property
    def rows(self) -> int:
        """The number of rows scored."""
        return sum(log.rows for log in self.logs)

    @property
    def flagged(self) -> int:
        """The number of rows flagged."""
        return sum(log.flagged for log in self.logs)

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        if self.rows == 0:
            return "No rows to score, and no alerts"
        share = percent(self.flagged / self.rows)
        return f"{self.flagged:,} of {self.rows:,} rows flagged ({share})"

    @property
    def notes(self) -> list[str]:
        """What the user should know before trusting the result."""
        return [*dict.fromkeys(chain(self.reading_notes, *(log.notes for log in self.logs)))]

    @property
    def top(self) -> list[tuple[LogFindings, ScoredRow]]:
        """The worst flagged rows, of each kind of log in turn: their scores differ in scale."""
        turns = zip_longest(*([(log, row) for row in log.scored.top] for log in self.logs))
        return [*filter(None, chain(*turns))][:TOP_ROWS]

    @cached_property
    def groups(self) -> pd.DataFrame | None:
        """The groups that have alerts, if ``--group-by`` asks for them: most alerts first."""
        if self.scored.groups is None or len(self.logs) == 1:
            return self.scored.groups
        groups = pd.concat(log.scored.groups for log in self.logs)
        ways = dict.fromkeys(groups.columns[1:], "first") | {"alerts": "sum", "rows": "sum"}
        joined = groups.groupby(groups.columns[0], as_index=False).agg(ways)
        return joined.sort_values("alerts", ascending=False, kind="stable", ignore_index=True)

    def top_rows(self) -> pd.DataFrame:
        """Return the worst flagged rows: file, row number, score and reason."""
        records = [(row.file, row.number, row.score, row.reason) for _, row in self.top]
        return pd.DataFrame(records, columns=["file", "row", "anomaly_score", "reason"])
