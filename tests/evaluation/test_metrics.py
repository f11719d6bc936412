import math

import numpy as np
import pytest

from helpers.evaluation import metrics

LABELS = [0, 0, 0, 0, 1, 1, 1, 1]
SCORES = [1, 2, 3, 5, 3, 5, 6, 7]


@pytest.mark.parametrize("seed", range(5))
def test_roc_auc_is_the_share_of_pairs_in_order(seed):
    rng = np.random.default_rng(seed)
    labels, scores = rng.integers(2, size=60), rng.integers(8, size=60)
    gaps = scores[labels == 1][:, None] - scores[labels == 0]
    assert metrics.roc_auc(labels, scores) == pytest.approx(
        (gaps > 0).mean() + (gaps == 0).mean() / 2
    )


def test_a_constant_score_has_the_prevalence_as_its_pr_auc():
    assert metrics.pr_auc([0, 0, 0, 1], [2, 2, 2, 2]) == 0.25


def test_operating_points_by_hand():
    # The tie at 5 joins the corners (0, 0.5) and (0.25, 0.75).
    assert metrics.detection_at_false_alarms(LABELS, SCORES, 0.2) == pytest.approx(0.7)
    assert metrics.detection_at_false_alarms(LABELS, SCORES, 0.25) == 0.75
    assert metrics.false_alarms_at_recall(LABELS, SCORES, 0.8) == 0.5


def test_flag_metrics_by_hand():
    assert metrics.flag_metrics(LABELS, np.array(SCORES) >= 3) == pytest.approx(
        {"recall": 1, "false_positive_rate": 0.5, "precision": 2 / 3, "f1": 0.8}
        | {"accuracy": 0.75, "balanced_accuracy": 0.75}
    )


def test_metrics_without_an_anomaly_are_undefined():
    assert math.isnan(metrics.roc_auc([0, 0], [1, 2]))
    assert math.isnan(metrics.pr_auc([0, 1], [1, 2], weights=[1, 0]))
    assert math.isnan(metrics.flag_metrics([0, 0], [0, 1])["recall"])
