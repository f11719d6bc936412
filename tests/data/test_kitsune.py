import gzip

import numpy as np
import pytest

from helpers.data import DataError, kitsune, kitsune_captures, load_kitsune
from helpers.data.kitsune import sample_mask

ROWS = 60
LABELS = [int(row % 3 == 0) for row in range(ROWS)]


def save(folder, stem="os_scan/OS_Scan", ending=".csv.gz", rows=ROWS, mirai=False):
    """Write a capture whose first feature is the packet's label, and second its position."""
    features = [f"{LABELS[row]},{row}" + ",0.5" * 113 for row in range(rows)]
    labels = ['"","x"'] + [f'"{row + 1}",{label}' for row, label in enumerate(LABELS)]
    if mirai:
        features = [f"{row},{line}" for row, line in enumerate(features)]
        labels = list(map(str, LABELS))
    paths = [folder / "kitsune" / f"{stem}_{kind}{ending}" for kind in ("dataset", "labels")]
    for path, lines in zip(paths, (features, labels), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "\r\n".join(lines).encode()
        path.write_bytes(gzip.compress(content) if ending.endswith(".gz") else content)
    return paths


@pytest.mark.parametrize("max_rows", [None, 25])
@pytest.mark.parametrize(
    ("capture", "stem", "ending", "first_number"),
    [
        ("os_scan", "os_scan/OS_Scan", ".csv.gz", 1),
        ("OS Scan", "archive/OS Scan/OS_Scan", ".csv", 1),
        ("syn_dos", "syn dos", ".CSV", 1),
        ("mirai", "Mirai Botnet/Mirai", ".csv", 0),
    ],
)
def test_each_packet_gets_its_own_label_and_number(
    folder, monkeypatch, capture, stem, ending, first_number, max_rows
):
    monkeypatch.setattr(kitsune, "_CHUNK_ROWS", 7)
    save(folder, stem, ending, mirai=capture == "mirai")
    data = load_kitsune(capture, max_rows)
    assert data.features.shape == (max_rows or ROWS, 115)
    np.testing.assert_array_equal(data.labels, data.features.iloc[:, 0])
    np.testing.assert_array_equal(data.features.index, data.features.iloc[:, 1] + first_number)
    assert data.features.index.is_monotonic_increasing
    assert data.labels.index.equals(data.features.index)


def test_a_sample_of_an_official_file_is_an_excerpt(folder, publish):
    save(folder)
    assert load_kitsune("os_scan").status == "excerpt"
    publish("kitsune", "os_scan", rows=ROWS)
    first, again, other = (load_kitsune("os_scan", 30, seed).source for seed in (0, 0, 1))
    assert (first.status, first.name) == ("excerpt", "Kitsune OS Scan (30 of 60 packets)")
    assert str(first) == "OS_Scan_dataset.csv.gz (30 rows)"
    assert load_kitsune("os_scan", 60).status == "official"
    assert first == again
    assert first.fingerprint != other.fingerprint


@pytest.mark.parametrize("seed", range(20))
def test_sampling_is_proportional_and_keeps_both_classes(seed):
    rng = np.random.default_rng(seed)
    labels = (rng.permutation(500) < rng.choice([1, 5, 250, 499])).astype(int)
    size = rng.integers(2, 500)
    sample = labels[sample_mask(labels, size, seed)]
    assert len(sample) == size
    assert set(sample) == {0, 1}
    assert abs(sample.sum() - size * labels.mean()) <= 1


@pytest.mark.parametrize("max_rows", [None, 2])
def test_files_of_different_lengths_are_never_paired(folder, max_rows):
    save(folder, rows=ROWS - 1)
    with pytest.raises(DataError, match=r"59 rows .* 60 labels"):
        load_kitsune("os_scan", max_rows)


def test_labels_sorted_on_their_own_are_refused(folder):
    _, labels = save(folder, ending=".csv")
    header, *lines = labels.read_text().splitlines()
    labels.write_text("\n".join([header, *sorted(lines)]))
    with pytest.raises(DataError, match="not in increasing order"):
        load_kitsune("os_scan")


def test_features_without_labels_are_an_error(folder):
    save(folder)[1].unlink()
    with pytest.raises(DataError, match="OS_Scan_labels"):
        load_kitsune("os_scan")


def test_captures_are_those_present_or_else_all_nine(folder):
    assert len(kitsune_captures()) == 9
    save(folder)
    assert kitsune_captures() == ("os_scan",)


def test_a_capture_linked_from_another_disk_is_found(folder, tmp_path):
    features, _ = save(tmp_path / "disk")
    (folder / "kitsune").mkdir()
    (folder / "kitsune" / "scan").symlink_to(features.parent, target_is_directory=True)
    assert load_kitsune("os_scan").labels.tolist() == LABELS


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("", "packet 6 has no value for MI_L5_weight"), ("?", "in MI_L5_weight: inv")],
)
def test_a_bad_cell_is_pointed_at(folder, cell, cause):
    features, _ = save(folder, ending=".csv")
    features.write_text(features.read_text().replace("\n0,5,", f"\n{cell},5,"))
    with pytest.raises(DataError, match=cause):
        load_kitsune("os_scan")
