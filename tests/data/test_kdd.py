import gzip

import pytest

from helpers.data import DataError, load_kdd99, load_nsl_kdd
from helpers.data.kdd import KDD_FEATURES, NSL_KDD_COLUMNS


def record(protocol="tcp", src_bytes=181, label="normal."):
    counts, rates = ["0"] * 16 + ["8", "9"], ["0.25"] * 7 + ["9", "9"] + ["0.50"] * 8
    return ",".join(["0", protocol, "http", "SF", str(src_bytes), "5450", *counts, *rates, label])


RECORDS = f"{record()}\n{record('icmp', 1032, 'smurf.')}\n"


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def test_columns_are_named_and_typed(folder):
    save(folder, "kdd99/corrected.gz", gzip.compress(RECORDS.encode()))
    data = load_kdd99("corrected")
    assert tuple(data.features) == KDD_FEATURES
    assert data.features.dtypes.astype(str).value_counts().to_dict() == {
        "int64": 23,
        "float64": 15,
        "category": 3,
    }
    shown = ["protocol_type", "src_bytes", "srv_count", "serror_rate", "dst_host_srv_rerror_rate"]
    assert data.features.loc[1, shown].tolist() == ["icmp", 1032, 9, 0.25, 0.5]
    assert data.labels.tolist() == [0, 1]
    assert data.classes.tolist() == ["normal", "smurf"]


@pytest.mark.parametrize(
    ("rows", "normal", "status"), [(2, 1, "official"), (3, 1, "excerpt"), (2, 2, "excerpt")]
)
def test_status_goes_by_row_and_label_counts(folder, publish, rows, normal, status):
    publish("kdd99", "10_percent", rows=rows, counts={"normal": normal})
    save(folder, "kdd99/kddcup.data_10_percent_corrected", RECORDS.encode())
    assert load_kdd99().status == status


def test_each_part_has_its_own_status(folder):
    save(folder, "kdd99/kddcup.data_10_percent", RECORDS.encode())
    statuses = [load_kdd99(part).status for part in ("10_percent", "corrected", "full")]
    assert statuses == ["excerpt", "simulated", "simulated"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: ",".join(NSL_KDD_COLUMNS) + "\n" + text,
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("181", "181.0") + "," * 42 + "\n\n",
    ],
    ids=["crlf", "byte-order mark", "header", "spaces", "spreadsheet"],
)
def test_difficulty_is_no_feature_however_the_file_was_saved(folder, resave):
    text = RECORDS.replace(".\n", ",21\n")
    save(folder, "nsl-kdd/KDDTrain+.txt", text.encode())
    original = load_nsl_kdd()
    assert tuple(original.features) == KDD_FEATURES
    save(folder, "nsl-kdd/KDDTrain+.txt", resave(text).encode())
    assert load_nsl_kdd().source == original.source


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(RECORDS.encode() * 50)[:-20], "[Tt]runcated"),
        (RECORDS.encode(), "zlib"),
        (gzip.compress(RECORDS.encode()[:-30]), "Expected 42 columns"),
        (gzip.compress(RECORDS.replace(",", ";").encode()), "separated by commas"),
        (gzip.compress(record(src_bytes="").encode() + b"\n"), "row 1 has no value for src_bytes"),
        (gzip.compress(RECORDS.replace("0.25", "inf").encode()), "serror_rate = inf, not a finite"),
        (gzip.compress(record(protocol="6").encode() + b"\n"), "protocol_type = 6, not tcp"),
        (gzip.compress(record(label="0").encode() + b"\n"), "labels are not names"),
    ],
    ids=["cut gzip", "not gzip", "cut line", "semicolons", "gap", "inf", "encoded", "0/1 labels"],
)
def test_a_corrupt_file_is_an_error_and_never_a_stand_in(folder, content, cause):
    save(folder, "kdd99/corrected.gz", content)
    with pytest.raises(DataError, match=f"corrected.gz.*{cause}"):
        load_kdd99("corrected")
