"""Write stand-ins where the loaders look, without ever replacing a file."""

import gzip
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from helpers.data.beth import BETH_COLUMNS
from helpers.data.catalogue import CATALOGUE
from helpers.data.stand_ins.beth import OFFICIAL_ROWS, simulate_beth
from helpers.data.stand_ins.kdd import simulate_kdd
from helpers.data.stand_ins.kitsune import simulate_kitsune


def write_beth_stand_in(
    folder: str | Path,
    rows: tuple[int, ...] = OFFICIAL_ROWS,
    distinct: int = 20_000,
    random_state: int = 0,
) -> Path:
    """Write the three files, of 16 columns, under ``folder/beth``, and return that folder.

    The parameters are those of `simulate_beth`, but the default is the official size.
    """
    splits = simulate_beth(rows, distinct, random_state)
    paths = _new_paths(folder, "beth", splits)
    argument = "{'name': 'simulated', 'type': 'int', 'value': 0}"
    arguments = [f"[{', '.join([argument] * count)}]" for count in range(6)]
    for path, events in zip(paths, splits.values(), strict=True):
        args = pd.Categorical.from_codes(events["argsNum"], arguments)
        table = events.assign(args=args, stackAddresses="[]")[list(BETH_COLUMNS)]
        _write_csv(path, table, ",".join(BETH_COLUMNS), quoted=True)
    return paths[0].parent


def write_kdd_stand_in(
    folder: str | Path, part: str, rows: int | None = None, random_state: int = 0
) -> Path:
    """Write a stand-in under ``folder/kdd99`` or ``folder/nsl-kdd``, and return its file."""
    table = simulate_kdd(part, rows, random_state)
    if part in CATALOGUE["kdd99"]:
        data_set, table = "kdd99", table.assign(label=table["label"] + ".")
    else:
        data_set, table = "nsl-kdd", table.assign(difficulty=21)
    (path,) = _new_paths(folder, data_set, [part])
    _write_csv(path, table)
    return path


def write_kitsune_stand_in(
    folder: str | Path, capture: str, rows: int = 2000, random_state: int = 0
) -> Path:
    """Write a stand-in under ``folder/kitsune`` in UCI's layout, and return its own folder."""
    features, labels = simulate_kitsune(capture, rows, random_state)
    features_path, labels_path = _new_paths(folder, "kitsune", [capture])
    numbered = pd.DataFrame({"packet": features.index.astype(str), "x": labels})
    if capture == "mirai":
        _write_csv(features_path, features.reset_index())
        _write_csv(labels_path, numbered[["x"]])
    else:
        _write_csv(features_path, features)
        _write_csv(labels_path, numbered, '"","x"', quoted=True)
    return features_path.parent


def _new_paths(folder: str | Path, data_set: str, parts: Iterable[str]) -> list[Path]:
    """Return the paths of the parts' files in a data folder, none of which may exist yet."""
    files = [file for part in parts for file in CATALOGUE[data_set][part].files]
    paths = [Path(folder) / data_set / file for file in files]
    for path in paths:
        if path.exists():
            raise FileExistsError(f"{path} exists, and a stand-in never replaces a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
    return paths


def _write_csv(path: Path, table: pd.DataFrame, header: str = "", *, quoted: bool = False) -> None:
    """Write the rows below an optional header line, through gzip if the name ends in ``.gz``."""
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    opened = gzip.open(path, "xb", compresslevel=1) if path.suffix == ".gz" else path.open("xb")  # noqa: SIM115
    with opened as file:
        if header:
            file.write(f"{header}\n".encode())
        pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, options)
