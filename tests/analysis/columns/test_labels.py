from collections import Counter

import pytest

from helpers.analysis.columns.labels import ANOMALY, NORMAL, UNLABELLED, Labelling


@pytest.mark.parametrize("name", ["", "unknown", "background", "flow=to-background-udp"])
def test_traffic_that_nobody_judged_is_unlabelled_unless_named_normal(name):
    classes = Counter([name, "benign", "backdoor"])
    labelling = Labelling.of("label", classes, [])
    assert [*map(labelling.label_of, classes)] == [UNLABELLED, NORMAL, ANOMALY]
    assert Labelling.of("label", classes, [name]).label_of(name) == NORMAL
