import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from pandas.testing import assert_frame_equal
from scipy.io import arff

from helpers.data.tables import TableError, open_table, read_table
from helpers.data.tables.known import answer_columns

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
    assert list(answer_columns(list(frame))) == answers
