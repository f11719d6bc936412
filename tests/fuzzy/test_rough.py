from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from helpers.detectors.ifrscad.plain import plain_relation
from helpers.fuzzy.bitsets import pack
from helpers.fuzzy.rough import approximate, transitive_closure

CHAIN = plain_relation([[0.0], [0.25], [0.5], [1.0]], 0.4)[:3, :3]


def table(seed):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(generator.random((150, 3))).assign(kind=generator.choice(["a", "b"], 150))


@pytest.mark.parametrize("reading", ["attribute", "row"])
@pytest.mark.parametrize("seed", range(3))
def test_granules_shrink_as_alpha_grows(seed, reading):
    cuts = [plain_relation(table(seed), alpha, reading=reading) for alpha in (0.4, 0.7, 0.9, 1)]
    for wide, narrow in pairwise(cuts):
        assert (wide == wide.T).all()
        assert (narrow <= wide).all()
        assert narrow.sum() < wide.sum()
    assert (cuts[-1] == np.eye(150)).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_class_lies_between_its_approximations(seed):
    rows = table(seed)
    classes = (rows[0].to_numpy() * 3).astype(int)
    rules = approximate(plain_relation(rows, 0.8), classes)
    inside = classes[:, None] == np.arange(3)
    assert (rules.lower <= inside).all()
    assert (inside <= rules.upper).all()
    assert rules.lower.any()
    assert rules.boundary.any()
    assert (rules.least <= rules.membership).all()
    assert (rules.membership <= rules.greatest).all()


def test_approximations_by_hand():
    rules = approximate(CHAIN, np.array([0, 0, 1]))
    assert rules.counts.tolist() == [[2, 0], [2, 1], [1, 1]]
    np.testing.assert_allclose(rules.least[:, 0], [2 / 3, 1 / 2, 1 / 2])
    np.testing.assert_allclose(rules.greatest[:, 0], [1, 1, 2 / 3])


def test_the_relation_is_not_transitive_and_its_closure_is():
    related = CHAIN
    assert [related[0, 1], related[1, 2], related[0, 2]] == [True, True, False]
    assert transitive_closure(related).all()
    assert (transitive_closure(np.eye(3, dtype=bool)) == np.eye(3)).all()


@pytest.mark.parametrize("size", [1, 63, 64, 65, 200])
def test_bits_round_trip(size):
    members = np.random.default_rng(size).random((3, size)) < 0.5
    words, rows = pack(members), np.arange(size, dtype=np.uint64)
    assert (words[:, rows // 64] >> rows % 64 & 1 == members).all()
