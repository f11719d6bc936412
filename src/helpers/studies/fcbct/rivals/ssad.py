"""A reconstruction of SSAD, self-supervised anomaly detection, which F-CBCT's paper only names."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.base import AnomalyClassifier
from helpers.detectors.core.encoding import Encoding
from helpers.detectors.core.parameters import Interval
from helpers.detectors.core.trees import as_tree_input
from helpers.search.objectives import sample_rows


@dataclass(kw_only=True, eq=False, repr=False)
class SSAD(AnomalyClassifier):
    """Score a row by how much it looks like normal rows whose columns were shuffled.

    A forest learns to tell the normal training rows from shuffled copies. Anomalies only
    calibrate its vote, which puts the threshold where training accuracy is highest.

    Parameters
    ----------
    n_estimators : int, default=50
        The number of trees.
    sample_size : int, default=5000
        The most normal rows that the forest sees.
    normal_label : object, default=0
        The class that means normal.
    random_state : int or None, default=0
        Seeds the sample, the shuffle and the forest.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **AnomalyClassifier._parameter_constraints,
        "n_estimators": [Interval(Integral, 30, None, closed="left")],
        "sample_size": [Interval(Integral, 2, None, closed="left")],
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
    }

    n_estimators: int = 50
    sample_size: int = 5000
    normal_label: Any = 0
    random_state: int | None = 0

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        is_normal = codes == self._normal_code()
        if is_normal.all():
            raise ValueError("SSAD needs some anomalous training rows to place its threshold.")
        rng = np.random.default_rng(self.random_state)
        normal = sample_rows(values[is_normal], self.sample_size, rng)
        # The anomalies are thinned like the normal rows, so that the classes keep their shares.
        n_anomalies = int(np.ceil((~is_normal).sum() * len(normal) / is_normal.sum()))
        anomalies = sample_rows(values[~is_normal], n_anomalies, rng)
        self.encoding_ = Encoding.fit(self.schema_, normal, "minmax")
        self.forest_ = RandomForestClassifier(
            self.n_estimators, oob_score=True, random_state=self.random_state
        ).fit(
            self.encoding_.transform(np.vstack([normal, rng.permuted(normal, axis=0)])),
            np.repeat([0, 1], len(normal)),
        )
        # The forest has seen the normal rows, so theirs are the out-of-bag votes.
        votes = [
            self.forest_.oob_decision_function_[: len(normal), 1],
            self._score_values(anomalies),
        ]
        self.calibration_ = IsotonicRegression(out_of_bounds="clip").fit(
            np.concatenate(votes), np.repeat([0, 1], [len(normal), len(anomalies)])
        )
        self.anomaly_shares_ = np.bincount(codes, ~is_normal) / (~is_normal).sum()

    def _score_values(self, values: FloatArray) -> FloatArray:
        points = as_tree_input(self.encoding_.transform(values))
        return self.forest_.predict_proba(points)[:, 1]

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        anomalous = self.calibration_.predict(self._score_values(values))
        probabilities = np.outer(anomalous, self.anomaly_shares_)
        probabilities[:, self._normal_code()] = 1 - anomalous
        return probabilities
