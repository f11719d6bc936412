from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from helpers.studies.ifrscad.rivals.bayes_network import BayesNetwork, class_conditional_information


def chain(size):
    """Each attribute mostly repeats the one before it, shifted by the class."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, size)
    columns = [rng.integers(0, 3, size)]
    for _ in range(3):
        noise = rng.integers(0, 3, size)
        columns.append(np.where(rng.random(size) < 0.7, (columns[-1] + labels) % 3, noise))
    return np.column_stack(columns), labels


def test_conditional_information_equals_scikit_learns_within_each_class():
    levels, labels = chain(500)
    levels[:, 1] += 3 * (levels[:, 3] == 0)
    information = class_conditional_information(levels, labels)
    for first, second in combinations(range(4), 2):
        expected = sum(
            rows.mean() * mutual_info_score(levels[rows, first], levels[rows, second])
            for rows in (labels == 0, labels == 1)
        )
        assert information[first, second] == information[second, first] == pytest.approx(expected)


def test_recovers_a_chain_and_its_true_posterior():
    levels, labels = chain(30_000)
    rows = levels.astype(str).astype(object)
    model = BayesNetwork().fit(rows, labels)
    assert model.parents_.tolist() == [0, 0, 1, 2]
    steps = np.diff(levels[:200], axis=1) % 3
    normal, attack = (np.where(steps == shift, 0.8, 0.1).prod(axis=1) for shift in (0, 1))
    expected = attack / (normal + attack)
    np.testing.assert_allclose(model.anomaly_score(rows[:200]), expected, atol=0.06)
