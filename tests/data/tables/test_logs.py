"""Logs as their programs write them, from files and from pipes."""

import io
import json
import os
import re

import numpy as np
import pytest

from helpers.data.tables import TableError, files, open_table, read_table, stream_rows

EVENTS = [
    {"ts": 1.5 + n, "user": ["zoë", "bob"][n % 2], "to": {"port": 80 + n}, "note": f"n{n}"}
    for n in range(6)
]
JSON_LINES = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in EVENTS)
CELLS = [[str(e["ts"]), e["user"], str(e["to"]["port"]), e["note"]] for e in EVENTS]
NAMES = ["ts", "user", "to.port", "note"]
CSV = "".join(",".join(row) + "\n" for row in [NAMES, *CELLS])
ZEEK = "#separator \\x09\n#fields\t" + CSV.replace(",", "\t") + "#close\t2024\n"
W3C = "#Software: IIS\n#Fields: " + CSV.replace(",", " ")
ACCESS = (
    '192.0.2.1 - ann [22/Oct/2021:02:00:56 -0700] "GET /a b?q=\\"x\\" HTTP/1.1" '
    '200 502 "-" "c/8 (X)"\n'
    '2001:db8::1 - - [22/Oct/2021:02:00:57 -0700] "\\x16\\x03\\x01" 400 -\n'
    'shop.example:443 192.0.2.2 - - [22/Oct/2021:02:00:58 -0700] "POST / HTTP/2.0" '
    '302 0 "r" "u" 0.25\n'
)
SYSLOG = (
    "Dec  9 06:00:46 gw sshd[24]: Failed password for invalid user bob from 192.0.2.9 port 22\n"
    "2024-03-01T10:00:00.5+01:00 gw CRON[7]: pam_unix(cron:session): session opened for user root\n"
    "Dec 10 06:00:47 gw last message repeated 2 times\n"
    "<34>1 2024-03-01T10:00:01Z db su - - - 'su root' failed, on /dev/pts/8\n"
)


def cells_of(batches):
    columns = ([list_of(rows.cells(name)) for name in rows.layout.names] for rows in batches)
    return [list(row) for batch in columns for row in zip(*batch, strict=True)]


def list_of(cells):
    return cells.to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent=2),
        "[\n" + JSON_LINES.replace("\n", ",\n"),
        "\n".join(json.dumps(event, indent=1) for event in EVENTS),
        json.dumps({"Records": EVENTS}),
        "".join(json.dumps({"Records": part}) for part in (EVENTS[:2], [], EVENTS[2:])),
        json.dumps({"took": 3, "hits": {"total": 6, "hits": EVENTS}}, indent=1),
        JSON_LINES.replace('"to": {"port": 81}', '"to.port": 81').replace(
            '"user": "b', '"User": "b'
        ),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("batch_bytes", [30, 10_000])
def test_json_documents_give_a_row_for_each_record(write, monkeypatch, text, batch_bytes):
    monkeypatch.setattr(files, "BATCH_BYTES", batch_bytes)
    table = open_table(write(text))
    assert (list(table.layout.names), cells_of(table.batches())) == (NAMES, CELLS)


def test_one_event_with_a_list_in_it_is_one_row(write):
    event = {"query": "example.org", "source": "192.0.2.1", "answers": [{"a": 1}, {"a": 2}]}
    assert len(read_table(write(json.dumps(event) + "\n"))) == 1


@pytest.mark.parametrize(
    "text", [JSON_LINES.replace('"n3"', "n3"), "[\n{\n},\n{]}, " + " " * 20 + "{}"]
)
def test_broken_json_is_refused_with_its_line(write, text):
    with pytest.raises(TableError, match="line 4 is not"):
        read_table(write(text))


def test_json_files_may_lack_each_others_keys(write):
    paths = [
        write('{"a": 1, "b": "x"}\n', name="1.json"),
        write('{"c": 0.5, "A": 2}\n', name="2.json"),
    ]
    assert read_table(*paths).astype(object).fillna(0).to_dict("list") == {
        "a": [1, 2],
        "b": ["x", 0],
        "c": [0, 0.5],
    }


@pytest.mark.parametrize("text", [JSON_LINES, CSV, ZEEK, W3C], ids=["json", "csv", "zeek", "w3c"])
def test_a_log_cut_before_its_last_cell_loses_only_that_line(write, text):
    data = text.encode()
    start = data.rindex(b"\n", 0, data.index(b"5.5")) + 1
    for end in range(start + 1, data.index(b"n4") - (text == CSV) + 1):
        table = open_table(write(data[:end]))
        assert cells_of(table.batches()) == CELLS[:4]
        assert "half-written" in table.notes[0]


def test_rows_added_after_opening_are_left_for_the_next_run(write):
    table = open_table(write(CSV))
    write(CSV + "9.5,eve,1,x\n")
    assert cells_of(table.batches()) == CELLS


@pytest.mark.parametrize(
    "text", ["", "\n", "a,b\n", "[]", '{"Records": []}', "#separator \\x09\n", ZEEK.split("1.5")[0]]
)
def test_an_hour_with_no_rows(write, text):
    assert list(open_table(write(text)).batches()) == []


@pytest.mark.parametrize(
    "text",
    [
        "#fields\tn\tparents   label   detail\n1\t-   Benign   -\n2\ta   Malicious   C&C\n",
        "#fields\tn\tparents\tlabel\tdetail\n1\t-   Benign   -\n2\ta   Malicious   C&C\n",
        "n,parents   label   detail\n1,-   Benign   -\n2,a   Malicious   C&C\n",
    ],
)
def test_fields_joined_by_spaces_are_columns(write, text):
    table = open_table(write(text))
    assert table.layout.names == ("n", "parents", "label", "detail")
    assert cells_of(table.batches()) == [["1", "-", "Benign", "-"], ["2", "a", "Malicious", "C&C"]]


def test_a_name_with_two_spaces_in_it_is_one_column(write):
    assert open_table(write("n,bytes  sent\n1,5\n2,7\n")).layout.names == ("n", "bytes  sent")


def test_access_log(write):
    data = ACCESS.encode() + b"no \xff request\n" + ACCESS.encode()[:90]
    frame = read_table(write(data), categorical=["status", "bytes", "extra"])
    frame = frame.astype(object).fillna("")
    assert frame["address"].tolist() == ["192.0.2.1", "2001:db8::1", "192.0.2.2", ""]
    assert frame["path"].tolist() == ['/a b?q=\\"x\\"', "\\x16\\x03\\x01", "/", "no \\xff request"]
    assert frame.loc[0, ["user", "method", "status", "bytes", "user_agent"]].tolist() == [
        *("ann", "GET", "200", "502", "c/8 (X)")
    ]
    assert frame.loc[2, ["virtual_host", "extra"]].tolist() == ["shop.example:443", "0.25"]
    assert "half-written" in frame.attrs["notes"][0]


def test_syslog(write):
    frame = read_table(write(SYSLOG)).astype(object).fillna("")
    assert frame[["host", "program", "address", "user"]].to_numpy().tolist() == [
        ["gw", "sshd", "192.0.2.9", "bob"],
        ["gw", "CRON", "", "root"],
        ["gw", "", "", ""],
        ["db", "su", "", ""],
    ]
    assert frame["message"][3] == "'su root' failed, on /dev/pts/8"


def test_a_table_that_starts_with_times_is_not_syslog(write):
    text = "time host bytes\n" + "2024-03-01T10:00:00Z web 12\n" * 5
    assert list(read_table(write(text))) == ["time", "host", "bytes"]


class Trickle(io.BytesIO):
    """A pipe that gives a few bytes at a time."""

    def __init__(self, text, most=40):
        super().__init__(text if isinstance(text, bytes) else text.encode())
        self.sizes = iter(np.random.default_rng(0).integers(1, most, 10_000))

    def read1(self, size):
        return super().read1(next(self.sizes))


STREAMS = {
    "json": JSON_LINES,
    "csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "quoted": CSV.replace("n2", '"two\n\nlines, ""quoted"""').strip(),
    "quoted, from Windows": CSV.replace("n2", '"two\nlines"').replace("\n", "\r\n"),
    "a quoted line like a row": CSV.replace("n2", '"two\na,b,c,d"'),
    "joined, with an index": re.sub("^ts", "", CSV) * 2,
    "padded": CSV.replace(",", " | "),
    "joined files": CSV * 2,
    "zeek": ZEEK * 2,
    "iot-23": ZEEK.replace("\tn", "   n"),
    "w3c": W3C,
    "access": ACCESS,
    "syslog": SYSLOG,
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_gives_the_cells_of_the_file(write, name):
    table = open_table(write(STREAMS[name]))
    for source in (Trickle(STREAMS[name]), io.BytesIO(STREAMS[name].encode())):
        batches = list(stream_rows(source, "utf-8-sig", pytest.fail, table.layout.names))
        assert {rows.layout.names for rows in batches} == {table.layout.names}
        assert cells_of(batches) == cells_of(table.batches())


@pytest.mark.parametrize("text", [JSON_LINES, CSV, ZEEK], ids=["json", "csv", "zeek"])
@pytest.mark.parametrize("bad", [b"{half", b'1,"open', b"x" * 1_100_000], ids=range(3))
def test_a_bad_line_is_reported_and_skipped(text, bad):
    lines, skipped = text.encode().splitlines(), []
    source = io.BytesIO(b"\n".join([*lines[:4], bad, *lines[4:]]))
    assert cells_of(stream_rows(source, "utf-8", skipped.append, names=NAMES)) == CELLS
    assert [message.split()[:2] for message in skipped] == [["line", "5"]]


@pytest.mark.parametrize("separator", ",\t")
def test_expected_names_stand_in_for_a_header_that_scrolled_by(separator):
    text, skipped = CSV.replace(",", separator)[26:], []
    batches = list(stream_rows(Trickle(text), "utf-8", skipped.append, names=NAMES))
    assert (list(batches[0].layout.names), cells_of(batches)) == (NAMES, CELLS[1:])
    assert len(skipped) == 1


def test_a_stream_remembers_how_its_first_rows_wrote_numbers():
    batches = stream_rows(Trickle("n;s\n7;0,5\n1.250;1\n", most=2), "utf-8", pytest.fail, "ns")
    assert [rows.numbers("n").values[0] for rows in batches] == [7, 1250]


def test_a_row_is_given_while_the_pipe_stays_open():
    ends = os.pipe()
    with os.fdopen(ends[0], "rb") as source, os.fdopen(ends[1], "wb", buffering=0) as sink:
        sink.write(JSON_LINES.encode()[:100])
        assert cells_of([next(stream_rows(source, "utf-8", pytest.fail, NAMES))]) == CELLS[:1]


def test_a_stream_follows_a_new_header():
    batches = stream_rows(Trickle("a,b,c\n1,2,3\nc,a,b,d\n6,4,5,7\n"), "utf-8", pytest.fail, "abc")
    assert [rows.numbers("a").values[0] for rows in batches] == [1, 4]


def by_name(text, **options):
    """Return the cells of each row in the order of `NAMES`, and what was skipped."""
    skipped = []
    batches = stream_rows(Trickle(text), "utf-8", skipped.append, **{"names": NAMES} | options)
    columns = ([list_of(rows.cells(name)) for name in NAMES] for rows in batches)
    return [list(row) for batch in columns for row in zip(*batch, strict=True)], skipped


@pytest.mark.parametrize("text", [JSON_LINES, CSV, ZEEK], ids=["json", "csv", "zeek"])
@pytest.mark.parametrize(
    "first", ["user log", "note,80", SYSLOG.splitlines()[0], "#separator \\x0", "\udcff,a,b,c"]
)
def test_a_wrong_first_line_costs_only_itself(text, first):
    cells, skipped = by_name(f"{first}\n{text}".encode(errors="surrogateescape"))
    assert (cells, len(skipped)) == (CELLS, 1)


def test_json_may_be_joined_at_any_byte():
    for start in range(1, JSON_LINES.index("\n") - 1):
        assert by_name(JSON_LINES[start:])[0] == CELLS[1:]


ROTATED = {
    "a new first column": "".join(f"s,{line}\n" for line in CSV.splitlines()),
    "quoted, in another order": "".join(
        '"' + '","'.join(row[::-1]) + '"\n' for row in [NAMES, *CELLS]
    ),
    "semicolons": CSV.replace(",", ";"),
    "json with a mark": "\ufeff" + JSON_LINES,
    "zeek": ZEEK,
}


@pytest.mark.parametrize("first", [JSON_LINES, CSV, ZEEK], ids=["json", "csv", "zeek"])
@pytest.mark.parametrize("second", ROTATED)
def test_a_rotated_log_may_have_any_layout(first, second):
    assert by_name(first + ROTATED[second]) == (CELLS * 2, [])


def test_a_log_may_be_rotated_in_mid_line():
    row = CSV.splitlines()[1]
    for end in range(1, len(row)):
        assert by_name(CSV + row[:end] + CSV) == (CELLS * 2, ["line 8 is half-written."])


def test_a_file_whose_columns_change_their_order_is_refused(write):
    with pytest.raises(TableError, match="in another order"):
        read_table(write(CSV + ROTATED["quoted, in another order"]))


@pytest.mark.parametrize("ending", ["", ",Benign", "   Benign"])
def test_rows_without_a_header_may_lack_the_label(ending):
    text = "".join(",".join(row) + ending + "\n" for row in CELLS)
    assert by_name(text, names=[*NAMES, "label"], labels=1) == (CELLS, [])


def test_a_quotation_that_the_stream_ends_in_is_reported():
    assert by_name(CSV + '9,"open\n') == (
        CELLS,
        ["line 8 has a quotation mark that is not closed, or not doubled inside a quoted cell."],
    )


def test_a_key_may_be_half_of_a_character(write):
    assert list(read_table(write('{"\\udc00": 1}\n'))) == ["\\udc00"]


def test_rows_of_digits_are_no_header_of_numbered_columns(write):
    assert len(read_table(write("0,1,2\n5,6,7\n2,0,1\n1,1,0\n"))) == 3


def test_a_bad_unit_of_utf_16_costs_only_its_line():
    data, skipped = CSV.replace("n2", "\udc00").encode("utf-16", "surrogatepass"), []
    assert (
        cells_of(stream_rows(Trickle(data), "utf-16", skipped.append, NAMES))
        == CELLS[:2] + CELLS[3:]
    )
    assert len(skipped) == 1


def test_a_stream_outlives_records_with_too_many_keys():
    records = [
        {f"{n}-{k}": 1 for k in range(width)} for n, width in enumerate([3000, 3000, 6000, 1])
    ]
    source, skipped = io.BytesIO("\n".join(map(json.dumps, records)).encode()), []
    assert sum(map(len, stream_rows(source, "utf-8", skipped.append, NAMES))) == 4
    assert not skipped


def test_a_cut_envelope_of_many_records_is_refused(write):
    with pytest.raises(TableError, match="not valid JSON"):
        open_table(write(json.dumps({"Records": EVENTS})[:-30]))


@pytest.mark.parametrize("text", [JSON_LINES, ZEEK, W3C, ACCESS, SYSLOG], ids=range(5))
@pytest.mark.parametrize("size", [211, 307])
def test_a_log_reads_alike_in_blocks_of_any_size(write, monkeypatch, text, size):
    expected = cells_of(open_table(write(text)).batches()) * 9
    monkeypatch.setattr(files, "BATCH_BYTES", size)
    assert cells_of(open_table(write(text * 9)).batches()) == expected


def test_a_later_fields_line_starts_a_new_layout(write):
    frame = read_table(write("#Fields: a b\n1 2\n#Fields: c a\nx 3\n"))
    assert frame.astype(object).fillna(0).to_dict("list") == {
        "a": [1, 3],
        "b": [2, 0],
        "c": [0, "x"],
    }


@pytest.mark.parametrize("inner", ["#fields\tx", ",".join(NAMES[:3]), "{}"])
def test_a_line_inside_a_quoted_cell_starts_no_layout(inner):
    cells, skipped = by_name(CSV.replace("n2", f'"a\n{inner}\nb"'))
    assert ([row[3] for row in cells][2:4], skipped) == ([f"a\n{inner}\nb", "n3"], [])


def test_two_stray_quotation_marks_swallow_no_rows_of_a_stream():
    text, skipped = CSV.replace("n1", '"cut').replace("n4", '15"'), []
    rows = cells_of(stream_rows(io.BytesIO(text.encode()), "utf-8", skipped.append, NAMES))
    assert ([row[3] for row in rows], len(skipped)) == (["n0", "n2", "n3", '15"', "n5"], 1)


@pytest.mark.parametrize("between", ["#Version: 2\n", "a,b,c,d,e," + CSV.split("\n")[0] + "\n"])
def test_a_comment_or_a_wider_header_ends_no_stream(between):
    start = "" if between[0] == "#" else "1,2,3,4,5,"
    later = "".join(start + ",".join(row) + "\n" for row in CELLS)
    assert by_name(CSV + between + later)[0] == CELLS * 2


def test_a_zeek_log_may_end_its_lines_as_an_old_mac_does(write):
    assert cells_of(open_table(write(ZEEK.replace("\n", "\r"))).batches()) == CELLS


def test_the_decimal_mark_is_judged_where_a_column_first_has_one(write, monkeypatch):
    monkeypatch.setattr(files, "BATCH_BYTES", 1000)
    frame = read_table(write("n;kind\n" + "7;a\n" * 1000 + "0,5;a\n1,250;a\n"))
    assert frame["n"].tolist()[-2:] == [0.5, 1.25]
