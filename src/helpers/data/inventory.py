"""Say what the data folder holds."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.data import adbench, beth, kdd, kitsune, logs
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.dataset import Status
from helpers.data.errors import DataFileError
from helpers.data.locate import locate
from helpers.data.reading import blaming
from helpers.data.settings import data_folder
from helpers.data.uci import UCI_SETS

_UNITS = (("GB", 10**9), ("MB", 10**6), ("kB", 10**3))


def status_of(data_set: str, part: str, paths: Sequence[Path]) -> Status:
    """Read a part's files to their end and return their status, or raise `DataFileError`."""
    if data_set == "beth":
        return beth.split_status(beth.read_beth(paths[0]), part)
    if data_set == "kitsune":
        return kitsune.read_kitsune(paths[0], paths[1], part, max_rows=1000, random_state=0).status
    if data_set == "adbench":
        return adbench.read_adbench(paths[0], part).status
    if data_set == "logs":
        return logs.read_log(paths, part).status
    if _has_pinned_checksum(data_set, part, paths[0]):
        return "official"
    return kdd.kdd_dataset(kdd.read_kdd(paths[0]), data_set, part).status


def _has_pinned_checksum(data_set: str, part: str, path: Path) -> bool:
    """Recognise a publisher's exact bytes, which spares parsing millions of rows."""
    pins = {link.sha256 for links in CATALOGUE[data_set][part].links for link in links}
    with blaming(path, "a data file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() in pins


def _listed_status(data_set: str, part: str, paths: Sequence[Path]) -> str:
    if len(paths) < len(CATALOGUE[data_set][part].files):
        return "incomplete" if paths else "missing"
    try:
        if data_set == "kitsune":
            return kitsune.glance(paths[0], paths[1], part)
        return status_of(data_set, part, paths)
    except DataFileError:
        return "unreadable"


def list_data() -> pd.DataFrame:
    """Return one row for each part of each data set. Nothing is downloaded or written.

    The columns are ``name``; ``status`` (a data status, ``missing``, ``incomplete`` or
    ``unreadable``); ``size`` on disk, as text; ``location``, the folder it is or belongs in; and
    ``command``, which fetches the official files if they are not there.
    """
    rows = []
    for data_set, parts in CATALOGUE.items():
        for part, official in parts.items():
            paths = locate(data_set, part)
            status = _listed_status(data_set, part, paths)
            size = readable_size(sum(path.stat().st_size for path in paths)) if paths else ""
            location = (paths or [data_folder() / data_set / official.files[0]])[0].parent
            command = "" if status == "official" else download_command(data_set, part)
            rows.append((official.title, status, size, str(location), command))
    rows += [(f"UCI {name.capitalize()}", "official", "", "built in", "") for name in UCI_SETS]
    return pd.DataFrame(rows, columns=["name", "status", "size", "location", "command"])


def readable_size(size: int) -> str:
    """Return a number of bytes as text, such as ``"2.1 MB"``."""
    unit, scale = next((u, s) for u, s in _UNITS if size >= s or u == "kB")
    return f"{size / scale:.{1 if size < 10 * scale else 0}f} {unit}"
