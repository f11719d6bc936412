import numpy as np
import pandas as pd

from helpers.data import data_folder
from helpers.data.inventory import list_data, readable_size
from helpers.data.stand_ins import write_kdd_stand_in, write_kitsune_stand_in


def test_every_state_of_a_file_is_listed(folder, publish):
    write_kdd_stand_in(folder, "10_percent", rows=20)
    write_kitsune_stand_in(folder, "mirai", rows=20)
    (write_kitsune_stand_in(folder, "fuzzing", rows=20) / "Fuzzing_labels.csv.gz").unlink()
    (folder / "kdd99" / "corrected.gz").write_text("<html>")
    (folder / "adbench").mkdir()
    for name in ("6_cardio", "4_breastw"):
        np.savez(folder / "adbench" / name, X=[[1], [2]], y=[0, 1])
    publish("adbench", "cardio", rows=2, counts={"anomalies": 1})

    listed = pd.DataFrame(list_data(), columns=["name", "status", "size", "command"]).set_index(
        "name"
    )
    expected = {
        "KDD'99 10%": "simulated",
        "KDD'99 corrected": "unreadable",
        "KDD'99 full": "missing",
        "Kitsune Mirai": "simulated",
        "Kitsune Fuzzing": "incomplete",
        "ADBench cardio": "official",
        "ADBench breastw": "excerpt",
        "UCI Zoo": "official",
    }
    assert listed.loc[list(expected), "status"].to_dict() == expected
    assert listed.loc["KDD'99 full", "command"] == "anomalybook data get kdd99-full"
    assert (listed["command"] == "").equals(listed["status"] == "official")


def test_listing_does_not_create_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path / "absent"))
    assert {status for _, status, *_ in list_data()} == {"missing", "official"}
    assert not data_folder().exists()


def test_the_default_folder_is_in_the_users_cache(monkeypatch):
    monkeypatch.delenv("ANOMALYBOOK_DATA")
    assert "anomalybook" in data_folder().parts


def test_sizes_are_readable():
    sizes = [readable_size(size) for size in (300, 2_144_903, 40_000_000, 18 * 10**9)]
    assert sizes == ["0.3 kB", "2.1 MB", "40 MB", "18 GB"]
