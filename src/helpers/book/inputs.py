"""The data that a build reads: fetch it once, and notice when it changes."""

import sys
from collections.abc import Iterable

from helpers.book import BuildError
from helpers.book.sources import CHAPTERS
from helpers.data import fetch_missing
from helpers.data.catalogue import CATALOGUE
from helpers.data.locate import files_in, files_of
from helpers.data.settings import is_offline


def fetch_data(chapters: Iterable[str], *, require_real: bool) -> None:
    """Download what the chapters need and the data folder lacks, as far as that is possible."""
    needed = {name for chapter in CHAPTERS.keys() & chapters for name in CHAPTERS[chapter]["data"]}
    failures = fetch_missing(needed)
    for name in sorted(needed) if require_real else ():
        parts = sorted(CATALOGUE[name].values(), key=lambda part: part.rows)
        if not any(map(files_of, parts)) or (name in failures and not parts[0].collection):
            advice = failures.get(name, f"Get its smallest part with: {parts[0].command}")
            raise BuildError(f"--require-real forbids stand-ins, and {name} is missing. {advice}")
    if failures and not is_offline():
        going_on = "Going on with the files at hand, or else with simulated stand-ins."
        later = "The next build fetches what is missing."
        print(*failures.values(), f"{going_on} {later}", sep="\n", file=sys.stderr)


def data_listing() -> list[tuple[str, int, int]]:
    """Return the path, size and time of change of every file of every data set."""
    files = (file for name in CATALOGUE for file in files_in(name))
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
