"""Say what the data folder holds."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from helpers.data import adbench, beth, kdd, kitsune, logs, macrodata
from helpers.data.catalogue import CATALOGUE, Part, all_parts
from helpers.data.dataset import DataError, Status
from helpers.data.locate import files_in, files_of, match
from helpers.data.uci import UCI_SETS

# Each reads a part's files to their end.
_STATUS: dict[str, Callable[..., Status]] = {
    "beth": lambda part, *paths: beth.split_status(part, beth.read_beth(*paths)),
    "kdd99": lambda *given: kdd.read_kdd(*given).status,
    "nsl-kdd": lambda *given: kdd.read_kdd(*given).status,
    "kitsune": kitsune.capture_status,
    "adbench": lambda *given: adbench.read_adbench(*given).status,
    "macrodata": lambda *given: macrodata.read_macrodata(*given)[0].status,
    "logs": lambda *given: logs.read_log(*given).status,
}


def status_of(part: Part, paths: Sequence[Path], *, quickly: bool = False) -> str:
    """Return the status of a part's files, or "missing", "incomplete" or "unreadable"."""
    if len(paths) < len(part.files):
        return "incomplete" if paths else "missing"
    try:
        # A publisher's exact bytes spare parsing millions of rows.
        pins = {pinned_checksum(url) for urls in part.sources for url in urls} - {""}
        if pins and pins.issuperset(map(checksum, paths)):
            return "official"
        if quickly and part.data_set == "kitsune":
            return kitsune.glance(part, *paths)
        return _STATUS[part.data_set](part, *paths)
    except (DataError, OSError):
        return "unreadable"


def list_data() -> Iterator[tuple[str, str, str, str]]:
    """Yield each part's title, status and size, and the command that gets its official files."""
    for part in (part for part in all_parts() if part.data_set != "macrodata"):
        paths = files_of(part)
        status = status_of(part, paths, quickly=True)
        size = readable_size(sum(path.stat().st_size for path in paths)) if paths else ""
        yield part.title, status, size, "" if status == "official" else part.command
    yield _macrodata_line()
    yield from ((f"UCI {name.capitalize()}", "official", "", "") for name in UCI_SETS)


def _macrodata_line() -> tuple[str, str, str, str]:
    """Its tables are too many for a line each."""
    parts, files = list(CATALOGUE["macrodata"].values()), files_in("macrodata")
    held = [(part, path) for part in parts if (path := match(part, part.files[0], files))]
    official = sum(status_of(part, [path]) == "official" for part, path in held)
    status = "official" if official == len(parts) else "incomplete" if held else "missing"
    size = readable_size(sum(path.stat().st_size for _, path in held)) if held else ""
    command = "" if status == "official" else parts[0].command
    return f"macrOData ({official} of {len(parts)} tables)", status, size, command


def checksum(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pinned_checksum(url: str) -> str:
    """Return the SHA-256 that one of the catalogue's addresses ends in, if any."""
    return url.partition("#sha256=")[2]


def readable_size(size: float) -> str:
    """Return a number of bytes as text, such as ``"2.1 MB"``."""
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:.{1 if size < 10 * scale else 0}f} {unit}"
