import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from helpers.analysis.archive import load_model

# How a file may write an amount, which lies near 1,000, or near 100,000 in an attack.
NOTATIONS = {
    "units": lambda n: f"{n / 1000:.2f}KB" if n < 90_000 else f"{n / 2**20:.3f} MiB",
    "multiples": lambda n: f"{n:.0f}" if n < 1000 else f"{n / 1000:.2f}k",
    "durations": lambda n: f"{n:.0f} ms" if n < 1000 else f"{n / 1000:.2f}s",
    "decimal comma": lambda n: f"{n / 7:,.2f}".translate(str.maketrans(",.", ".,")),
    "thousands": lambda n: f"{n:,.0f}",
    "money": lambda n: f"${n:,.2f}",
    "percent": lambda n: f"{n / 2000:.2f}%",
    "comma and unit": lambda n: f"{n / 1000:.2f} kB".replace(".", ","),
}


def in_duckdb(result, table, name="rules.sql"):
    sql = (result.out / name).read_text(encoding="utf-8")
    with duckdb.connect(config={"threads": 1}) as engine:
        return [flag for (flag,) in engine.sql(f"SELECT\n{sql} FROM {table}").fetchall()]


def in_sqlite(result, frame):
    sql = (result.out / "rules.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(":memory:")) as engine:
        frame.to_sql("log", engine)
        return [bool(flag) for (flag,) in engine.execute(f"SELECT\n{sql} FROM log")]


@pytest.fixture
def days(make_flows):
    return make_flows(120, attacks=20), make_flows(60, attacks=5, seed=1)


def rewritten(days, notation):
    return (day.assign(amount=day["bytes"].map(notation)).drop(columns="bytes") for day in days)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_the_sql_undoes_the_notation_of_numbers(run, days, tmp_path, notation):
    known, today = rewritten(days, NOTATIONS[notation])
    today.to_csv(path := tmp_path / "today.csv", index=False)
    result = run(path, "--train", known, "--label", "label", "--no-report")
    assert result.flags.tolist() == (today["label"] == "attack").tolist()
    assert in_duckdb(result, f"read_csv('{path}')") == result.flags.tolist()
    again = run(path, "--model", result.model, "--sql-dialect", "sqlite", "--no-report")
    assert in_sqlite(again, today) == result.flags.tolist()


def test_the_engine_may_have_read_the_decimal_commas_itself(run, days, tmp_path):
    known, today = tmp_path / "known.csv", tmp_path / "today.csv"
    for day, path in zip(days, (known, today), strict=True):
        day.to_csv(path, sep=";", decimal=",", index=False)
    result = run(today, "--train", known, "--label", "label")
    assert result.flags.sum() == 5
    for options in "", ", decimal_separator=','":
        assert in_duckdb(result, f"read_csv('{today}', sep=';'{options})") == result.flags.tolist()


def test_a_notation_that_sql_lacks_withholds_only_the_rules_that_read_it(run, days):
    known, today = (
        day.assign(seconds=[f"{n % 3 + 1}m{n % 50}s" for n in day.index]) for day in days
    )
    first = run(days[1], "--train", days[0], "--label", "label")
    result = run(today, "--train", known, "--label", "label", "--out", first.out)
    assert "rules.sql is not written: SQL would misread '1m0s' in 'seconds'" in result.said
    assert not (result.out / "rules.sql").exists()
    assert "As SQL" not in result.report
    assert (result.out / "attack_rules.sql").exists()


def test_the_sql_knows_the_spellings_of_a_category_that_the_model_merged(run, days, tmp_path):
    known, today = (day.assign(dst_port=["8080", "443"] * (len(day) // 2)) for day in days)
    today["dst_port"] = today["dst_port"].replace("8080", "8,080")
    today.to_csv(path := tmp_path / "today.csv", index=False)
    result = run(path, "--train", known, "--label", "label")
    assert result.flags.sum() == 5
    assert in_duckdb(result, f"read_csv('{path}')") == result.flags.tolist()


def nested(day):
    return [
        {"net": {"out": {"bytes": size}, "service": service}, "flat.seconds": time, "label": label}
        for service, size, time, label in day.itertuples(index=False)
    ]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_the_sql_follows_nested_fields_and_keeps_flat_names_whole(run, days, tmp_path, suffix):
    known, today = (tmp_path / f"{name}.{suffix}" for name in ("known", "today"))
    for day, path in zip(days, (known, today), strict=True):
        frame = pd.DataFrame(nested(day))
        if suffix == "parquet":
            frame.to_parquet(path)
        else:
            frame.to_json(path, orient="records", lines=True)
    result = run(today, "--train", known, "--label", "label")
    assert result.flags.sum() == 5
    assert in_duckdb(result, f"'{today}'") == result.flags.tolist()
    again = run(today, "--model", result.model, "--sql-dialect", "sqlite")
    assert in_sqlite(again, frame.assign(net=frame["net"].map(json.dumps))) == result.flags.tolist()
    refused = run(today, "--model", result.model, "--sql-dialect", "mysql")
    assert "not written: the nested field net.out.bytes cannot be named in mysql" in refused.said


def test_lists_in_json_are_not_compared_as_text(run, days, tmp_path):
    known = days[0].assign(tags=[["a", "b"], ["a"]] * 60)
    known.to_json(path := tmp_path / "known.jsonl", orient="records", lines=True)
    assert "rules.sql is not written: 'tags' holds lists" in run(path, "--label", "label").said


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_the_sql_follows_an_alert_rate(run, days, tmp_path, rate):
    known, today = rewritten(days, NOTATIONS["units"])
    today.loc[:2, "amount"] = "90 GB"
    today.to_csv(path := tmp_path / "today.csv", index=False)
    model = run(known, "--label", "label", "--no-report").model
    result, table = run(path, "--model", model, "--alert-rate", rate), f"read_csv('{path}')"
    assert result.flags.tolist() != run(path, "--model", model, "--no-report").flags.tolist()
    assert in_duckdb(result, table) == result.flags.tolist()
    attacks = result.flags & (today["amount"].str.endswith(("MiB", "GB")))
    assert in_duckdb(result, table, "attack_rules.sql") == attacks.tolist()
    assert "As SQL" not in result.report


def test_a_rule_book_of_the_first_format_withholds_the_sql_for_a_rate():
    book = load_model(Path(__file__).parents[1] / "stored_models/version_1/rulebook.zip").detector
    book.set_threshold(0.1, np.linspace(0, 2, 50), np.empty(0), false_alarms=False)
    with pytest.raises(ValueError, match="an alert rate"):
        book.to_sql("anomaly")
