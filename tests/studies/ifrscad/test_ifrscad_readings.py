import numpy as np
import pytest

from helpers.detectors.ifrscad.plain import plain_relation
from helpers.fuzzy.rough import approximate, transitive_closure
from helpers.studies.ifrscad.readings import ClosedIFRSCAD


@pytest.mark.parametrize("alpha", [0.4, 0.95, 0.98])
def test_the_closed_granules_are_those_of_the_plain_closure(alpha):
    generator = np.random.default_rng(0)
    rows, labels = generator.random((150, 2)), generator.integers(3, size=150)
    model = ClosedIFRSCAD(alpha, levels=None, guard=False).fit(rows, labels)
    plain = approximate(transitive_closure(plain_relation(rows, alpha)), labels)
    assert model.approximations_.counts.tolist() == plain.counts.tolist()
    np.testing.assert_allclose(model.predict_proba(rows), plain.membership)
