"""Everything that scoring a new file needs."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.column import Column, used_columns
from helpers.analysis.columns.evidence import Evidence
from helpers.analysis.columns.features import Oddities, check_columns, read_features
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.parties import Parties
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.fitting.judging import Judged, judge
from helpers.analysis.fitting.reasons import Usual
from helpers.analysis.fitting.text import with_text_measured
from helpers.analysis.source import Source
from helpers.arrays import BoolArray, FloatArray
from helpers.data.tables import name_key, quoted
from helpers.data.tables.frames import rows_of_frame
from helpers.detectors.core.distinct import Hashes
from helpers.detectors.core.folds import Folds
from helpers.detectors.core.threshold import Threshold
from helpers.features.text import TextFeatures


@dataclass(frozen=True)
class Past:
    """Hashes of a baseline's actors, unless they were too many, and of what stood out there."""

    actors: Hashes | None
    findings: Hashes


@dataclass(frozen=True)
class Model:
    """A fitted detector, which holds the threshold, with the columns that it reads.

    Attributes
    ----------
    method : str
        The name given to ``--method``.
    history : str
        What it learnt from, as a sentence.
    usual : tuple
        What reasons compare a row with.
    learnt : array
        The fingerprints of the training rows whose class it could know by heart.
    text : TextFeatures or None
        Turns the columns of text into numbers.
    parties, evidence, past
        What incidents are found by, and what tells a new one from an ongoing one.
    others : tuple of Model
        The models of further kinds of log, if it was trained on several.
    folds : Folds or None
        In the run that trained it, the detectors that score the `learnt` rows in its place.
    """

    method: str
    history: str
    columns: tuple[Column, ...]
    labelling: Labelling | None
    detector: Any
    usual: tuple[Usual, ...]
    learnt: Hashes = field(default_factory=lambda: np.empty(0, dtype=np.uint64))
    text: TextFeatures | None = None
    parties: Parties = field(default_factory=Parties)
    evidence: Evidence | None = None
    past: Past | None = None
    others: tuple["Model", ...] = ()
    folds: Folds | None = field(default=None, metadata={"saved": False})

    @property
    def threshold(self) -> Threshold:
        """The detector's threshold."""
        return self.detector.alert_threshold_

    @property
    def rule_book(self) -> Any:
        """The detector, if it is a list of rules that can be printed; else None."""
        return self.detector if hasattr(self.detector, "to_sql") else None

    @property
    def tells_kinds(self) -> bool:
        """Whether it learnt kinds of attack as rules, and so can tell them from mere novelty."""
        return hasattr(self.detector, "verdicts") and len(self.detector.classes_) > 1

    @property
    def is_headerless(self) -> bool:
        """Whether it learnt from a table whose columns had no names."""
        return all(column.name == f"column_{n}" for n, column in enumerate(self.columns, start=1))

    @cached_property
    def blank(self) -> list[str]:
        """The columns that training found empty, and that the detector was not shown."""
        shown = {usual.name for usual in self.usual}
        return [c.name for c in self.columns if c.is_blank and c.name not in shown]

    def anomaly_score(self, frame: pd.DataFrame) -> FloatArray:
        """Return the command's score for each row of a frame, such as `read_table` gives."""
        return self._judged(frame, explained=False).scores

    def is_anomaly(self, frame: pd.DataFrame) -> BoolArray:
        """Return whether the command flags each row."""
        return self._judged(frame, explained=False).flags

    def explain(self, frame: pd.DataFrame) -> list[str]:
        """Return the command's reason for each row; an empty one if it is not flagged."""
        return self._judged(frame, explained=True).reasons.tolist()

    def _judged(self, frame: pd.DataFrame, *, explained: bool) -> Judged:
        rows = rows_of_frame(frame)
        model = self.part_for(rows.layout.names) or self
        check_columns([rows.layout], model.columns)
        return judge(model, read_features([rows], model.columns, Oddities()), explained=explained)

    def part_for(self, names: Iterable[str]) -> "Model | None":
        """Return this model or the one of its `others` that suits a log with these columns."""
        if not self.others:
            return self
        keys = set(map(name_key, names))

        def overlap(part: Model) -> float:
            own = {name_key(column.name) for column in part.columns}
            return len(own & keys) / len(own | keys)

        def suits(part: Model) -> bool:
            used = [name_key(c.name) in keys for c in used_columns(part.columns) if not c.is_blank]
            return overlap(part) > 1 / 3 and 3 * sum(used) > 2 * len(used)

        return max(filter(suits, (self, *self.others)), key=overlap, default=None)

    def inputs(self, features: pd.DataFrame) -> pd.DataFrame:
        """Return the features as the detector takes them."""
        return with_text_measured(features.drop(columns=self.blank), self.text, self.columns)

    def at_rate(self, rate: float | None) -> Self:
        """Return the model with another alert rate, if one is given."""
        if rate is None:
            return self
        if len(self.threshold.scores) == 0:
            raise DetectError("This model has no alert rate to change. Train with --alert-rate.")
        detector = copy(self.detector)
        detector.alert_threshold_ = self.threshold.at_rate(rate)
        return replace(self, detector=detector, others=tuple(m.at_rate(rate) for m in self.others))

    def labelled(self, source: Source, label: str | None, normal: Sequence[str]) -> Self:
        """Return the model with another label to be measured against, if one is given."""
        known = self.labelling.column if self.labelling else None
        label = known if label is None else source.spelling("--label", label)
        if not normal and name_key(label or "") == name_key(known or ""):
            return self
        if label is None:
            raise DetectError("--normal needs --label, the column that holds that value.")
        if name_key(label) in (name_key(column.name) for column in used_columns(self.columns)):
            raise DetectError(f"The model uses {quoted(label)} as a feature, so it is no label.")
        classes = draw_sample(source, 1, label).classes
        return replace(self, labelling=Labelling.of(label, classes, normal))

    def notes_on(self, source: Source) -> list[str]:
        """Return what the user should know before this model scores these files."""
        return []
