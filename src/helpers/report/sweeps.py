"""Give each papermill run of a notebook a folder of its own, and gather them into one table."""

import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from helpers.evaluation.runner import STANDALONE_FOLDER
from helpers.report.parameters import require_known
from helpers.report.records import read_records

_PARAMETERS = "parameters.json"
_LONGEST_NAME = 120


def open_run_folder(chapter: str, given: Mapping[str, Any]) -> Path:
    """Return where a notebook writes that runs alone, and was `given` these parameters."""
    if given.keys() <= {"profile"}:
        return STANDALONE_FOLDER
    name = ",".join(f"{key}={_spelled(given[key])}" for key in sorted(given))
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    folder = STANDALONE_FOLDER / "runs" / chapter / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _PARAMETERS).write_text(json.dumps(given, default=str), encoding="utf-8")
    return folder


def _spelled(value: Any) -> str:
    items = value if isinstance(value, list | tuple) else [value]
    return "+".join(quote(str(item), safe="") for item in items)


def gather(
    chapter: str, exhibit: str, folder: str | os.PathLike[str] = STANDALONE_FOLDER
) -> pd.DataFrame:
    """Stack one exhibit from every papermill run of a chapter, beside each run's parameters.

    Parameters
    ----------
    chapter : str
        The notebook's name.
    exhibit : str
        The name of a table's or a figure's CSV file, or ``"claims"`` for the chapter's claims.
    folder : path
        The ``notebook-results`` folder of the runs.

    Returns
    -------
    DataFrame
        A column for each parameter that papermill was given, then the exhibit's columns, ordered
        by the parameters. A parameter is empty for a run that left it at its default. One that
        has the name of a column gets ``given`` before its own.
    """
    runs = sorted(Path(folder, "runs", Path(chapter).stem).glob(f"*/{_PARAMETERS}"))
    if not runs:
        held = ", ".join(sorted(path.name for path in Path(folder).glob("runs/*"))) or "none"
        raise FileNotFoundError(f"{folder} holds no run of {chapter!r}. Its sweeps: {held}.")
    made = {path.parent: _exhibits(path.parent) for path in runs}
    require_known(exhibit, {name for each in made.values() for name in each}, "No run made")
    if lacking := [run.name for run, exhibits in made.items() if exhibit not in exhibits]:
        warnings.warn(f"These runs made no {exhibit!r}: {'; '.join(lacking)}", stacklevel=2)
    parts = {run: each[exhibit] for run, each in made.items() if exhibit in each}
    table = pd.concat(map(_read, parts.values()), keys=range(len(parts))).droplevel(1)
    given = pd.DataFrame(json.loads((run / _PARAMETERS).read_bytes()) for run in parts)
    given = given.map(lambda v: ",".join(map(str, v)) if isinstance(v, list) else v)
    given = given.rename(columns=lambda name: f"given {name}" if name in table else name)
    return given.join(table).sort_values(list(given), kind="stable", ignore_index=True)


def _exhibits(run: Path) -> dict[str, Path]:
    records = read_records(run)
    entries = (entry for record in records for entry in record.exhibits.values())
    files = {e["exhibit"]: run / e["paper"] / f"{e['exhibit']}.csv" for e in entries}
    return files | ({"claims": run / "claims.csv"} if any(r.claims for r in records) else {})


def _read(path: Path) -> pd.DataFrame:
    """Of the claims, only those that the run measured have a ``data``."""
    return pd.read_csv(path).dropna(subset="data")
