import csv

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from helpers.data.tables import TableError, files, open_table, read_table

CLEAN = "host,bytes,rate\nwéb,1200,0.5\ndb,15000,1234.25\ndb,-3,12.125\n"
FLOWS = pd.DataFrame(
    {"host": ["wéb", "db", "db"], "bytes": [1200, 15000, -3], "rate": [0.5, 1234.25, 12.125]}
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

UNTIDY = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   ").replace("25\n", "25 \n"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": 'host, "bytes", rate\nwéb, "1,200", 0.5\ndb, 15000, 1234.25\ndb, -3, 12.125',
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("15000", "15\u202f000"),
    "thousands commas": CLEAN.replace("15000", '"15,000"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "empty rows": "\n" + CLEAN.replace("\ndb", "\n\n,,\n  \ndb") + ",,\n",
    "title": "Flows, as of Monday\n\n" + CLEAN,
    "padded title": "Flows,,\nRows,3,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "group names": "who,traffic,traffic\n" + CLEAN,
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator in rows only": CLEAN.replace("5\n", "5,\n"),
    "repeated header": CLEAN.replace("db,-3", "host,bytes,rate\ndb,-3"),
    "units": CLEAN.replace("rate\n", "rate\n,B,-\n"),
    "totals": CLEAN + "Total,16197,\n",
    "stray blank cells": CLEAN.replace("0.5\n", "0.5,, ,\n").replace("125\n", "125,\n"),
    "a rule under the header": CLEAN.replace("rate\n", "rate\n----,-----,----\n"),
    "comments": CLEAN.replace("db,-3", "# restarted\ndb,-3") + "# end\n",
    "a count of rows": CLEAN + "\n(3 rows affected)\n\nCompletion time: 10:00\n",
    "a summary as wide as the table": CLEAN + "Summary\nflows,bytes,bps\n3,16197,5\n",
    "a summary in one line": CLEAN + "Summary: total flows: 3, total bytes: 16197\n",
    "padded remarks": CLEAN + "Total,16197,\n,,\nExported by the sensor,,\n",
    "spaces and a count of rows": CLEAN.replace(",", " ") + "3 rows selected, in all\n",
    "a count of packets": CLEAN + "3 packets captured\n",
    "half a last line": CLEAN + "db,15",
    "half a last quotation": CLEAN + 'db,15,"0',
    "psql": " host | bytes | rate\n------+-------+-----\n"
    + CLEAN.split("\n", 1)[1].replace(",", " | ")
    + "(3 rows)\n\n",
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_files_read_as_the_clean_one(write, name):
    assert_frame_equal(read_table(write(UNTIDY[name])), FLOWS, check_dtype=False)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(write, encoding):
    with pytest.raises(TableError, match=f"not UTF-8 text.*--encoding {encoding}"):
        read_table(write(CLEAN, encoding))
    assert_frame_equal(read_table(write(CLEAN, encoding), encoding=encoding), FLOWS)


def test_repeated_and_missing_names(write):
    assert list(read_table(write(",a,A ,a_2\n0,1,2,3\n"))) == ["column_1", "a", "A_3", "a_2"]


def test_a_first_row_of_numbers_is_data(write):
    assert read_table(write("5.1,3,x\n4.9,2,y\n")).to_numpy().tolist() == [
        [5.1, 3, "x"],
        [4.9, 2, "y"],
    ]
    assert read_table(write("0,1,2\n4.9,2,7\n")).shape == (1, 3)


def test_a_stray_cell_or_a_title_does_not_become_the_header(write):
    with pytest.warns(UserWarning, match="#REF!"):
        frame = read_table(write("Monday,,\n5,#REF!,7\n4,2,9\n1,3,3\n6,6,6\n"))
    assert frame["column_1"].tolist() == [5, 4, 1, 6]


def test_commas_in_one_column_leave_the_points_of_another(write):
    frame = read_table(write('a,b,c\n"22,80",1.234,"1,500"\n"1,5",2.500,"2,250"\n'))
    assert frame[["b", "c"]].to_numpy().tolist() == [[1.234, 1.5], [2.5, 2.25]]


def test_one_column(write):
    assert read_table(write("bytes sent\n1\n2\n"))["bytes sent"].tolist() == [1, 2]


def test_one_stray_cell_leaves_a_column_numeric(write):
    with pytest.warns(UserWarning, match="'bytes', such as 'about 9'"):
        frame = read_table(write(CLEAN.replace("1200", "about 9")))
    np.testing.assert_array_equal(frame["bytes"], [np.nan, 15000, -3])


def test_words_for_nothing_stay_text_among_categories(write):
    frame = read_table(write("country,n\nNA,NA\nDE,inf\nNone,2\n"))
    assert frame["country"].tolist() == ["NA", "DE", "None"]
    np.testing.assert_array_equal(frame["n"], [np.nan, np.inf, 2])


def test_tab_separated_text_may_hold_bare_quotation_marks(write):
    frame = read_table(write('agent\tn\n"Bot" 1.0\t1\n"open\t2\nx\t3\n'))
    assert frame["agent"].tolist() == ['"Bot" 1.0', '"open', "x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("\n \n", "it is empty"),
        (CLEAN + "db,1\n", "line 5 has 2 field"),
        (CLEAN + "db\ndb,1,2\n", "line 5 has 1 field"),
        (CLEAN + "db,1,2,3\n", "line 5 has 4 field"),
        ('n,note\n1,a\n2,"open\n3,b\n4,c\n', "line 3 has a quotation mark that is not closed"),
        ("first seen   to port   bytes\n2024-05-01   80   12\n", "lined up with spaces"),
        ("rate\n1,5\n2,5\n", "'rate' has 1 field"),
        ("a;b\n1,234;1\n2,500;2\n", "'1,234' could mark decimals or thousands"),
        ("a," * 5001 + "a\n", "5,002 columns; the limit is 5,000"),
        ("a,b\n1," + "x" * 1_000_001, "over the limit"),
        ("a,b\n" + "1,x\n" * 300 + "1," + "x" * 1_000_001, "over the limit"),
        ("x" * 25_000_000, "a line is over the limit"),
    ],
    ids=range(13),
)
def test_faults_are_named(write, text, message):
    with pytest.raises(TableError, match=message):
        read_table(write(text))


@pytest.mark.parametrize("seed", range(12))
def test_cells_survive_any_batch_boundary(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(files, "BATCH_BYTES", int(rng.integers(300, 500)))
    pieces = ["a", "é", " ", ",", ";", '"', "\n", "\r\n", "bcd", "efg", "hij"]
    rows = [[str(n), *("".join(rng.choice(pieces, 2)) for _ in "ab")] for n in range(600)]
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=",;\t"[seed % 3]).writerows([["n", "a", "b"], *rows])
    batches = open_table(tmp_path / "a.csv").batches()
    columns = ([cells.to_pylist() for cells in batch.batch.columns] for batch in batches)
    assert [list(row) for batch in columns for row in zip(*batch, strict=True)] == rows


@pytest.mark.parametrize(("cell", "seconds"), [("0,035", 0.035), ("1.200,5", 1200.5)])
def test_sure_decimal_commas_make_the_points_of_another_column_thousands(write, cell, seconds):
    frame = read_table(write(f'bytes,seconds\n34.746,"{cell}"\n160,"2,5"\n'))
    assert frame.to_dict("list") == {"bytes": [34746, 160], "seconds": [seconds, 2.5]}


@pytest.mark.parametrize(
    "text",
    [
        "alice,login,ok\nbob,logout,ok\n" * 20,
        "e1,alice,login\ne2,bob,login\ne3,alice,sudo\n",
        "login\nlogout\n" * 20,
    ],
)
def test_a_first_row_of_words_that_recur_is_data(write, text):
    frame = read_table(write(text))
    assert frame.columns[0] == "column_1"
    assert frame.to_numpy().tolist() == [line.split(",") for line in text.splitlines()]


def test_a_header_of_words_may_be_repeated_or_share_a_value(write):
    frame = read_table(write("user,action\nuser,login\nroot,sudo\n" * 2))
    assert frame.to_dict("list") == {"user": ["user", "root"] * 2, "action": ["login", "sudo"] * 2}


@pytest.mark.parametrize("line", ["Total,5", "Summary", "(3 rows)", "Note: restarted"])
def test_a_line_is_no_footer_if_a_row_follows_it(write, line):
    with pytest.raises(TableError, match="line 5 has"):
        read_table(write(f"{CLEAN}{line}\ndb,7,0.5\n"))


@pytest.mark.parametrize(("ending", "notes"), [("", 1), ("\n", 0)])
def test_a_last_cell_that_may_be_cut_is_named(write, ending, notes):
    found = read_table(write(CLEAN.strip() + ending)).attrs["notes"]
    assert sum("line 4, has no line end" in note for note in found) == len(found) == notes
