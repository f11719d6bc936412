"""The IFRSCAD paper's decision tree."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import in_chunks
from helpers.detectors.core.trees import as_tree_input
from helpers.evaluation.rival import Rival


class EntropyTree(Rival):
    """scikit-learn's decision tree, fully grown by information gain, on raw mixed columns.

    Numbers keep their own units. Standardising a heavy-tailed column would squeeze most of its
    values closer together than the tree's single precision can tell apart.

    References
    ----------
    Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.

    Examples
    --------
    >>> model = EntropyTree().fit([["web", 200], ["web", 9e9], ["irc", 200]], [0, 1, 1])
    >>> model.predict([["web", 300], ["irc", 300]]).tolist()
    [0, 1]
    """

    _scaling = "none"

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self._fit_encoding(values)
        tree = DecisionTreeClassifier(criterion="entropy", random_state=self.random_state)
        self.tree_ = tree.fit(in_chunks(self._points, values), codes)

    def _points(self, values: FloatArray) -> Any:
        return as_tree_input(super()._points(values))

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.tree_.predict_proba(self._points(values), check_input=False)
