import bz2
import gzip
import json
import lzma
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import arff

from helpers.data.tables import TableError, files, open_table, read_table

FLOWS = pd.DataFrame(
    {"host": ["wéb", "db", "db"], "bytes": [1200, 15000, -3], "rate": [0.5, 1234.25, np.nan]}
)
CSV = FLOWS.to_csv(index=False).encode()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".gz", gzip.compress),
        (".GZ", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed(tmp_path, suffix, compress):
    path = tmp_path / f"flows.csv{suffix}"
    path.write_bytes(compress(CSV))
    assert_frame_equal(read_table(path), FLOWS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("compress", [bytes, partial(pa.compress, codec="zstd", asbytes=True)])
def test_batches_may_end_inside_a_character(tmp_path, monkeypatch, encoding, compress):
    frame = pd.DataFrame({"n": range(60), "word": ["上海한" * (n + 1) for n in range(60)]})
    (tmp_path / "a").write_bytes(compress(frame.to_csv(index=False).encode(encoding)))
    monkeypatch.setattr(files, "BATCH_BYTES", 301)
    assert_frame_equal(read_table(tmp_path / "a", encoding=encoding), frame)


def test_a_truncated_archive_is_refused(tmp_path):
    path = tmp_path / "flows.csv.gz"
    path.write_bytes(gzip.compress(CSV * 1000)[:-12])
    with pytest.raises(TableError, match=r"flows\.csv\.gz: it cannot be read"):
        read_table(path)


def test_zip_of_one_file(tmp_path):
    path = tmp_path / "flows.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("flows.csv", CSV)
    assert_frame_equal(read_table(path), FLOWS)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", CSV)
    with pytest.raises(TableError, match="holds 2 files"):
        read_table(path)


@pytest.mark.parametrize("orient", ["columns", "split", "records", "table"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    flows = pd.concat([FLOWS] * 20, ignore_index=True)
    flows.to_json(tmp_path / "flows.json", orient=orient)
    assert_frame_equal(read_table(tmp_path / "flows.json")[list(flows)], flows)


def test_parquet(tmp_path):
    FLOWS.to_parquet(tmp_path / "flows.parquet")
    assert_frame_equal(read_table(tmp_path / "flows.parquet"), FLOWS)


def test_parquet_keeps_every_digit_and_nested_values(tmp_path):
    floats = np.random.default_rng(0).lognormal(0, 30, 50)
    columns = {"x": floats, "id": np.full(50, 2**63 + 1, np.uint64), "tags": [["a", "b"]] * 50}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    frame = read_table(tmp_path / "a.parquet")
    assert frame["x"].tolist() == floats.tolist()
    assert frame["id"][0] == 2**63 + 1
    assert frame["tags"][0] == '["a", "b"]'


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Flows")
    rows = FLOWS.astype(object).where(FLOWS.notna(), None).to_numpy().tolist()
    for row in (["Monday's flows"], [], list(FLOWS), rows[0], [], *rows[1:]):
        sheet.append(row)
    workbook.save(tmp_path / "flows.xlsx")
    frame = read_table(tmp_path / "flows.xlsx")
    assert_frame_equal(frame, FLOWS)
    assert any("only 'Flows' was read" in note for note in frame.attrs["notes"])


def test_json_lines_with_nested_and_late_keys(tmp_path):
    objects = [{"a": 1, "to": {"port": 80}}] * 300 + [{"to": {"port": 22}, "late": "x", "a": None}]
    (tmp_path / "a.log").write_text("\n\n".join(map(json.dumps, objects)))
    frame = read_table(tmp_path / "a.log")
    assert list(frame) == ["a", "to.port", "late"]
    assert frame.iloc[-1].fillna("gap").tolist() == ["gap", 22, "x"]


def test_arff_agrees_with_scipy(tmp_path):
    path = tmp_path / "a.arff"
    path.write_text(
        "% comment\n@RELATION r\n@attribute 'sent bytes' real\n@attribute land {0,1}\n"
        "@attribute kind {'a b',c}\n@data\n1.5,0,'a b'\n% more\n?,1,c\n"
    )
    expected, frame = arff.loadarff(path)[0], read_table(path)
    np.testing.assert_array_equal(frame["sent bytes"], expected["sent bytes"])
    for name in ("land", "kind"):
        assert frame[name].tolist() == expected[name].astype(str).tolist()


def test_sparse_and_escaped_arff(tmp_path):
    (tmp_path / "a.arff").write_text(
        "@relation r\n@attribute x numeric\n@attribute y {p,q}\n@attribute z string\n@data\n"
        "{0 7, 2 'a, b'}\n{1 q, 2 c}\n3, q, 'it\\'s'\n"
    )
    rows = read_table(tmp_path / "a.arff").to_numpy().tolist()
    assert rows == [[7, "p", "a, b"], [0, "q", "c"], [3, "q", "it's"]]


def test_zeek(tmp_path):
    log = (
        "#separator \\x09\n#empty_field\t(empty)\n#unset_field\t-\n#path\tconn\n"
        "#fields\tid.resp_p\tduration\tagent\n#types\tport\tinterval\tstring\n"
        '80\t0.5\t"odd\n53\t-\t(empty)\n#close\t2024-01-01\n'
    )
    (tmp_path / "conn.log").write_text(log * 2)
    frame = read_table(tmp_path / "conn.log")
    assert (
        frame.astype(object).fillna(-1).to_numpy().tolist()
        == [["80", 0.5, '"odd'], ["53", -1, -1]] * 2
    )
    assert next(open_table(tmp_path / "conn.log").batches()).cells("duration")[1].as_py() == "-"


def test_several_files_match_columns_by_name(tmp_path):
    FLOWS.to_csv(tmp_path / "a.csv", index=False)
    other = FLOWS[["rate", "host", "bytes"]].rename(columns=str.upper)
    other.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",")
    both = read_table(tmp_path / "a.csv", tmp_path / "b.csv")
    assert_frame_equal(both, pd.concat([FLOWS, FLOWS], ignore_index=True))
    FLOWS[["host", "bytes"]].to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(TableError, match=r"b\.csv: it has no column 'rate'"):
        read_table(tmp_path / "a.csv", tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("ending", "answers"),
    [("", []), (",normal.", ["class"]), (",smurf,21", ["class", "difficulty"])],
)
def test_kdd_files_get_their_names(tmp_path, ending, answers):
    (tmp_path / "kdd").write_text(f"0,tcp,http,SF,181{',0' * 36}{ending}\n" * 3)
    frame = read_table(tmp_path / "kdd")
    assert frame["src_bytes"].tolist() == [181] * 3
    assert list(frame)[41:] == answers


@pytest.mark.parametrize("kind", ["gzip", "parquet", "workbook", "text"])
def test_the_content_tells_the_format_whatever_the_name(tmp_path, kind):
    path = tmp_path / "flows.xls"
    with path.open("wb") as file:
        if kind == "parquet":
            FLOWS.to_parquet(file)
        elif kind == "workbook":
            FLOWS.to_excel(file, index=False, engine="openpyxl")
        else:
            file.write(gzip.compress(CSV) if kind == "gzip" else CSV)
    assert_frame_equal(read_table(path), FLOWS)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "json"])
def test_stored_numbers_do_not_follow_the_commas_of_text(tmp_path, suffix):
    frame = pd.DataFrame({"seconds": [1.629, 2, 3.125, 7.001], "price": ["4,70", "0,5"] * 2})
    path = tmp_path / f"a.{suffix}"
    writers = {
        "parquet": frame.to_parquet,
        "xlsx": lambda path: frame.to_excel(path, index=False),
        "json": lambda path: frame.to_json(path, orient="records"),
    }
    writers[suffix](path)
    for decimal in (None, ","):
        found = read_table(path, decimal=decimal).to_dict("list")
        assert found == {"seconds": [1.629, 2, 3.125, 7.001], "price": [4.7, 0.5] * 2}


def test_nested_parquet_has_the_columns_of_the_same_json(tmp_path):
    records = [
        {
            "flow": {"to": {"port": 80, "host": "a"}, "bytes": 1.5},
            "tags": ["x"],
            "hops": [{"n": "b"}],
        },
        {"flow": {"to": None, "bytes": 2.25}, "tags": [], "hops": None},
    ] * 3
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.pq", row_group_size=4)
    (tmp_path / "a.json").write_text(json.dumps(records))
    frame = read_table(tmp_path / "a.pq")
    assert list(frame) == ["flow.to.port", "flow.to.host", "flow.bytes", "tags", "hops"]
    assert_frame_equal(frame, read_table(tmp_path / "a.json")[list(frame)])


def test_partitioned_parquet_is_one_table(tmp_path):
    frame = FLOWS.assign(site=["a b", None, "c/d"], year=2024)
    frame.to_parquet(tmp_path / "flows", partition_cols=["year", "site"])
    (tmp_path / "flows" / "_SUCCESS").touch()
    found = read_table(tmp_path / "flows").sort_values("bytes", ignore_index=True)
    assert list(found) == ["host", "bytes", "rate", "year", "site"]
    assert found["site"].fillna("").tolist() == ["c/d", "a b", ""]


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_that_unpacks_to_gigabytes_is_refused_unread(tmp_path, nested):
    column = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 100_000])
    if nested:
        column = pa.StructArray.from_arrays([column], ["body"])
    table = pa.table({"payload": column})
    pyarrow.parquet.write_table(table, tmp_path / "a.pq", compression="zstd", store_schema=False)
    with pytest.raises(TableError, match="unpacks to over"):
        read_table(tmp_path / "a.pq")


@pytest.mark.parametrize("first", ["short", None])
def test_a_repeated_long_text_among_varied_ones_is_never_unpacked(tmp_path, first):
    texts = [first, "x" * 100_000, *(f"{n:0100}" for n in range(30_000))]
    rows = np.repeat(np.arange(len(texts)), [1, 20_000] + [1] * 30_000)
    column = pa.DictionaryArray.from_arrays(
        pa.array(rows, mask=(rows == 0) & (not first)), [t or "" for t in texts]
    )
    path, pool = tmp_path / "a.pq", pa.default_memory_pool()
    pyarrow.parquet.write_table(
        pa.table({"a": column}), path, compression="zstd", store_schema=False
    )
    before = pool.total_bytes_allocated()
    with pytest.raises(TableError, match="unpacks to over"):
        read_table(path)
    assert pool.total_bytes_allocated() - before < 200_000_000


def test_parquet_with_much_varied_text(tmp_path):
    frame = pd.DataFrame({"url": [f"/{n:0100}" for n in range(30_000)], "method": "GET"})
    frame.to_parquet(tmp_path / "a.pq")
    assert_frame_equal(read_table(tmp_path / "a.pq"), frame)


STORED = pd.DataFrame(
    {
        "time": pd.to_datetime(["2024-03-01 10:00", None, "2024-03-02 11:30"], utc=True),
        "port": [80, 443, 22],
        "whole": [1.0, 2.0, 3.0],
        "share": np.float32([0.1, np.nan, 0.25]),
        "open": [True, False, True],
    }
)


def test_parquet_keeps_its_types_and_can_be_changed(tmp_path):
    STORED.astype({"port": np.int16}).to_parquet(tmp_path / "a.pq")
    frame = read_table(tmp_path / "a.pq")
    assert_frame_equal(frame, STORED)
    frame.iloc[0] = frame.iloc[2]
    assert read_table(tmp_path / "a.pq", categorical=["port"])["port"].tolist() == [
        "80",
        "443",
        "22",
    ]


def test_a_column_that_files_store_differently_is_read_through_its_text(tmp_path):
    pd.DataFrame({"seconds": [1.234, 2.5], "bytes": [1, 2]}).to_parquet(tmp_path / "a.pq")
    (tmp_path / "b.csv").write_text("seconds;bytes\n0,5;3\n")
    frame = read_table(tmp_path / "a.pq", tmp_path / "b.csv")
    assert_frame_equal(frame, pd.DataFrame({"seconds": [1.234, 2.5, 0.5], "bytes": [1, 2, 3]}))


def test_json_cells_stay_as_they_are_written(write):
    path = write('{"a": 1.50, "b": [0.5, 2], "c": 1}\n{"a": 2, "b": 1e3, "c": ' + "9" * 30 + "}\n")
    assert next(open_table(path).batches()).batch.to_pydict() == {
        "a": ["1.50", "2"],
        "b": ["[0.5, 2]", "1e3"],
        "c": ["1", "9" * 30],
    }


@pytest.mark.parametrize("lines", ['{"a": 2}, {"a": 3}', '{"a": [2\n3]}', "2"])
def test_json_lines_that_only_parse_together_are_refused(write, lines):
    with pytest.raises(TableError, match="line 2 is not one whole JSON object"):
        read_table(write(f'{{"a": 1}}\n{lines}\n{{"a": 4}}\n'))


def test_the_visible_sheet_with_most_filled_cells_is_read(tmp_path):
    workbook = openpyxl.Workbook()
    notes = workbook.active
    notes["A1"], notes["Z400"] = "note", "end"
    lookup = workbook.create_sheet("lookup")
    lookup.sheet_state = "hidden"
    for n in range(50):
        lookup.append([n, n])
    sheet = workbook.create_sheet("Flows")
    for row in (list(FLOWS), *FLOWS.astype(object).fillna("").to_numpy().tolist()):
        sheet.append(row)
    sheet["XFD3"] = sheet["B40"] = " "
    workbook.save(tmp_path / "flows.xlsx")
    assert_frame_equal(read_table(tmp_path / "flows.xlsx"), FLOWS)


@pytest.mark.parametrize(
    "rows",
    [
        "1,x % first\n2,'?'\n?,'5%'\n",
        "1\tx\n2  '?'\n? , '5%'\n",
        "1,x,{5}\n2,'?', {0.5}\n?,'5%'\n",
        "{0 1},{2}\n{0 2, 1 '?'} % sparse\n{0 ?,1 '5%'}\n",
    ],
)
def test_arff_as_weka_reads_it(write, rows):
    header = "@relation r\n@attribute a numeric % in {bytes}\n@attribute b{x,'?','5%'}\n@data %\n"
    frame = read_table(write(header + rows))
    assert frame.fillna(-1).to_dict("list") == {"a": [1, 2, -1], "b": ["x", "?", "5%"]}
