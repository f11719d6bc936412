import csv
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from helpers.detectors import RuleBook
from helpers.detectors.rulebook.sql_cells import DIALECTS, spellings

duckdb = pytest.importorskip("duckdb")

NAMES = ["id.resp_p", 'a "b"', "it's", "select", "back`tick\\", "größe %", "c", "x]"]
WORDS = ["o'web", 'ma"il', "C:\\temp\\", "\\'); --", "Admin", "admin", "a,b", "50%", "naïve", ""]
# For each kind of column: the cells in the file, and what the model is given for them.
COLUMNS = [
    {"22": "22", "80": "80", "8080": "8080", "": ""},
    {"22.0": "22", "80.0": "80", "443.0": "443", "": ""},
    {"007": "007", "1.50": "1.50", "12": "12"},
    {"0x10": "0x10", "0x1F": "0x1F", "0x2": "0x2"},
    {"True": "true", "False": "false", "": ""},
    {"T": "true", "F": "false"},
    {"yes": "yes", "no": "no"},
    {"TRUE": True, "FALSE": False},
    {"-": "", "(empty)": "", "dns": "dns", " ssl ": "ssl"},
    dict(zip(WORDS, WORDS, strict=True)),
    {"9": 9.0, "10": 10.0, "200": 200.0, "1e3": 1e3, "-5": -5.0, "": np.nan},
    {"0.1": 0.1, "0.30000000000000004": 0.1 + 0.2, "7": 7.0, "NaN": np.nan},
    {"3": 3.0, "40": 40.0, "-": np.nan, "(empty)": np.nan},
    {"1.5": 1.5, "20": 20.0, "Infinity": np.inf, "-inf": -np.inf},
    {"9007199254740993": 2.0**53, "1": 1.0, "0": 0.0},
]


def random_log(seed):
    """Return a file's cells and the model's frame, with labels that depend on every column."""
    generator = np.random.default_rng(seed)
    kinds = [COLUMNS[seed % len(COLUMNS)], *generator.choice(COLUMNS, 2)]
    cells, frame, risk = {}, {}, np.zeros(400)
    for name, kind in zip(generator.permutation(NAMES).tolist(), kinds, strict=False):
        drawn = generator.integers(len(kind), size=400)
        cells[name] = [list(kind)[n] for n in drawn]
        frame[name] = [kind[cell] for cell in cells[name]]
        risk += generator.permutation(len(kind))[drawn] / len(kind)
    labels = np.where(risk > np.quantile(risk, 0.6), "at\\tack's", "fine")
    return pd.DataFrame(cells), pd.DataFrame(frame), labels


def in_duckdb(expression, path, options):
    with duckdb.connect(config={"threads": 1}) as engine:
        source = f"read_csv(?, header=true, delim=',', quote='\"', escape='\"'{options})"
        rows = engine.execute(f"SELECT {expression} FROM {source}", [str(path)]).fetchall()
    return [value for (value,) in rows]


def in_sqlite(expression, frame, declared=None):
    with closing(sqlite3.connect(":memory:")) as engine:
        frame.to_sql("log", engine, dtype=declared)
        return [value for (value,) in engine.execute(f"SELECT {expression} FROM log")]


@pytest.mark.parametrize("seed", range(len(COLUMNS)))
def test_sql_equals_the_model_however_the_engine_types_the_file(seed, tmp_path):
    cells, frame, labels = random_log(seed)
    model = RuleBook(seed % 2 / 2, normal_label="fine").fit(frame, labels)
    path = tmp_path / "log.csv"
    cells.to_csv(path, index=False, quoting=csv.QUOTE_MINIMAL)
    for result, expected in ("rule", model.apply(frame)), ("class", model.predict(frame)):
        assert len(set(expected)) > 1
        for options in "", ", all_varchar=true":
            assert in_duckdb(model.to_sql(result), path, options) == expected.tolist()
        sql = model.to_sql(result, dialect="sqlite")
        for loaded, declared in (cells, "TEXT"), (cells, "NUMERIC"), (pd.read_csv(path), None):
            assert in_sqlite(sql, loaded, declared) == expected.tolist()


def with_rate(model, frame, rate):
    scores = model.anomaly_score(frame)
    model.set_threshold(rate, scores, np.empty(0), false_alarms=False)
    return model


@pytest.mark.parametrize("seed", [2, 7, 9, 11, 13])
def test_sql_follows_an_alert_rate(seed, tmp_path):
    cells, frame, labels = random_log(seed)
    generator = np.random.default_rng(seed)
    amounts = generator.lognormal(3 + (labels != "fine"), 1).round(1)
    if seed % 3 == 2:
        labels[:] = "fine"
    model = RuleBook(seed % 2 / 2, normal_label="fine").fit(frame.assign(sent=amounts), labels)
    amounts[:40] *= generator.choice([-50, 1e3, 1e6, np.nan], 40)
    cells["sent"] = frame["sent"] = amounts
    cells.to_csv(path := tmp_path / "log.csv", index=False)
    for rate in 0.03, 0.25, 0.7:
        flags = with_rate(model, frame, rate).is_anomaly(frame)
        assert 0 < flags.sum() < len(flags)
        assert in_duckdb(model.to_sql("anomaly"), path, "") == flags.tolist()
        known = flags & (model.verdicts(frame) == "known")
        for attacks_only, expected in (False, flags), (True, known):
            sql = model.to_sql("anomaly", dialect="sqlite", attacks_only=attacks_only)
            assert in_sqlite(sql, cells, "TEXT") == expected.tolist()


def test_the_sql_for_a_rate_keeps_the_order_of_a_long_table():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"sent": generator.integers(50, size=30_000)})
    model = RuleBook(0).fit(frame[:500], frame["sent"][:500] > generator.uniform(30, 60, 500))
    flags = with_rate(model, frame, 0.3).is_anomaly(frame)
    found = duckdb.sql(f"SELECT {model.to_sql('anomaly')} AS flag FROM frame").df()
    assert found["flag"].tolist() == flags.tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_sql_for_a_rate_parses_in_each_dialect(dialect):
    frame = pd.DataFrame({"sent": np.arange(20), "port": ["80", "22"] * 10})
    model = with_rate(RuleBook(0).fit(frame, frame["sent"] > 9), frame, 0.1)
    tree = sqlglot.parse_one(f"SELECT {model.to_sql('anomaly', dialect=dialect)}", read=dialect)
    assert tree.find(exp.Ln)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_is_named_and_keeps_names_and_text_as_they_are(dialect):
    names = NAMES[dialect == "bigquery" :]  # Its names cannot hold a dot.
    frame = pd.DataFrame(dict.fromkeys(names[:-1], WORDS * 5) | {names[-1]: range(50)})
    sql = RuleBook(0).fit(frame, np.zeros(50)).to_sql(dialect=dialect)
    assert sql.startswith(f"/* dialect: {dialect} */\nCASE")
    tree = sqlglot.parse_one(f"SELECT {sql} FROM log", read=dialect)
    assert {column.name for column in tree.find_all(exp.Column)} == set(names)
    assert {literal.this for literal in tree.find_all(exp.Literal)} >= set(WORDS)


def test_times_and_very_wide_tables_in_sqlite():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.random((60, 600))).add_prefix("x")
    frame["when"] = pd.to_datetime(generator.integers(10**9, 2 * 10**9, 60), unit="s")
    model = RuleBook(0).fit(frame, (frame["when"].dt.year > 2015).astype(int))
    frame.loc[:5, "x599"] = 50
    assert in_sqlite(model.to_sql("rule", dialect="sqlite"), frame) == model.apply(frame).tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_times_use_a_function_that_the_engine_has(dialect):
    frame = pd.DataFrame({"when": pd.to_datetime(np.arange(20) * 10**7, unit="s")})
    sql = RuleBook(0).fit(frame, np.arange(20) // 10).to_sql(dialect=dialect)
    functions = {
        "duckdb": "EPOCH(",
        "sqlite": "JULIANDAY(",
        "postgres": "DATE_PART('epoch'",
        "mysql": "TIMESTAMPDIFF(MICROSECOND",
        "spark": "UNIX_TIMESTAMP(",
        "bigquery": "UNIX_MICROS(",
        "snowflake": "EXTRACT(epoch_second",
        "trino": "TO_UNIXTIME(",
    }
    assert functions[dialect] in sql


def test_trino_knows_a_category_that_it_has_read_as_a_double():
    frame = pd.DataFrame({"port": ["80", "0", "443", "22", "25", "53", "21"] * 10})
    sql = RuleBook(0).fit(frame, frame["port"].isin(["80", "0"])).to_sql(dialect="trino")
    assert "IN ('0', '0.0', '0E0', '80', '80.0', '8.0E1')" in sql


def test_a_missing_column_is_an_error_in_sqlite():
    frame = pd.DataFrame({"Total Bytes": np.arange(20)})
    sql = RuleBook(0).fit(frame, np.arange(20) // 10).to_sql(dialect="sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column: Total Bytes"):
        in_sqlite(sql, frame.add_prefix(" "))


def test_a_spelling_never_takes_another_categorys_rows():
    assert spellings("1.0", {"1", "1.0"}) == ["1.0"]
    assert spellings("", {"", "-"}) == ["", "(empty)"]
    assert spellings("T", {"T", "U", "I", "G"}) == ["T"]


def test_unknown_dialects_and_results_are_refused():
    model = RuleBook().fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="dialect must be one of duckdb, sqlite"):
        model.to_sql(dialect="oracle")
    with pytest.raises(ValueError, match="result must be one of class"):
        model.to_sql("score")


def test_mysql_compares_categories_as_bytes():
    model = RuleBook().fit(pd.DataFrame({"user": ["Admin", "admin"] * 5}), [1, 0] * 5)
    assert "AS CHAR)), '') AS BINARY) IN ('Admin')" in model.to_sql(dialect="mysql")
