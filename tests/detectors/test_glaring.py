"""Every registered detector flags a glaring row, whatever the column, the order or the units."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier

from helpers.detectors import DETECTORS, VARIANTS, make_detector

QUICK = {
    "vae-dose": {"steps": 40},
    "iforest": {"n_estimators": 25},
    "kmeans": {"n_init": 2},
    **{name: {"max_iter": 5} for name in ("cuckoo", "fcbct", "fcbct-plus")},
}
NUMBERS = ["size", "level", "count", "sparse", "constant"]
every_detector = pytest.mark.parametrize("name", DETECTORS | VARIANTS)


def flows(rows, seed, hosts=3):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": rng.lognormal(7, 0.8, rows),
            "level": rng.normal(1000, 10, rows),
            "count": rng.poisson(4, rows).astype(float),
            "sparse": (rng.random(rows) < 0.1) * rng.integers(1, 4, rows).astype(float),
            "constant": 5.0,
            "unused": np.nan,
            "error": "",
            "host": [f"pc-{n % hosts}" for n in rng.permutation(rows)],
        }
    )


def fit(name, frame):
    model = make_detector(name, **QUICK.get(name, {}))
    attack = frame["level"] > frame["level"].quantile(0.9)
    return model.fit(frame, attack.astype(int)) if is_classifier(model) else model.fit(frame)


def planted(frame):
    """Return a typical row of `flows` many times, with one glaring cell in each."""
    typical = frame.iloc[0].to_dict() | frame[NUMBERS].median().to_dict()
    cells = [(name, value) for name in NUMBERS for value in (1e7, -1e7, np.inf, np.nan)]
    cells += [("unused", 0.0), ("error", "disk full"), ("host", "stranger"), ("host", None)]
    rows = pd.DataFrame([typical | {name: value} for name, value in cells])
    return rows.set_axis([f"{name}={value}" for name, value in cells])


def missed(model, rows):
    return rows.index[~model.is_anomaly(rows)].tolist()


@cache
def fitted(name):
    return fit(name, flows(500, 0, hosts=120))


@every_detector
def test_a_glaring_cell_in_any_column_is_flagged_and_outranks_ordinary_rows(name):
    model, fresh = fitted(name), flows(500, 1, hosts=120)
    rows = planted(fresh)
    assert missed(model, rows) == []
    passed = model.anomaly_score(fresh)[~model.is_anomaly(fresh)]
    assert len(passed) > 0
    assert model.anomaly_score(rows).min() > np.quantile(passed, 0.99)


@every_detector
def test_a_few_corrupt_training_rows_hide_nothing(name):
    baseline = flows(300, 2)
    baseline.loc[[3, 50, 120, 200, 299], "size"] = [4e9, 1e12, 1e15, 4e9, 1e10]
    baseline.loc[7, "count"] = np.nan
    model = fit(name, baseline)
    assert missed(model, planted(baseline)) == []
    assert model.is_anomaly(baseline)[[3, 7, 50, 120, 200, 299]].all()


@every_detector
def test_order_and_units_change_nothing_of_substance(name):
    def restated(frame):
        return frame.assign(size=frame["size"] / 1024, level=frame["level"] * 1e3).iloc[:, ::-1]

    baseline, fresh = flows(300, 3), flows(400, 4)
    first, second = fit(name, baseline), fit(name, restated(baseline.sort_values("size")))
    assert missed(second, restated(planted(fresh))) == []
    assert (first.is_anomaly(fresh) == second.is_anomaly(restated(fresh))).mean() > 0.85


@pytest.mark.parametrize(
    "name", [n for n in DETECTORS | VARIANTS if not is_classifier(make_detector(n))]
)
@pytest.mark.parametrize("odd", [[1e6] + [0] * 9, [5] * 10], ids=["one column", "all columns"])
def test_a_row_cannot_hide_in_a_cluster_of_its_own(name, odd):
    rows = np.random.default_rng(5).normal(size=(100, 10))
    rows[40] = odd
    model = make_detector(name, contamination=None, **QUICK.get(name, {})).fit(rows)
    assert model.anomaly_score(rows).argmax() == 40
