"""Find the columns that give the answer away: labels under other names, and their restatements."""

import re

import numpy as np
import pyarrow as pa

from helpers.analysis.columns import names
from helpers.analysis.columns.labels import ANOMALY, NORMAL, Labelling, class_key
from helpers.analysis.fitting.sampling import Sample

_LABEL_NAMES = re.compile(
    r"class|ground ?truth|(is ?)?(anomaly|attack|malicious|outlier)"
    r"|attack ?(cat|category|type|name)|(?!.*(flow|mpls) ?label).*labels?"
)
_JUDGING_NAMES = {
    *("label", "class", "category", "cat", "verdict", "truth", "target", "y", "annotation"),
    *("attack", "anomaly", "anomalous", "malicious", "malware", "threat", "intrusion", "evil"),
    *("benign", "normal", "bad", "fraud", "infected", "compromised", "suspicious", "incident"),
    *("family", "stage", "phase", "tactic", "technique", "mitre", "scenario", "campaign"),
}
_ALL_CLEAR = {"normal", "benign", "legit", "legitimate", "background", "harmless"}
# What a sensor records can separate the classes as well as a label does, and honestly.
_OBSERVED = {
    *("direction", "dir", "protocol", "port", "file", "device", "sensor", "source"),
    *("app", "application", "process", "program", "command", "agent", "country", "zone", "os"),
    *("path", "url", "uri", "domain", "query", "history", "interface", "region", "city"),
}
_MAX_VALUES = 1_000


def named_like_a_label(name: str) -> bool:
    """Such as ``class``, ``attack_cat`` or ``detailed-label``."""
    return bool(_LABEL_NAMES.fullmatch(" ".join(names.words_of(name))))


def holds_verdicts(values: list[str]) -> bool:
    """Whether these few distinct values include a word that only a labeller writes."""
    return len(values) <= 100 and any(class_key(value) == "benign" for value in values)


class Restatements:
    """Compares columns with the label.

    Predicting the label is not enough to be set aside: a port or a failed login may do that. The
    column must also be named or worded like a judgement, or be a mere renaming of the classes.
    """

    def __init__(self, sample: Sample, labelling: Labelling) -> None:
        self._label = labelling.column
        self._normal_words = _ALL_CLEAR | {name for name in labelling.normal if name.isalpha()}
        self._normal_words -= {"true", "false"}
        self._labels = np.concatenate([labelling.labels(rows) for rows in sample.batches])
        cells = pa.concat_arrays([rows.categories(self._label) for rows in sample.batches])
        encoded = cells.dictionary_encode()
        self._classes = [class_key(text) for text in encoded.dictionary.to_pylist()]
        self._class_codes = encoded.indices.to_numpy()

    def include(self, name: str, cells: pa.Array) -> bool:
        """Whether the column, with these cells in the sample, restates the label."""
        encoded = cells.dictionary_encode()
        if len(encoded.dictionary) > _MAX_VALUES or not (self._labels == NORMAL).any():
            return False
        values = [class_key(text) for text in encoded.dictionary.to_pylist()]
        codes = encoded.indices.to_numpy()
        normal, anomalous = (
            np.bincount(codes[self._labels == label], minlength=len(values))
            for label in (NORMAL, ANOMALY)
        )
        judging = bool(set(names.words_of(name)) & {*_JUDGING_NAMES, *names.words_of(self._label)})
        clear = np.array([bool(self._normal_words & set(names.words_of(v))) for v in values])
        if (
            normal[clear].sum() >= 0.9 * normal.sum()
            and 2 * anomalous[clear].sum() <= anomalous.sum()
        ):
            return True
        if not anomalous.any():  # A baseline shows only that the column never varies.
            return judging and len(values) == 1
        alarming = anomalous / anomalous.sum() > normal / normal.sum()
        missed = anomalous[~alarming].sum() / anomalous.sum()
        errors = max(missed, normal[alarming].sum() / normal.sum())
        # Values that occur once separate any classes.
        if errors > 0.05 or len(values) > len(codes) / 4:
            return False
        if judging and not names.names_an_amount(name) and not names.names_a_party(name):
            return True
        return self._renames_classes(name, values, codes, np.count_nonzero(normal), errors)

    def _renames_classes(
        self, name: str, values: list[str], codes: np.ndarray, normal_values: int, errors: float
    ) -> bool:
        pairs, counts = np.unique(
            codes.astype(np.int64) * len(self._classes) + self._class_codes, return_counts=True
        )
        named = [
            (values[p // len(self._classes)], self._classes[p % len(self._classes)]) for p in pairs
        ]
        quotes = [
            value == kind or (kind.isalpha() and kind in names.words_of(value))
            for value, kind in named
        ]
        anomalous = np.array([kind not in self._normal_words for _, kind in named])
        if counts[anomalous & np.array(quotes)].sum() >= 0.95 * counts[anomalous].sum():
            return True
        observed = _OBSERVED & set(names.words_of(name)) or names.names_a_party(name)
        if errors > 0.01 or observed or names.names_an_outcome(name) or names.names_an_amount(name):
            return False
        if all(value.isdecimal() for value in values):
            numbered = sorted(map(int, values)) in (
                [*range(len(values))],
                [*range(1, len(values) + 1)],
            )
            return numbered and len(pairs) == len(values) == len(self._classes) > 2
        words = all(re.search(r"[^\W\d]{2}", value) for value in values if value not in ("", "0"))
        return words and normal_values == 1 and not {"true", "false", "yes", "no"} & set(values)
