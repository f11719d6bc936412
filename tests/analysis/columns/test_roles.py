"""Roles, and the features that they give in any format."""

import json
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model
from helpers.analysis.options import Options
from helpers.analysis.run import detect_files
from helpers.data.tables import TableError

ROWS = 400
N = np.arange(ROWS)
RNG = np.random.default_rng(0)


@pytest.fixture
def opened(tmp_path):
    numbers = count()

    def opened(content):
        path = tmp_path / f"table{next(numbers)}"
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if callable(content):
            with path.open("wb") as file:
                content(file)
        else:
            path.write_text(content, encoding="utf-8")
        return path

    return opened


def columns_of(path, to_score=(), **options):
    """Return the columns of a model that learns from `path`."""
    files = {"files": to_score, "train": [path]} if to_score else {"files": [path]}
    out = path.with_suffix(".out")
    return detect_files(Options(**files, out=out, report=False, **options)).model.columns


@pytest.fixture
def features(features_of):
    def features(path, columns):
        frame = features_of(path, columns)
        return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))

    return features


@pytest.fixture
def roles(opened):
    def roles(columns, baseline=False, **options):
        frame = pd.DataFrame(
            {"bytes": np.random.default_rng(1).integers(900, size=ROWS), **columns}
        )
        found = columns_of(opened(frame), [opened(frame)] * baseline, method="kmeans", **options)
        return {column.name: column.role for column in found if column.name in columns}

    return roles


def test_ids_and_times_are_set_aside(roles):
    columns = {
        "Unnamed: 0": N,
        "ticket": RNG.permutation(N) + 5000,
        "uid": [f"C{x:x}" for x in RNG.integers(2**40, size=ROWS)],
        "token": np.repeat([f"a{x:x}" for x in RNG.integers(2**60, size=ROWS // 2)], 2),
        "processId": RNG.integers(300, 310, ROWS),
        "src_port": RNG.integers(1024, 65536, ROWS),
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(N // 50, unit="D"),
        "written": "31.01.24 10:0" + pd.Series(N // 50).astype(str),
        "day": 20240101 + N // 20,
        "stamp": 20240131100000 + RNG.integers(0, 60, ROWS),
        "start": 45_000 + RNG.random(ROWS).round(5),
        "login_time": 1.7e12 + RNG.uniform(0, 1e8, ROWS),
        "zeit": np.sort(1.7e9 + RNG.uniform(0, 1e5, ROWS)),
        "time": np.sort(RNG.uniform(0, 60, ROWS)),
        "timestamp": RNG.uniform(0, 60, ROWS),
        "sensor": ["web-1"] * ROWS,
    }
    assert roles(columns) == dict.fromkeys(columns, "set aside")


def with_extreme(values):
    return np.append(np.sort(values)[:-1], 1000 * values.max())


def test_size_order_or_name_alone_makes_no_clock(roles):
    columns = {
        "rss": RNG.normal(1.5e9, 1e5, ROWS).round(),
        "heap": with_extreme(RNG.normal(1.5e9, 1e5, ROWS)),
        "cpu_time_ns": RNG.normal(1.5e9, 1e7, ROWS).round(),
        "response_time": np.sort(RNG.exponential(1, ROWS)),
        "time": with_extreme(RNG.uniform(1, 2, ROWS)),
        "spend_to_date": RNG.integers(100, 200, ROWS),
        "start_price": np.sort(RNG.uniform(1, 9, ROWS)),
        "number_of_files": RNG.permutation(10**5)[:ROWS],
        "heat_index": with_extreme(RNG.permutation(10**4)[:ROWS]),
        "duration": [f"0:{n % 60:02}:07" for n in N],
        "failures": 0 * N,
    }
    assert roles(columns) == dict.fromkeys(columns, "number")


def test_codes_and_recurring_names_are_categories_and_varied_names_are_text(roles):
    categories = {
        "dstPort": RNG.choice([22, 80, 443], ROWS),
        "tcp_flags_tc": RNG.choice([12, 14], ROWS),
        "dst_ip_int": RNG.choice([167772161, 3232235777], ROWS),
        "mac": RNG.choice(["00:11:22:33:44:55", "00:50:56:ab:cd:ef"], ROWS),
        "release": RNG.choice(["1.2.30", "1.3.11"], ROWS),
        "host": [f"pc-{n % 130}" for n in N],
        "status": [200] * ROWS,
    }
    text = {
        "message": [f"user {n} could not log in" for n in N],
        "query": [f"www.site{n}.example" for n in N],
    }
    expected = dict.fromkeys(categories, "category") | dict.fromkeys(text, "text")
    assert roles(categories | text) == expected


def test_a_long_list_of_hosts_that_all_recur_is_a_category(opened):
    frame = pd.DataFrame({"host": [f"pc-{n:03}" for n in RNG.integers(600, size=5000)], "n": 1})
    assert columns_of(opened(frame))[0].role == "category"


def test_parties_are_marked_unless_the_user_chose_them(opened):
    frame = pd.DataFrame(
        {"a": ["10.0.0.1", "::1"], "userName": ["x", "y"], "user_agent": ["p", "q"]}
    )
    table = opened(pd.concat([frame] * 10))
    assert [column.part == "who" for column in columns_of(table)] == [True, True, False]
    assert columns_of(table, categorical=["a"])[0].part == "what"


@pytest.mark.parametrize("nothing", ["", "-", "NaN"])
def test_a_value_in_a_column_that_was_empty_reaches_the_model(opened, features, nothing):
    columns = columns_of(opened(pd.DataFrame({"n": N % 7, "error": nothing})))
    later = pd.DataFrame({"n": 1, "error": ["", "-", "null", "17", "denied"]})
    assert features(opened(later), columns)["error"].tolist() == ["", "", "", "17", "denied"]
    assert features(opened(later[["n"]]), columns)["error"].tolist() == [""] * 5


def test_a_key_that_no_record_has_is_an_empty_column(opened, features):
    def lines(*records):
        return opened("".join(json.dumps(record) + "\n" for record in records))

    today = lines({"n": 1, "error": "denied"})
    columns = columns_of(lines(*[{"n": 1, "tls": "1.2a"}, {"n": 2}] * 9), [today])
    assert features(today, columns).to_dict("list") == {"error": ["denied"], "n": [1], "tls": [""]}
    with pytest.raises(DetectError, match="lacks 'n'"):
        features(lines({"other": 1}), columns)


STAGE = np.where(N % 20 == 0, np.where(N % 40 == 0, "Recon", "Exfil"), "Benign")
BAD = STAGE != "Benign"


def test_restatements_of_the_label_are_set_aside(roles):
    columns = {
        "Activity": np.where(BAD, "Scan", "Normal"),
        "remark": np.where(BAD & (N > 100), "seen by the red team", "normal traffic"),
        "Signature": np.where(BAD, np.where(N % 3, "APT", "kiddie"), ""),
        "Traffic": np.where(BAD, "odd", "regular"),
        "info": np.char.add(RNG.choice(["tcp|", "udp|"], ROWS), STAGE),
        "y": BAD.astype(int),
        "is_bad": BAD,
        "stage_code": pd.factorize(STAGE)[0] * 10,
        "k": pd.factorize(STAGE)[0],
        "category": np.where(BAD, "dos", RNG.choice(["web", "mail"], ROWS)),
        "NST_M_Label": RNG.choice(["a", "b"], ROWS),
    }
    found = roles(columns | {"Stage": STAGE}, label="Stage")
    assert found == dict.fromkeys([*columns, "Stage"], "set aside")


def test_honest_predictors_are_kept(roles):
    columns = {
        "failed": BAD | (N % 11 == 0),
        "dst_port": np.where(BAD, 22, RNG.choice([80, 443], ROWS)),
        "service": np.where(BAD, RNG.choice(["irc", "ftp"], ROWS), "http"),
        "team": np.where(BAD, "ops", RNG.choice(["web", "mail"], ROWS)),
        "priority": np.where(N % 23 == 0, "high", "normal"),
        "packets": np.where(BAD, 900, 3) + N % 3,
        "category": RNG.choice(["web", "mail"], ROWS),
    }
    assert "set aside" not in set(
        list(roles(columns | {"Stage": STAGE}, label="Stage").values())[:-1]
    )


def test_a_copy_of_the_label_is_set_aside_though_it_is_named_like_a_code(roles):
    columns = {"status": BAD.astype(int), "code": np.where(BAD, "x7", ""), "Stage": STAGE}
    assert set(roles(columns, label="Stage").values()) == {"set aside"}


def test_lengths_of_time_are_numbers_and_times_of_day_are_not(roles):
    seconds = np.random.default_rng(3).integers(1, 600, ROWS)
    columns = {
        "talk": [f"0:{n // 60:02}:{n % 60:02}" for n in seconds],
        "duration": [f"{n // 60}:{n % 60:02}" for n in seconds],
        "speed": [f"{n} kB/s" if n % 9 else f"{n} MB/s" for n in seconds],
        "Uhrzeit": [f"00:{n // 60:02}:{n % 60:02}" for n in np.sort(seconds)],
        "Hora": [f"{n % 24:02}:{n % 60:02}:00" for n in seconds],
    }
    assert [*roles(columns).values()] == ["number"] * 3 + ["set aside"] * 2


@pytest.mark.parametrize("values", [("a", "b"), (7, 3), (True, False)])
def test_a_column_that_maps_onto_the_label_is_set_aside_unless_asked_for(run, make_flows, values):
    flows = make_flows(attacks=20)
    flows["grp"] = np.where(flows["label"] == "attack", *values)
    assert "grp (restates the label" in run(flows, "--label", "label").said
    assert "restates" not in run(flows, "--label", "label", "--categorical", "grp").said


def test_a_baseline_of_normal_rows_does_not_keep_their_other_labels(roles):
    columns = {"Activity": "Normal", "tactic": "", "Stage": "Benign"}
    found = roles(columns, label="Stage", baseline=True)
    assert found == dict.fromkeys(columns, "set aside")


def events():
    rng = np.random.default_rng(2)
    return pd.DataFrame(
        {
            "id.resp_p": rng.choice([443, 3389, 50_000], 60),
            "service": rng.choice(["http", "dns", None], 60),
            "duration": rng.integers(1, 40_000, 60) / 1000,
            "bytes": np.where(np.arange(60) % 9, rng.integers(1, 3000, 60), np.nan),
            "local": rng.random(60) < 0.5,
            "tags": [[[], ["a"], ["a", "b"]][n] for n in rng.integers(3, size=60)],
        }
    )


def as_text(frame, number, truths, empty, joint):
    def cell(value):
        if isinstance(value, list):
            return joint.join(value) or "(empty)"
        if isinstance(value, bool):
            return truths[value]
        return empty if pd.isna(value) else value if isinstance(value, str) else number(value)

    return frame.astype(object).map(cell)


def zeek(frame):
    text = as_text(frame, "{:g}".format, "FT", "-", ",").to_csv(sep="\t", index=False, header=False)
    types = "port\tstring\tinterval\tcount\tbool\tset[string]"
    return "#fields\t" + "\t".join(frame) + f"\n#types\t{types}\n{text}"


def dashboard(frame, german=False):
    swap = str.maketrans(",.", ".," if german else ",.")
    text = as_text(frame, lambda n: f"{n:,g}".translate(swap), ("false", "true"), "-", ", ")
    return text.to_csv(index=False, sep=";" if german else ",")


def json_lines(frame):
    records = json.loads(frame.to_json(orient="records"))
    return "".join(
        json.dumps({k: v for k, v in r.items() if v is not None}) + "\n" for r in records
    )


FORMATS = {
    "Zeek": zeek,
    "JSON": json_lines,
    "Parquet": lambda frame: frame.to_parquet,
    "workbook": lambda frame: (
        lambda file: frame.assign(tags=frame["tags"].str.join(",")).to_excel(
            file, index=False, engine="openpyxl"
        )
    ),
    "dashboard": dashboard,
    "German dashboard": lambda frame: dashboard(frame, german=True),
}


def test_the_same_events_give_the_same_features_in_any_format(opened, features):
    tables = {name: opened(write(events())) for name, write in FORMATS.items()}
    expected = events().assign(
        local=lambda frame: frame["local"].astype(str).str.lower(),
        tags=lambda frame: frame["tags"].str.join(","),
    )
    expected = expected.fillna({"service": ""}).astype(
        dict.fromkeys(["id.resp_p", "service", "local", "tags"], "str")
    )
    for trained, table in tables.items():
        columns = columns_of(table)
        for name, later in tables.items():
            found = features(later, columns)
            assert_frame_equal(found, expected, check_like=True, obj=f"{name} after {trained}")


@pytest.mark.parametrize("name", ["dashboard", "German dashboard"])
def test_a_row_alone_reads_as_it_did_in_its_file(opened, features, name):
    frame = events()
    table = opened(FORMATS[name](frame))
    columns = columns_of(table)
    rows = [features(opened(FORMATS[name](frame[n : n + 1])), columns) for n in range(20)]
    assert_frame_equal(pd.concat(rows, ignore_index=True), features(table, columns)[:20])


def test_whole_numbers_in_the_thousands_stay_so_in_another_locale(opened, features):
    columns = columns_of(opened(pd.DataFrame({"n": N * 7 % 1900, "s": N % 3 + 0.5})))
    assert features(opened("n;s\n1.601;1\n667;2\n"), columns)["n"].tolist() == [1601, 667]
    with pytest.raises(TableError, match="'s', the comma of '1,250'"):
        features(opened("n;s\n1;1,250\n667;2\n"), columns)


def test_columns_of_version_1_are_read_as_then(opened, features):
    text = "n\tlocal\tservice\tparents   label\n" + "1284\tT\t-\t-   a\n" * 9
    stored = load_model(Path(__file__).parents[1] / "stored_models/version_1/kmeans.zip").columns
    number, category = (next(c for c in stored if c.role == r) for r in ("number", "category"))
    names = "local", "service", "parents   label"
    columns = [replace(number, name="n"), *(replace(category, name=name) for name in names)]
    found = features(
        opened(text + "156,128\tT\t-\t-   a\n9.4 G\tT\t-\t-   a\n1.601\tT\t-\t-   a\n"), columns
    )
    np.testing.assert_array_equal(found["n"][9:], [156_128, np.nan, 1.601])
    assert found.iloc[0].drop("n").tolist() == ["T", "-   a", "-"]


def test_hundreds_of_rare_keys_become_three_features(opened, features):
    def lines(records):
        return opened("".join(json.dumps(record) + "\n" for record in records))

    today = lines([{"n": 1, "k3": 4, "k5": -9e9}, {"n": 2, "error": "denied"}, {"n": 3}])
    columns = columns_of(lines({"n": n % 7, f"k{n % 250}": n % 9} for n in range(500)), [today])
    assert features(today, columns).to_dict("list") == {
        "n": [1, 2, 3],
        "(rare columns filled)": [2, 1, 0],
        "(largest rare number)": [9e9, 0, 0],
        "(newly filled column)": ["", "error", ""],
    }
