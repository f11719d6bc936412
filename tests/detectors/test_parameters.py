"""A parameter's type says which values `fit` accepts."""

import numpy as np
import pytest
from sklearn.base import clone

from helpers.detectors import DETECTORS, IFRSCAD, VARIANTS, WardDetector, make_detector

ROWS, LABELS = np.arange(20.0)[:, None], np.arange(20) // 10


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("ward", "n_clusters", 0),
        ("ward", "max_samples", 0.5),
        ("kmeans", "contamination", 0.6),
        ("kmeans", "guard", "yes"),
        ("cuckoo", "contamination", "none"),
        ("fcbct", "fitness", "best"),
        ("ifrscad", "reading", "column"),
        ("ifrscad", "levels", 1026),
        ("rulebook", "alpha", "strict"),
    ],
)
def test_a_wrong_value_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=f"The '{parameter}' parameter"):
        make_detector(name, **{parameter: value}).fit(ROWS, LABELS)


@pytest.mark.parametrize("name", DETECTORS | VARIANTS)
def test_a_fresh_detector_holds_its_parameters_and_nothing_else(name):
    model = clone(make_detector(name, random_state=7))
    assert vars(model) == model.get_params()
    assert not [parameter for parameter in vars(model) if parameter.endswith("_")]


def test_only_the_main_parameter_can_be_given_by_position():
    assert (WardDetector(3).n_clusters, IFRSCAD(0.8).alpha) == (3, 0.8)
    with pytest.raises(TypeError, match="positional"):
        WardDetector(3, 100)
