"""Find the columns that give the answer away: labels under other names, and their restatements."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from helpers.analysis.columns import names
from helpers.analysis.columns.labels import ANOMALY, NORMAL, Labelling, class_key
from helpers.analysis.fitting.sampling import Sample
from helpers.arrays import IntArray

_LABEL_NAMES = re.compile(
    r"class|ground ?truth|(is ?)?(anomaly|attack|malicious|outlier)"
    r"|attack ?(cat|category|type|name)|labels|(?!.*(flow|mpls) ?label).*label"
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
    named = _LABEL_NAMES.fullmatch(" ".join(names.words_of(name)))
    return bool(named) and not names.names_an_amount(name)


def holds_verdicts(values: list[str]) -> bool:
    """Whether these few distinct values include a word that only a labeller writes."""
    return len(values) <= 100 and any(class_key(value) == "benign" for value in values)


class Restatements:
    """Compares columns with the label.

    Predicting the label is not enough to be set aside: a port or a failed login may do that. The
    column must also be named or worded like a judgement, or be a mere renaming of the classes.
    """

    def __init__(self, sample: Sample, labelling: Labelling) -> None:
        self._label_words = set(names.words_of(labelling.column))
        own_words = {name for name in labelling.normal if name.isalpha()}
        self._normal_words = _ALL_CLEAR | (own_words - {"true", "false"})
        labels = np.concatenate([labelling.labels(rows) for rows in sample.batches])
        self._normal, self._anomalous = labels == NORMAL, labels == ANOMALY
        cells = pa.concat_arrays([rows.categories(labelling.column) for rows in sample.batches])
        self._classes, self._class_codes = _encoded(cells.dictionary_encode())

    def include(self, name: str, cells: pa.Array) -> bool:
        """Whether the column, with these cells in the sample, restates the label."""
        encoded = cells.dictionary_encode()
        if len(encoded.dictionary) > _MAX_VALUES or not self._normal.any():
            return False
        values, codes = _encoded(encoded)
        # The share of each kind of row that has each value.
        normal, anomalous = (
            np.bincount(codes[rows], minlength=len(values)) / max(rows.sum(), 1)
            for rows in (self._normal, self._anomalous)
        )
        clear = [bool(self._normal_words & set(names.words_of(value))) for value in values]
        if normal[clear].sum() >= 0.9 and anomalous[clear].sum() <= 0.5:
            return True
        judging = self._is_named_like_a_judgement(name)
        if not anomalous.any():  # A baseline shows only that the column never varies.
            return judging and len(values) == 1
        alarming = anomalous > normal
        errors = max(anomalous[~alarming].sum(), normal[alarming].sum())
        # Values that occur once would separate any classes.
        if errors > 0.05 or len(values) > len(codes) / 4:
            return False
        if judging or self._quotes_the_class(values, codes):
            return True
        if errors > 0.01 or _is_observed(name):
            return False
        return self._numbers_the_classes(values, codes) or (
            normal.max() == 1 and _are_words(values)
        )

    def _is_named_like_a_judgement(self, name: str) -> bool:
        judging = set(names.words_of(name)) & (_JUDGING_NAMES | self._label_words)
        return bool(judging) and not (names.names_an_amount(name) or names.names_a_party(name))

    def _quotes_the_class(self, values: list[str], codes: IntArray) -> bool:
        """Whether the anomalous rows hold their class, alone or among other words."""
        pairs = Counter(
            zip(codes[self._anomalous], self._class_codes[self._anomalous], strict=True)
        )
        quoting = 0
        for (code, class_code), count in pairs.items():
            value, name = values[code], self._classes[class_code]
            quoting += count * (
                value == name or (name[:1].isalpha() and len(name) > 2 and name in value)
            )
        return quoting >= 0.95 * pairs.total()

    def _numbers_the_classes(self, values: list[str], codes: IntArray) -> bool:
        """Whether three or more classes each have their own of 0, 1, 2 and so on."""
        count = len(self._classes)
        numberings = ({str(start + n) for n in range(count)} for start in (0, 1))
        if count < 3 or set(values) not in numberings:
            return False
        return len(np.unique(codes * count + self._class_codes)) == count


def _encoded(cells: pa.DictionaryArray) -> tuple[list[str], IntArray]:
    values = [class_key(text) for text in cells.dictionary.to_pylist()]
    return values, cells.indices.to_numpy().astype(np.int64)


def _is_observed(name: str) -> bool:
    tests = (names.names_a_party, names.names_an_outcome, names.names_an_amount)
    return bool(_OBSERVED & set(names.words_of(name))) or any(test(name) for test in tests)


def _are_words(values: list[str]) -> bool:
    """Whether these are names, and not numbers, addresses or truth values."""
    worded = all(re.search(r"[^\W\d]{2}", value) for value in values if value not in ("", "0"))
    return worded and not {"true", "false", "yes", "no"} & set(values)
