"""Find the columns that give the answer away: labels under other names, and their restatements."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis.columns.labels import ANOMALY, NORMAL, Labelling, class_key
from helpers.analysis.columns.names import Hint, words_of
from helpers.arrays import IntArray
from helpers.data.kdd import KDD_FEATURES
from helpers.data.tables import Rows, name_key
from helpers.data.tables.header import kdd_names

_ALL_CLEAR = {"normal", "benign", "legit", "legitimate", "background", "harmless"}
# What a sensor records can separate the classes as well as a label does, and honestly.
_OBSERVED = (Hint.OBSERVED, Hint.PARTY, Hint.AMOUNT)
_VERDICTS = ("benign", "malicious", "attack", "background", "unknown", "outlier")
_MAX_VALUES = 1_000

_KDD_SIGNATURE = {"protocol_type", "src_bytes", "dst_bytes"}
# Copies with a header give the class and NSL-KDD's difficulty many names.
_KDD_ANSWERS = re.compile("class|label|attack|outcome|target|difficulty|level|score|^last_flag$")
_KDD_FLAGS = {"SF", "S0", "S1", "S2", "S3", "SH", "REJ", "RSTO", "RSTR", "RSTOS0", "OTH"}
_BETH_ANSWERS = {"sus", "evil", "sus_label"}


def published_answers(names: Sequence[str], record: Sequence[str]) -> dict[str, str]:
    """Return the columns that hold or give away a public data set's labels, with the set's name.

    A `record` of the table reveals a copy of KDD whose columns were numbered or renamed.
    """
    keys = {name: name_key(name) for name in names}
    answers = {name: "BETH" for name, key in keys.items() if key in _BETH_ANSWERS}
    if set(keys.values()) >= _KDD_SIGNATURE:
        answers |= {name: "KDD" for name, key in keys.items() if _KDD_ANSWERS.search(key)}
    for start in (0, 1):  # pandas writes its index first.
        end = start + len(KDD_FEATURES)
        named = list(keys.values())[start:end] == list(KDD_FEATURES)
        alike = kdd_names(record[start:]) and record[start + 3].strip() in _KDD_FLAGS
        if len(names) <= end + 2 and (named or alike):
            answers |= dict.fromkeys(names[end:], "KDD")
    return answers


def holds_verdicts(values: list[str], counts: IntArray) -> bool:
    """Whether the bulk of a column, with these values so often, is in a labeller's words."""
    keys, shares = np.array([*map(class_key, values)]), counts / counts.sum()
    benign = shares[keys == "benign"].sum()
    return bool(benign > 0.3 or (benign and shares[np.isin(keys, _VERDICTS)].sum() > 0.5))


class Restatements:
    """Compares columns with the label.

    Predicting the label is not enough to be set aside: a port or a failed login may do that. The
    column must also be named or worded like a judgement, or map one to one onto the label.
    """

    def __init__(self, batches: Sequence[Rows], labelling: Labelling) -> None:
        self._label_words = set(words_of(labelling.column))
        own_words = {name for name in labelling.normal if name.isalpha()}
        self._normal_words = _ALL_CLEAR | (own_words - {"true", "false"})
        labels = np.concatenate([labelling.labels(rows) for rows in batches])
        self._normal, self._anomalous = labels == NORMAL, labels == ANOMALY
        cells = pa.concat_arrays([rows.categories(labelling.column) for rows in batches])
        self._classes, self._class_codes = _encoded(cells)

    def include(self, name: str, cells: pa.DictionaryArray) -> bool:
        """Whether the column, with these cells in the sample, restates the label."""
        if len(cells.dictionary) > _MAX_VALUES or not self._normal.any():
            return False
        values, codes = _encoded(cells)
        # The share of each kind of row that has each value.
        normal, anomalous = (
            np.bincount(codes[rows], minlength=len(values)) / max(rows.sum(), 1)
            for rows in (self._normal, self._anomalous)
        )
        clear = [bool(self._normal_words & set(words_of(value))) for value in values]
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
        if any(hint.fits(name) for hint in _OBSERVED):
            return False
        coded = Hint.CODE.fits(name) or Hint.EVENT.fits(name)
        tidy = not coded and errors <= 0.01 and normal.max() == 1 and _are_words(values)
        return bool(tidy or self._maps_onto_the_label(codes))

    def _is_named_like_a_judgement(self, name: str) -> bool:
        judging = Hint.JUDGEMENT.fits(name) or not self._label_words.isdisjoint(words_of(name))
        return judging and not (Hint.AMOUNT.fits(name) or Hint.PARTY.fits(name))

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

    def _maps_onto_the_label(self, codes: IntArray) -> bool:
        """Whether each class, or each of normal and anomalous, has one value, and that its own."""
        labelled = self._normal | self._anomalous
        for classes in (self._class_codes, self._anomalous):
            table = pd.crosstab(classes[labelled], codes[labelled]).to_numpy()
            own = table.argmax(axis=1)
            # One cell never decides, so a hundredth of each class may stray.
            if len(set(own)) == len(own) and (table.max(axis=1) >= 0.99 * table.sum(axis=1)).all():
                return True
        return False


def _encoded(cells: pa.DictionaryArray) -> tuple[list[str], IntArray]:
    values = [class_key(text) for text in cells.dictionary.to_pylist()]
    return values, cells.indices.to_numpy().astype(np.int64)


def _are_words(values: list[str]) -> bool:
    """Whether these are names, and not numbers, addresses or truth values."""
    worded = all(re.search(r"[^\W\d]{2}", value) for value in values if value not in ("", "0"))
    return worded and not {"true", "false", "yes", "no"} & set(values)
