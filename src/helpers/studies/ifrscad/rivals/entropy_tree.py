"""The IFRSCAD paper's decision tree."""

from typing import Any, ClassVar

from sklearn.tree import DecisionTreeClassifier

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier, in_chunks
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.trees import Tree, as_tree_input


class EntropyTree(AnomalyClassifier):
    """scikit-learn's decision tree, fully grown by information gain, on raw mixed columns.

    Numbers keep their own units. Standardising a heavy-tailed column would squeeze most of its
    values closer together than the tree's single precision can tell apart.

    Parameters
    ----------
    normal_label : object, default=0
        The class that means normal.
    random_state : int, RandomState or None, default=0
        Breaks ties between equally good splits.

    References
    ----------
    Breiman, Friedman, Olshen and Stone, "Classification and Regression Trees", 1984.

    Examples
    --------
    >>> model = EntropyTree().fit([["web", 200], ["web", 9e9], ["irc", 200]], [0, 1, 1])
    >>> model.predict([["web", 300], ["irc", 300]]).tolist()
    [0, 1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "random_state": ["random_state"],
    }

    def __init__(self, normal_label: Any = 0, random_state: Any = 0) -> None:
        self.normal_label = normal_label
        self.random_state = random_state

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        self.encoding_ = Encoding.fit(self.schema_, values, "none")
        tree = DecisionTreeClassifier(criterion="entropy", random_state=self.random_state)
        self.tree_ = Tree.of(tree.fit(in_chunks(self._points, values), codes))

    def _points(self, values: FloatArray) -> Any:
        return as_tree_input(self.encoding_.transform(values))

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        return self.tree_.predict(self._points(values))
