import numpy as np
import pytest

from helpers.data import load_kdd99
from helpers.detectors import IFRSCAD
from helpers.detectors.ifrscad.plain import plain_relation
from helpers.evaluation.splits import two_files
from helpers.fuzzy.rough import approximate, transitive_closure
from helpers.studies.ifrscad.readings import ClosedIFRSCAD, who_flags


@pytest.mark.parametrize("alpha", [0.4, 0.95, 0.98])
def test_the_closed_granules_are_those_of_the_plain_closure(alpha):
    generator = np.random.default_rng(0)
    rows, labels = generator.random((150, 2)), generator.integers(3, size=150)
    model = ClosedIFRSCAD(alpha, levels=None, guard=False).fit(rows, labels)
    plain = approximate(transitive_closure(plain_relation(rows, alpha)), labels)
    assert model.approximations_.counts.tolist() == plain.counts.tolist()
    np.testing.assert_allclose(model.predict_proba(rows), plain.membership)


def test_a_row_is_flagged_by_a_rule_or_because_none_matches():
    split = two_files(load_kdd99().sample(500), load_kdd99("corrected").sample(300))
    model, features = IFRSCAD(guard=False).fit(*split.training_rows()), split.test_rows()[0]
    by_rule, none_matches = who_flags(model, split).values()
    assert min(by_rule.sum(), none_matches.sum()) > 0
    assert (by_rule ^ none_matches).tolist() == model.is_anomaly(features).tolist()
    assert none_matches.tolist() == [text.startswith("No rule") for text in model.explain(features)]
    assert split.source.rows == 800
