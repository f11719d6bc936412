"""Read a label column as normal, anomalous or unlabelled."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.analysis import DetectError
from helpers.analysis.columns.names import words_of
from helpers.arrays import IntArray
from helpers.data.tables import Rows, name_key, quoted

NORMAL, ANOMALY, UNLABELLED = 0, 1, -1
Labels = NDArray[np.int8]
NORMAL_CLASS = "normal"

# Public captures call the traffic that nobody has judged "Background".
_NO_LABEL = re.compile(
    r"|[?-]|nan|n/?a|null|unknown|unlabell?ed|(flow=)?((to|from)-)?background\b.*"
)
_NORMAL_WORDS = ("normal", "benign")
_NEGATIONS = {"not", "non", "no"}
# In a column with such a name, 1 may well mean normal.
_GOOD_NEWS = {
    *_NORMAL_WORDS,
    *("ok", "good", "clean", "safe", "valid", "legit", "legitimate", "allowed", "trusted"),
    *("success", "passed", "healthy", "inlier"),
    *_NEGATIONS,
}


def class_key(text: str) -> str:
    """Return one spelling for ``Normal`` and ``normal.``, or for ``0`` and ``0.0``."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", name_key(text)).removesuffix(".") or text.strip()


@dataclass(frozen=True)
class Labelling:
    """The label column, and the classes in it that mean normal."""

    column: str
    normal: tuple[str, ...]

    @classmethod
    def of(cls, column: str, classes: Counter[str], normal: Sequence[str]) -> Self:
        """Take the user's normal classes, or the evident one; never guess."""
        present = [name for name, _ in classes.most_common() if not _NO_LABEL.fullmatch(name)]
        if not present:
            raise DetectError(f"The label column {quoted(column)} is empty.")
        listed = ", ".join(map(quoted, present[:8])) + (", …" if len(present) > 8 else "")
        for value in normal:
            if class_key(value) not in classes:
                raise DetectError(
                    f"No row has the --normal value {quoted(value)}; "
                    f"{quoted(column)} holds {listed}."
                )
        if normal:
            return cls(column, tuple(map(class_key, normal)))
        # Beside "normal", a class such as "0" or "normal traffic" may be another word for it.
        rivals = any(
            name in ("0", "false") or set(words_of(name)) & set(_NORMAL_WORDS)
            for name in set(present) - set(_NORMAL_WORDS)
            if not _NEGATIONS & set(words_of(name))
        )
        if set(present) & set(_NORMAL_WORDS) and not rivals:
            return cls(column, _NORMAL_WORDS)
        if set(present) <= {"0", "1", "false", "true"} and not _GOOD_NEWS & set(words_of(column)):
            return cls(column, ("0", "false"))
        raise DetectError(
            f"Which value of {quoted(column)} means normal? It holds {listed}. Say with --normal."
        )

    def label_of(self, name: str) -> int:
        """Return what a class, spelled as by `class_key`, means."""
        if name in self.normal:
            return NORMAL
        return UNLABELLED if _NO_LABEL.fullmatch(name) else ANOMALY

    def labels(self, rows: Rows) -> Labels:
        """Return each row's label. A file without the column is unlabelled."""
        if self.column not in rows.layout:
            return np.full(len(rows), UNLABELLED, dtype=np.int8)
        names, codes = classes_of(rows, self.column)
        return np.array([self.label_of(name) for name in names], dtype=np.int8)[codes]

    def class_names(self, rows: Rows) -> NDArray[np.object_]:
        """Return each row's class for use in rules, with one name for all that mean normal."""
        names, codes = classes_of(rows, self.column)
        renamed = {NORMAL_CLASS: "anomaly"} | dict.fromkeys(self.normal, NORMAL_CLASS)
        return np.array([renamed.get(name, name) for name in names], dtype=object)[codes]


def classes_of(rows: Rows, column: str) -> tuple[list[str], IntArray]:
    """Return the classes of some rows, and each row's position among them."""
    encoded = rows.text(column).dictionary_encode()
    codes, names = pd.factorize(np.array([*map(class_key, encoded.dictionary.to_pylist())], object))
    return names.tolist(), codes[encoded.indices.to_numpy()]
