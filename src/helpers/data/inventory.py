"""Say what the data folder holds."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from helpers.data import adbench, beth, kdd, kitsune, logs
from helpers.data.catalogue import Part, all_parts
from helpers.data.dataset import DataError, Status
from helpers.data.locate import files_of
from helpers.data.uci import UCI_SETS

# Each reads a part's files to their end.
_STATUS: dict[str, Callable[..., Status]] = {
    "beth": lambda part, *paths: beth.split_status(part, beth.read_beth(*paths)),
    "kdd99": lambda *given: kdd.read_kdd(*given).status,
    "nsl-kdd": lambda *given: kdd.read_kdd(*given).status,
    "kitsune": kitsune.capture_status,
    "adbench": lambda *given: adbench.read_adbench(*given).status,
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
    for part in all_parts():
        paths = files_of(part)
        status = status_of(part, paths, quickly=True)
        size = readable_size(sum(path.stat().st_size for path in paths)) if paths else ""
        yield part.title, status, size, "" if status == "official" else part.command
    yield from ((f"UCI {name.capitalize()}", "official", "", "") for name in UCI_SETS)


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
