"""A reconstruction of SSAD, self-supervised anomaly detection, which F-CBCT's paper only names."""

from typing import Annotated

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression

from helpers.arrays import FloatArray, IntArray
from helpers.detectors.core.parameters import estimator, whole
from helpers.detectors.core.trees import as_tree_input
from helpers.evaluation.rival import Rival
from helpers.search.objectives import sample_rows


@estimator
class SSAD(Rival):
    """Score a row by how much it looks like normal rows whose columns were shuffled.

    A forest learns to tell the normal training rows from shuffled copies. Anomalies only
    calibrate its vote, which puts the threshold where training accuracy is highest.

    Parameters
    ----------
    n_estimators : int, default=50
        The number of trees.
    sample_size : int, default=5000
        The most normal rows that the forest sees.
    """

    n_estimators: Annotated[int, whole(30)] = 50
    sample_size: Annotated[int, whole(2)] = 5000

    def _fit_values(self, values: FloatArray, codes: IntArray) -> None:
        is_normal = codes == self._normal_code()
        if is_normal.all():
            raise ValueError("SSAD needs some anomalous training rows to place its threshold.")
        rng = np.random.default_rng(self.random_state)
        normal = sample_rows(values[is_normal], self.sample_size, rng)
        # The anomalies are thinned like the normal rows, so that the classes keep their shares.
        n_anomalies = int(np.ceil((~is_normal).sum() * len(normal) / is_normal.sum()))
        anomalies = sample_rows(values[~is_normal], n_anomalies, rng)
        self._fit_encoding(normal)
        points = self._points(np.vstack([normal, rng.permuted(normal, axis=0)]))
        forest = RandomForestClassifier(self.n_estimators, random_state=self.random_state)
        self.forest_ = forest.set_params(oob_score=True).fit(points, np.repeat([0, 1], len(normal)))
        # The forest has seen the normal rows, so theirs are the out-of-bag votes.
        usual = self.forest_.oob_decision_function_[: len(normal), 1]
        self.calibration_ = IsotonicRegression(out_of_bounds="clip").fit(
            np.r_[usual, self._score_values(anomalies)],
            np.repeat([0, 1], [len(normal), len(anomalies)]),
        )
        self.anomaly_shares_ = np.bincount(codes, ~is_normal) / (~is_normal).sum()

    def _score_values(self, values: FloatArray) -> FloatArray:
        return self.forest_.predict_proba(as_tree_input(self._points(values)))[:, 1]

    def _class_probabilities(self, values: FloatArray) -> FloatArray:
        anomalous = self.calibration_.predict(self._score_values(values))
        probabilities = np.outer(anomalous, self.anomaly_shares_)
        probabilities[:, self._normal_code()] = 1 - anomalous
        return probabilities
