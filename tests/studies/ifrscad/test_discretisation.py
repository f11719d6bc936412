import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier

from helpers.studies.ifrscad.rivals.bayes_network import BayesNetwork
from helpers.studies.ifrscad.rivals.discretisation import entropy_cuts


def plain_cuts(column, labels):
    """Fayyad and Irani's recursion as published, in bits, over every midpoint."""

    def bits(part):
        return entropy(np.bincount(part), base=2)

    def remaining(cut):
        return sum(side.mean() * bits(labels[side]) for side in (column < cut, column > cut))

    values = np.unique(column)
    if len(values) < 2:
        return []
    cut = min((values[1:] + values[:-1]) / 2, key=remaining)
    low, high = column < cut, column > cut
    whole, left, right = (len(set(p)) * bits(p) for p in (labels, labels[low], labels[high]))
    delta = np.log2(3 ** len(set(labels)) - 2) - (whole - left - right)
    if bits(labels) - remaining(cut) <= (np.log2(len(labels) - 1) + delta) / len(labels):
        return []
    return [*plain_cuts(column[low], labels[low]), cut, *plain_cuts(column[high], labels[high])]


def banded(seed, size=300):
    rng = np.random.default_rng(seed)
    column = rng.integers(0, 40, size).astype(float)
    labels = np.where(rng.random(size) < 0.1, rng.integers(0, 3, size), column // 9 % 3)
    return column, labels.astype(int)


@pytest.mark.parametrize("seed", range(4))
def test_cuts_equal_the_published_recursion(seed):
    column, labels = banded(seed)
    expected = plain_cuts(column, labels)
    assert len(expected) >= 3
    assert entropy_cuts(column, labels, 32).tolist() == expected


def test_a_cap_keeps_the_cuts_of_a_best_first_tree():
    column, labels = banded(0, size=3000)
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=4)
    nodes = tree.fit(column[:, None], labels).tree_
    assert entropy_cuts(column, labels, 4).tolist() == sorted(nodes.threshold[nodes.feature == 0])


def test_noise_is_not_cut():
    rng = np.random.default_rng(0)
    assert entropy_cuts(rng.random(500), rng.integers(0, 2, 500), 32).size == 0


def test_empty_numbers_and_unseen_categories_have_level_zero():
    train = pd.DataFrame({"size": np.arange(20.0), "service": ["dns", "web"] * 10})
    fitted = BayesNetwork(max_intervals=8).fit(train, np.repeat([0, 1], 10))
    test = pd.DataFrame({"size": [np.nan, -np.inf, np.inf], "service": ["irc", "dns", "web"]})
    assert fitted._levels(fitted.schema_.values(test)).tolist() == [[0, 0], [1, 1], [2, 2]]
    assert fitted.sizes_ == [3, 3]
