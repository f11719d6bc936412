import numpy as np
import pandas as pd
import pytest

from helpers.data.logs import log_dataset
from helpers.studies.logs.reading_order import (
    ACTOR,
    CONVERSATION,
    as_lines,
    place_of_culprit,
    widest_scanners_listed,
)


def make_log(sources, ports, malicious):
    rows = pd.DataFrame(dict(zip(CONVERSATION, (list(sources), "z", ports), strict=True)))
    return log_dataset(rows, pd.Series(np.where(malicious, "bad", "benign")), "Test", "simulated")


LOG = make_log("aabbc", [1, 2, 1, 1, 1], [0, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("scores", "place"), [([1, 9, 5, 5], 1), ([9, 1, 5, 5], 4), ([9, 5, 5, 5], 3)]
)
def test_ties_count_as_a_random_order(scores, place):
    keys = LOG.features.groupby(CONVERSATION).size().index
    assert place_of_culprit(LOG, as_lines(pd.Series(scores, keys))) == place


def test_an_actor_s_line_must_be_mostly_malicious_and_not_the_whole_log():
    lines = as_lines(LOG.features.groupby(ACTOR)["id.resp_p"].nunique())
    assert np.isnan(place_of_culprit(LOG, lines))
    assert np.isnan(place_of_culprit(make_log("aaa", [1, 2, 3], [1, 1, 1]), lines))
    assert place_of_culprit(make_log("aab", [1, 2, 3], [1, 1, 0]), lines) == 1


def test_scanners_are_counted_in_the_first_lines():
    lines = as_lines(pd.Series([1, 2, 3], pd.Index(list("abc"), name=ACTOR)))
    assert [widest_scanners_listed(LOG, lines, 1, read) for read in (2, 3)] == [0, 1]
