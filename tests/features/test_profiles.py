from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline

from helpers.features.profiles import Profiles
from helpers.features.timing import in_order, rhythm


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "who": rng.choice(list("abcdefg"), 400),
            "peer": rng.choice(["x", "y", "z", None], 400),
            "time": 1.7e9 + rng.uniform(0, 7200, 400),
            "bytes": rng.choice([np.nan, 1, 20, 300], 400),
            "call": rng.choice(["open", "read", "kill"], 400, p=[0.5, 0.47, 0.03]),
        }
    )


def profiler(by="who", **more):
    return Profiles(by, time="time", categories=["peer"], amounts=["bytes"], steps="call", **more)


@pytest.mark.parametrize("by", ["who", ["who", "peer"]])
def test_counts_and_totals_equal_pandas(log, by):
    profiles = profiler(by).fit_transform(log)
    groups = log.groupby(by, dropna=False)
    expected = {
        "events": groups.size(),
        "distinct peer": groups["peer"].nunique(),
        "total bytes": groups["bytes"].sum(),
        "duration": groups["time"].agg(np.ptp),
    }
    pd.testing.assert_frame_equal(profiles[list(expected)], pd.DataFrame(expected, dtype=float))
    assert list(profiles) == list(profiler(by).get_feature_names_out())


def test_rare_steps_equal_a_plain_count(log):
    calls = log.sort_values("time").groupby("who")["call"].agg(list)
    steps = [list(zip([None, *sequence], sequence, strict=False)) for sequence in calls]
    takers = Counter(step for own in steps for step in set(own))
    expected = [np.mean([np.log2(8 / (takers[step] + 1)) for step in own]) for own in steps]
    assert profiler().fit_transform(log)["rare steps"].tolist() == pytest.approx(expected)


def test_a_step_that_training_never_saw_is_the_rarest(log):
    new = log.head(3).assign(who="new", call="ptrace")
    assert profiler().fit(log).transform(new)["rare steps"].item() == pytest.approx(np.log2(8))


def test_the_order_of_rows_and_the_type_of_time_do_not_matter(log):
    log["time"] = log["time"] // 60 * 60
    other = log.sample(frac=1, random_state=1)
    other["time"] = pd.to_datetime(other["time"], unit="s", utc=True)
    pd.testing.assert_frame_equal(profiler().fit_transform(other), profiler().fit_transform(log))


def test_positions_lead_from_events_to_their_profiles(log):
    profiles = profiler(period=3600).fit(log)
    keys = profiles.transform(log).index[profiles.positions(log)]
    assert keys.tolist() == list(zip(log["who"], log["time"] // 3600 * 3600, strict=True))


def test_it_stands_in_front_of_a_detector(log):
    flood = log.sample(900, replace=True, random_state=0).assign(who="z", peer=np.arange(900))
    events = pd.concat([log, flood.astype({"peer": str})])
    pipeline = make_pipeline(profiler(), IsolationForest(random_state=0)).fit(events)
    assert pipeline.score_samples(events).argmin() == 7


def test_no_rows_and_no_times_give_no_error(log):
    assert profiler().fit(log).transform(log[:0]).empty
    assert np.isfinite(profiler().fit_transform(log.assign(time=np.nan))).all(axis=None)


@pytest.mark.parametrize("profiles", [Profiles(), Profiles("who", period=60)])
def test_settings_that_cannot_work_are_refused(log, profiles):
    with pytest.raises(ValueError, match=r"must name|needs a time"):
        profiles.fit(log)


def test_packed_sorting_equals_lexsort():
    rng = np.random.default_rng(0)
    groups, tags = rng.integers(50, size=(2, 2000))
    values = rng.integers(-20, 20, 2000) / 4
    order = np.lexsort((tags, values, groups))
    assert np.array_equal(
        in_order(groups, values, tags), [groups[order], values[order], tags[order]]
    )


def regularity(times):
    return rhythm(np.zeros(len(times), dtype=int), np.asarray(times, dtype=float), 1).regularity[0]


def test_a_beat_survives_jitter_bursts_and_a_night_off():
    beats = np.random.default_rng(0).uniform(200, 350, 100).cumsum()
    assert regularity(beats) > 0.85
    assert regularity((beats[:, None] + [0, 0.2, 1.5, 4]).ravel()) > 0.85
    assert regularity(np.r_[beats, beats + 86_400]) > 0.85


@pytest.mark.parametrize("tick", [1e-6, 1, 60])
def test_random_timing_has_no_beat_at_any_rate_or_resolution(tick):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), 300)
    times = rng.uniform(0, 300 * np.geomspace(0.2, 3000, 300)[groups]) // tick * tick
    assert rhythm(groups, times, 300).regularity.max() < 0.35
