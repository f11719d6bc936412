"""Everything that scoring a new file needs."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns.column import Column, used_columns
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.fitting.behaviour import Behaviour
from helpers.analysis.fitting.reasons import Usual
from helpers.analysis.fitting.text import with_text_measured
from helpers.analysis.source import Source
from helpers.data.tables import name_key, quoted
from helpers.detectors.core.distinct import Hashes
from helpers.detectors.core.folds import Folds
from helpers.detectors.core.threshold import Threshold
from helpers.features.text import TextFeatures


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
    behaviour : Behaviour or None
        What is usual for actors and conversations, if the log has them.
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
    behaviour: Behaviour | None = None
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

    @cached_property
    def blank(self) -> list[str]:
        """The columns that training found empty, and that the detector was not shown."""
        shown = {usual.name for usual in self.usual}
        return [c.name for c in self.columns if c.is_blank and c.name not in shown]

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
        return replace(self, detector=detector)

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
