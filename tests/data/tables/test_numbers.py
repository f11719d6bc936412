import numpy as np
import pyarrow as pa
import pytest

from helpers.data.tables import TableError, open_table, read_table
from helpers.data.tables.numbers import PLAIN, Notation, parse_number, parse_numbers

NOTATIONS = {".": PLAIN, ",": Notation("thousands", "decimal"), "unknown": Notation()}


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("0.5", ",", 0.5),
        ("0,125", "unknown", 0.125),
        ("1,5E-3", ",", 0.0015),
        ("(3)", ".", -3),
        ("3-", ".", -3),
        ("１２", ".", 12),
        ("-$4.50", ".", -4.5),
        ("45 %", ".", 45),
        ("-Infinity", ".", -np.inf),
        ("   9.4 G", ".", 9.4e9),
        ("1,5 KiB", ",", 1536),
        ("2.5MB", ".", 2.5e6),
        ("12 ms", ".", None),
        ("9Gi", ".", 9 * 2**30),
        ("1,5 kb", ",", 1500),
        ("1f", ".", None),
        ("192.168.100.200", ",", None),
        ("10.0.0.1", ".", None),
        ("2024-01-02", ".", None),
        ("1_000", ".", None),
        ("e5", ".", None),
        (".", ".", None),
    ],
)
def test_one_cell(text, mark, number):
    assert parse_number(text, NOTATIONS[mark]) == number


@pytest.mark.parametrize("mark", [".", ","])
def test_a_column_parses_as_its_cells_do_alone(mark):
    rng = np.random.default_rng(0)
    pieces = ["1", "23", "456", "0", ".", ",", "-", "e", " ", "nan", "inf", "+"]
    texts = ["".join(rng.choice(pieces, rng.integers(0, 5))) for _ in range(1500)]
    together = parse_numbers(pa.array(texts), NOTATIONS[mark])
    expected = [parse_number(text, NOTATIONS[mark]) for text in texts]
    np.testing.assert_array_equal(together.values, np.array(expected, dtype=float))
    assert together.stray.tolist() == [number is None for number in expected]
    alone = [parse_numbers(pa.array([text]), NOTATIONS[mark]).values[0] for text in texts]
    np.testing.assert_array_equal(alone, together.values)


@pytest.mark.parametrize(
    ("text", "unit", "number"),
    [
        ("1.5 s", "ms", 1500),
        ("250 µs", "ms", 0.25),
        ("0:01:30", "s", 90),
        ("1h2m3s", "s", 3723),
        ("3:27", "s", 207),
        ("2-00:03:05", "s", 172_985),
        ("2.00:03:05.5", "s", 172_985.5),
        ("900 MB/s", "kB/s", 900_000),
        ("1h 30min", "min", 90),
        ("2 days, 0:00:01", "s", 172_801),
        ("PT0.5S", "ms", 500),
        ("3m", "s", 180),
        ("1h2x", "s", None),
        ("2Gi", "Mi", 2048),
        ("2 GB", "MB", 2000),
        ("45%", "share", 0.45),
        ("-70 dBm", "dBm", -70),
        ("3 kg", "dBm", None),
    ],
)
def test_suffixes_are_counted_in_the_columns_unit(text, unit, number):
    assert parse_number(text, PLAIN._replace(unit=unit)) == pytest.approx(number)


def table(separator, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


GROUPED = ["1.038", "826", "1.704", "950.000", "12"]
PLAIN_WHOLE = ["1284", "977", "1400", "1500", "1300", "1200"]


@pytest.mark.parametrize("separator", ",;\t|")
def test_points_that_may_group_thousands_are_refused_until_an_option_settles_it(write, separator):
    path = write(table(separator, n=GROUPED, version=["1.5"] * 5))
    with pytest.raises(TableError, match=r"'n', the point of '1\.038'.*--decimal"):
        read_table(path)
    assert read_table(path, decimal=",")["n"].tolist() == [1038, 826, 1704, 950_000, 12]
    assert read_table(path, decimal=".")["n"].tolist() == [1.038, 826, 1.704, 950, 12]
    assert read_table(path, decimal=",")["version"][0] == 1.5


@pytest.mark.parametrize("separator", ",\t")
def test_three_decimals_throughout_are_decimals(write, separator):
    frame = read_table(write(table(separator, rtt=["12.345", "1.500", "80.002"], host="abc")))
    assert frame["rtt"].tolist() == [12.345, 1.5, 80.002]


def test_a_late_cell_can_show_the_mark(write):
    frame = read_table(write(table(";", n=["1.250"] * 900 + ["1.250,5"], host="a" * 901)))
    assert frame["n"][[0, 900]].tolist() == [1250, 1250.5]


@pytest.mark.parametrize(
    ("separator", "cell", "number"),
    [
        ("\t", "156,128", 156),
        ("\t", "950,000", 950_000),
        (",", "64,64", 64),
        (",", "1284,1256", 1284),
    ],
)
def test_a_list_among_whole_numbers_is_its_first(write, separator, cell, number):
    frame = read_table(write(table(separator, n=[*PLAIN_WHOLE, cell], seconds=["0.25"] * 7)))
    assert frame["n"][6] == number
    assert "lists several numbers" in frame.attrs["notes"][0]


def test_a_lone_group_of_thousands_may_be_a_list_and_is_refused(write):
    path = write(table(",", n=[*PLAIN_WHOLE, "156,128"], seconds=["0.25"] * 7))
    with pytest.raises(TableError, match="comma of '156,128'"):
        read_table(path)
    assert read_table(path, decimal=".")["n"][6] == 156_128


@pytest.mark.parametrize(
    "cells",
    [
        ["14", "00", "1b", "12"],
        ["%%1843", "%%1842"],
        ["4G", "5G", "3G"],
        ["0a", "1e", "10"],
        ["01", "02"],
    ],
)
def test_codes_that_look_like_numbers_stay_text(write, cells):
    frame = read_table(write(table(",", code=cells * 5, n=range(len(cells) * 5))))
    assert frame["code"].tolist() == cells * 5


def test_mixed_units_are_converted(write):
    frame = read_table(
        write(table(",", took=["120ms", "1.5s", "2 min"], size=["900B", "1.2KB", "3 MB"]))
    )
    assert frame.to_dict("list") == {"took": [0.12, 1.5, 120], "size": [900, 1200, 3e6]}


def test_files_are_joined_only_if_their_marks_mean_the_same(write):
    first, second, third = (
        open_table(write(table(";", n=["1.250", "7"], seconds=[cell] * 2), name=f"{n}.csv")).layout
        for n, cell in enumerate(["0,5", "2,25", "0.5"])
    )
    assert first.reads_like(second)
    assert not first.reads_like(third)


@pytest.mark.parametrize(
    ("usual", "odd", "number"),
    [("{}Mi", "9Gi", 9 * 2**30), ("{}ms", "1m5s", 65), ("{} kB", "0", 0), ("{}s", "4 kg", np.nan)],
)
@pytest.mark.filterwarnings("ignore:1 cell")
def test_one_cell_does_not_decide_for_a_column(write, usual, odd, number):
    frame = read_table(write(table(",", x=[odd, *map(usual.format, range(1, 30))], n=range(30))))
    np.testing.assert_array_equal(frame["x"][0], number)
    assert frame["x"][1:].notna().all()
