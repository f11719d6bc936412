from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from helpers.data import load_uci
from helpers.evaluation.origin import Origin
from helpers.studies.ifrscad import timing
from helpers.studies.ifrscad.figures import growth_figure


def test_exponent_and_interval_equal_statsmodels():
    rows = np.array([800, 100, 200, 400, 1600])
    seconds = 1e-6 * rows**2.0 * np.random.default_rng(0).lognormal(0, 0.1, 5)
    times = pd.DataFrame({"form": "plain", "rows": rows, "seconds": seconds})
    fit = timing.fit_exponents(times, "rows").loc["plain"]
    expected = sm.OLS(np.log(seconds), sm.add_constant(np.log(rows))).fit()
    assert [np.log(fit["constant"]), fit["exponent"]] == pytest.approx(expected.params)
    assert [fit["low"], fit["high"]] == pytest.approx(expected.conf_int()[1])
    assert fit["last step"] == pytest.approx(np.log2(seconds[4] / seconds[0]))


def test_a_known_cost_is_recovered_through_the_whole_measurement(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def quadratic(features, labels, alpha):
        clock.now += 1e-8 * len(features) ** 2 * features.shape[1]

    monkeypatch.setitem(timing._FITS, "toy", quadratic)
    monkeypatch.setattr(timing, "time", SimpleNamespace(process_time=lambda: clock.now))
    sizes = [("toy", rows, 10) for rows in timing.halvings(800, 3)]
    draws = timing.measure_times(load_uci("vehicle"), sizes, [0, 1], Origin(settings={"alpha": 1}))
    times = timing.medians(draws)
    assert times["seconds"].tolist() == pytest.approx([0.004, 0.016, 0.064])
    assert timing.fit_exponents(times, "rows").loc["toy", "exponent"] == pytest.approx(2)


@pytest.mark.parametrize("form", [timing.PLAIN, timing.FAST, timing.MCAD_ROOT, timing.MCAD_TENTH])
def test_every_form_can_be_timed_even_past_the_width_of_the_data(form):
    assert timing.time_fit(load_uci("iris"), form, 60, 6, seed=0, alpha=0.4) > 0


def test_a_ratio_pairs_the_draws_of_the_largest_size_that_both_ran():
    draws = pd.DataFrame(
        [
            ("a", 10, 0, 9),
            ("b", 10, 0, 1),
            ("b", 40, 0, 1),
            ("a", 20, 0, 2),
            ("b", 20, 0, 1),
            ("a", 20, 1, 6),
            ("b", 20, 1, 3),
        ],
        columns=["form", "rows", "seed", "seconds"],
    )
    ratio = timing.time_ratio(draws, "a", "b")
    assert (ratio.measured, ratio.low, ratio.high) == pytest.approx((2, 2, 2))


def test_the_reported_slope_spans_every_size():
    sizes = np.array([20, 41, 82, 164, 328])
    draws = pd.DataFrame({"form": "a", "rows": 9, "attributes": sizes, "seconds": sizes**0.8})
    figure = growth_figure(timing.medians(draws), "attributes", {"a": 1})
    (dotted,) = [line.get_xydata() for line in figure.axes[0].lines if line.get_linestyle() == ":"]
    assert dotted[:, 0].tolist() == sizes.tolist()
    assert np.polyfit(*np.log(dotted).T, 1)[0] == pytest.approx(1)
    plt.close(figure)


def test_sizes_that_cannot_give_an_exponent_are_refused():
    with pytest.raises(ValueError, match="Cannot draw 151 rows"):
        timing.time_fit(load_uci("iris"), timing.PLAIN, 151, 3, seed=0, alpha=0.4)
    with pytest.raises(ValueError, match="too few"):
        timing.halvings(10, 4)
    with pytest.raises(ValueError, match="three sizes"):
        timing.fit_exponents(pd.DataFrame({"form": "a", "rows": [1, 2], "seconds": 1.0}), "rows")
