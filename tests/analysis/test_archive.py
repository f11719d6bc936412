import io
import json
import pkgutil
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from helpers.analysis import DetectError, archive
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.archive.classes import CLASSES
from helpers.analysis.archive.encoding import encode
from helpers.analysis.archive.records import build, describe
from helpers.detectors import DETECTORS, VARIANTS, make_detector

STORED = Path(__file__).parent / "stored_models"
MODELS = sorted(STORED.glob("version_*/*.zip"))


def test_every_method_has_a_stored_model():
    stored = {path.stem for path in (STORED / f"version_{archive.VERSION}").glob("*.zip")}
    assert stored >= set(DETECTORS | VARIANTS), "Run stored_models/write.py."


def test_every_class_of_the_format_is_in_a_stored_model():
    indexes = "".join(zipfile.Path(path, "model.json").read_text("utf-8") for path in MODELS)
    current = {name for name, path in CLASSES.items() if ".version_" not in path}
    assert current <= set(re.findall(r'"class": "(.*?)"', indexes))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_still_give_their_results(run, path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = run(path.parent / "rows.csv", "--model", path, "--no-report").scores
    np.testing.assert_allclose(found["anomaly_score"], expected["anomaly_score"], 1e-9, 1e-12)
    assert found["is_anomaly"].equals(expected["is_anomaly"])


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_model_can_be_saved_again(path, tmp_path):
    save_model(load_model(path), tmp_path / "model.zip")
    assert load_model(tmp_path / "model.zip").threshold.value == load_model(path).threshold.value


@pytest.mark.parametrize("name", DETECTORS | VARIANTS)
def test_a_detector_scores_alike_without_its_settings(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.lognormal(size=90), "kind": rng.choice(["a", "b"], 90)})
    fitted = make_detector(name, **({"steps": 20} if name == "vae-dose" else {}))
    fitted.fit(frame, (frame["size"] > 2).astype(int))
    record = describe(fitted)
    encode(record, [])
    record.settings = dict.fromkeys([*record.settings, "since_removed"], "unusable")
    rebuilt, new = build(record), frame.assign(size=frame["size"] ** 3)
    np.testing.assert_array_equal(rebuilt.anomaly_score(new), fitted.anomaly_score(new))
    np.testing.assert_array_equal(rebuilt.is_anomaly(new), fitted.is_anomaly(new))


# These only keep arithmetic finite.
NOT_PART_OF_A_SCORE = r"^_?(LIMIT|FAR|FARTHEST|FLOAT32_MAX)$"


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_no_constant_in_the_code_changes_a_stored_models_scores(path, monkeypatch, features_of):
    def scores():
        model = load_model(path)
        rows = model.inputs(features_of(path.parent / "rows.csv", model.columns))
        numbers = rows.select_dtypes(float)
        moved = [rows.assign(**(numbers * factor)) for factor in (1, 0.5, 2, 1e3)]
        return model.detector.anomaly_score(pd.concat(moved))

    expected = scores()
    for name, module in list(sys.modules.items()):
        if name.startswith(("helpers.detectors.", "helpers.features.", "helpers.fuzzy.")):
            for key, value in list(vars(module).items()):
                if isinstance(value, float) and not re.search(NOT_PART_OF_A_SCORE, key):
                    monkeypatch.setattr(module, key, value * 0.7)
    np.testing.assert_array_equal(scores(), expected)


def test_an_old_rule_book_still_prints_its_rules_and_cannot_be_refitted():
    rule_book = load_model(STORED / "version_1" / "ifrscad.zip").detector
    rows = pd.read_csv(STORED / "version_1" / "rows.csv")
    query = f"SELECT {rule_book.to_sql('anomaly')} FROM rows"
    flags = duckdb.from_df(rows).query("rows", query).fetchall()
    assert [*np.ravel(flags)] == [*pd.read_csv(STORED / "version_1" / "ifrscad.csv")["is_anomaly"]]
    assert len(json.loads(rule_book.to_json())) == len(rule_book.to_text().splitlines()) - 1 == 10
    with pytest.raises(TypeError, match="can only score"):
        rule_book.fit([[0.0]], [0])


def test_a_new_process_scores_alike_without_torch(run, make_flows, tmp_path):
    make_flows(attacks=2).to_csv(tmp_path / "a.csv", index=False)
    first = run(tmp_path / "a.csv", "--method", "vae-dose")
    program = (
        "import sys; from helpers.cli import app\n"
        "assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)\n"
        "try: app()\n"
        "finally: assert 'torch' not in sys.modules"
    )
    arguments = ["detect", tmp_path / "a.csv", "--model", first.model, "--out", tmp_path / "again"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    assert (tmp_path / "again/scores.csv").read_bytes() == (first.out / "scores.csv").read_bytes()


def test_the_allowed_classes_exist_and_are_ours():
    for path in CLASSES.values():
        assert pkgutil.resolve_name(path).__module__ == path.partition(":")[0]
        assert path.startswith("helpers.")


@pytest.fixture
def members():
    with zipfile.ZipFile(STORED / "version_1" / "iforest.zip") as stored:
        return {name: stored.read(name) for name in stored.namelist()}


def refusal(members, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    with pytest.raises(DetectError, match="not a usable model file") as caught:
        load_model(tmp_path / "model.zip")
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": "one"', "no format version 'one'"),
        ('"anomalybook model"', '"other"', "another format"),
        ('"class": "tree"', '"class": "builtins:print"', "unknown class 'builtins:print'"),
        ('"trees_"', '"__class__"', "no attribute 'trees_'"),
        ('"role": "number"', '"role": "category"', "columns do not agree"),
        ('"centre": ', '"centre": 9', "does not give the scores"),
    ],
)
def test_an_altered_index_is_refused(members, tmp_path, old, new, message):
    members["model.json"] = members["model.json"].decode().replace(old, new)
    assert message in refusal(members, tmp_path)


def test_a_newer_format_is_named_as_such(members, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as file:
        file.writestr(
            "model.json", members["model.json"].replace(b'"version": 1', b'"version": 99')
        )
    with pytest.raises(DetectError, match=r"newer anomalybook.*version 99.*Upgrade"):
        load_model(tmp_path / "model.zip")


def test_a_pickled_array_is_refused(members, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"a": 1}]), allow_pickle=True)
    assert "allow_pickle=False" in refusal(members | {"arrays/0.npy": pickled.getvalue()}, tmp_path)


def test_other_damage_is_refused(members, tmp_path, monkeypatch):
    assert "it lacks" in refusal({"model.json": members["model.json"]}, tmp_path)
    assert "it lacks" in refusal({"model.json": json.dumps({})}, tmp_path)
    assert refusal({"sheet.xml": ""}, tmp_path).endswith(": it lacks model.json.")
    with pytest.raises(DetectError, match="is a folder"):
        load_model(tmp_path)
    (tmp_path / "cut.zip").write_bytes(MODELS[0].read_bytes()[:-30])
    with pytest.raises(DetectError, match="not a zip file"):
        load_model(tmp_path / "cut.zip")
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    assert "unpacks to over" in refusal(members, tmp_path)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_models_detector_gives_the_commands_flags(path, features_of):
    model = load_model(path)
    rows = model.inputs(features_of(path.parent / "rows.csv", model.columns))
    expected = pd.read_csv(path.with_suffix(".csv"))["is_anomaly"]
    assert model.detector.is_anomaly(rows).tolist() == expected.tolist()


def test_a_model_of_a_table_without_a_header_reads_such_lines_as_a_table(run, tmp_path):
    rows = [f"Mar 14 10:00:{n % 60:02} fw src=10.0.0.{n % 9} {n * 37 % 101}" for n in range(200)]
    (tmp_path / "table.tsv").write_text("\n".join(rows).replace(" ", "\t") + "\n")
    (tmp_path / "lines.log").write_text("\n".join(rows) + "\n")
    first = run(tmp_path / "table.tsv")
    assert run(tmp_path / "lines.log", "--model", first.model).scores.equals(first.scores)
