"""A time is never guessed in silence."""

import pandas as pd
import pytest


@pytest.fixture
def log(make_log):
    """The 4th of March, from shortly after midnight."""
    log = make_log("scan", rows=200)
    return log.assign(ts=pd.to_datetime(log["ts"].round() + 3 * 86_400, unit="s"))


def written(log, layout, days_later=0):
    return log.assign(ts=(log["ts"] + pd.Timedelta(days=days_later)).dt.strftime(f"{layout} %T"))


def first_day(result):
    return result.text("incidents.csv")["first"][0].split()[0]


def test_an_open_order_is_shown_as_written_until_an_option_settles_it(run, log):
    log = written(log, "%m/%d/%Y")
    result = run(log)
    assert first_day(result) == "03/04/2024"
    assert "--dates" in result.said
    assert first_day(run(log, "--dates", "month-first")) == "2024-03-04"
    assert first_day(run(log, "--dates", "day-first")) == "2024-04-03"


@pytest.mark.parametrize("layout", ["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y"])
def test_one_file_settles_the_order_for_all(run, log, layout):
    later = written(log[log["src_ip"] != "10.0.0.66"], layout, 10)
    assert first_day(run(written(log, layout), later)) == "2024-03-04"


def test_a_year_of_two_digits_may_come_first(run, log):
    log = written(log, "%y/%m/%d")
    assert first_day(run(log)) == "24/03/04"
    assert first_day(run(log, "--dates", "year-first")) == "2024-03-04"


def test_two_orders_are_refused(run, log):
    files = (written(log, layout, 10) for layout in ("%m/%d/%Y", "%d/%m/%Y"))
    assert "One order must hold" in run.fails(*files)


def test_a_spreadsheets_day_numbers_are_dates(run, log):
    days = (log["ts"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert first_day(run(log.assign(ts=days.round(6)))) == "2024-03-04"


def test_so_are_sorted_ones_under_any_name_and_with_the_time_of_day_apart(run, log):
    log = log.sort_values("ts")
    days = (log["ts"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    others = log.drop(columns="ts")
    expected = run(log).text("incidents.csv")["first"].tolist()
    for columns in {"Fecha": days}, {"Date": days // 1, "Time": days % 1}:
        assert run(others.assign(**columns)).text("incidents.csv")["first"].tolist() == expected


@pytest.mark.parametrize("other", ["_indextime", "load_timestamp", "event.created"])
def test_a_collectors_clock_is_not_the_events(run, log, other):
    loaded = pd.DataFrame({other: log["ts"] + pd.Timedelta(hours=6)})
    both = loaded.join(log.rename(columns={"ts": "occurred"}))
    assert run(both).text("incidents.csv")["first"].equals(run(log).text("incidents.csv")["first"])


def test_the_events_own_clock_wins(run, log):
    others = {
        "session.creationDate": "2020-01-01T00:00:00Z",
        "ingest_time": pd.Timestamp(2025, 1, 1),
    }
    log = pd.DataFrame(others, log.index).join(log.rename(columns={"ts": "eventTime"}))
    assert first_day(run(log)) == "2024-03-04"
