"""The readers on the real files, against published counts and a plain pandas read."""

import numpy as np
import pandas as pd
import pytest

from helpers.data import (
    ADBENCH_SETS,
    kitsune_captures,
    load_adbench,
    load_beth,
    load_kdd99,
    load_kitsune,
    load_nsl_kdd,
)
from helpers.data.catalogue import FACTS
from helpers.data.locate import locate

pytestmark = pytest.mark.usefixtures("real_data")


@pytest.mark.parametrize(
    ("load", "part", "rows", "normal"),
    [
        (load_kdd99, "10_percent", 494_021, 97_278),
        (load_kdd99, "corrected", 311_029, 60_593),
        (load_nsl_kdd, "train", 125_973, 67_343),
        (load_nsl_kdd, "test", 22_544, 9_711),
        (load_nsl_kdd, "test-21", 11_850, 2_152),
    ],
)
def test_kdd_files_are_official(load, part, rows, normal):
    data = load(part)
    assert (data.features.shape, (data.labels == 0).sum()) == ((rows, 41), normal)
    assert data.status == "official"


def test_kdd_values_equal_a_plain_read():
    plain = pd.read_csv(locate("nsl-kdd", "test")[0], header=None)
    data = load_nsl_kdd("test")
    np.testing.assert_array_equal(data.features, plain.iloc[:, :41])
    assert data.classes.tolist() == plain[41].tolist()


@pytest.mark.parametrize("name", ADBENCH_SETS)
def test_adbench_files_are_official(name):
    if not locate("adbench", name):
        pytest.skip(f"The data folder lacks {name}.")
    data = load_adbench(name)
    assert (data.status, data.features.shape[1]) == (
        "official",
        FACTS["adbench"]["parts"][name]["width"],
    )


def test_beth_equals_a_plain_read():
    beth = load_beth()
    plain = pd.read_csv(locate("beth", "test")[0], usecols=["userId", "sus", "evil"])
    assert beth.status != "simulated"
    np.testing.assert_array_equal(beth.test["is_regular_user"], plain["userId"] >= 1000)
    labels = beth.events["test"][["sus", "evil"]].astype(float)
    np.testing.assert_array_equal(labels, plain[["sus", "evil"]])


def test_kitsune_columns_mean_what_their_names_say():
    data = load_kitsune(kitsune_captures()[0], max_rows=2000)
    assert data.status != "simulated"
    assert set(data.labels) == {0, 1}
    # Magnitude and radius are the norms of both directions' means and variances.
    packets = data.features
    assert (packets["HH_L5_magnitude"] >= packets["HH_L5_mean"] - 1e-6).all()
    assert (packets["HH_L5_radius"] >= packets["HH_L5_std"] ** 2 - 1e-3).all()
