"""The data that a build reads: fetch it once, and notice when it changes."""

import sys
from collections.abc import Iterable

from helpers.book import BuildError
from helpers.data import fetch_missing
from helpers.data.catalogue import CATALOGUE, download_command
from helpers.data.locate import files_in, locate
from helpers.data.settings import is_offline

_NEEDED_BY_PREFIX = {
    "beth_": ("beth",),
    "fcbct_": ("nsl-kdd",),
    "ifrscad_rules": ("kitsune",),
    "ifrscad_rulebook": ("nsl-kdd", "adbench"),
    "ifrscad_comparison": ("kdd99", "kitsune"),
    "ifrscad_": ("kdd99",),
    "real_logs": ("logs",),
    "head_to_head": ("beth", "kdd99", "nsl-kdd", "adbench", "kitsune"),
}
_COLLECTIONS = {"adbench", "logs"}  # Chapters run on the parts at hand, and say which those are.


def fetch_data(chapters: Iterable[str], *, require_real: bool) -> None:
    """Download what the chapters need and the data folder lacks, as far as that is possible."""
    needed = {
        name
        for chapter in chapters
        for prefix, names in _NEEDED_BY_PREFIX.items()
        for name in names
        if chapter.startswith(prefix)
    }
    has_capture = any(locate("kitsune", capture) for capture in CATALOGUE["kitsune"])
    if require_real and "kitsune" in needed and not has_capture:
        raise BuildError(
            "--require-real forbids stand-ins, and a build never downloads Kitsune. "
            f"Get its smallest capture with: {download_command('kitsune', 'mirai')}"
        )
    missing = fetch_missing(sorted(needed))
    for name in missing.keys() & _COLLECTIONS:
        if any(locate(name, part) for part in CATALOGUE[name]):
            absent = missing.pop(name)
            if not is_offline():
                print(f"{absent}\nGoing on with those at hand.", file=sys.stderr)
    failures = "\n".join(missing.values())
    if failures and require_real:
        raise BuildError(f"--require-real forbids stand-ins, and data is missing.\n{failures}")
    if failures and not is_offline():
        print(f"{failures}\nGoing on with simulated stand-ins.", file=sys.stderr)


def data_listing() -> list[tuple[str, int, int]]:
    """Return the path, size and time of change of every file of every data set."""
    files = (file for name in CATALOGUE for file in files_in(name))
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
