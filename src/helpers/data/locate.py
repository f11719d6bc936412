"""Find a part's files, under the names that its various copies use."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePath

from helpers.data.catalogue import CATALOGUE, Part
from helpers.data.dataset import DataError
from helpers.data.settings import data_folder


@cache
def _plain(name: str) -> str:
    """Return a name without case, spacing, punctuation or the usual endings of a data file."""
    stem = re.sub(r"(\.csv|\.txt|\.npz)?(\.gz)?$", "", name.lower())
    return re.sub(r"[^a-z0-9]", "", stem)


def choose(name: str, choices: Iterable[str]) -> str:
    """Return the choice that a name spells, in any case and spacing."""
    for choice in choices:
        if _plain(choice) == _plain(str(name)):
            return choice
    raise DataError(f"{name!r} is not one of {', '.join(choices)}.")


def match(part: Part, file: str, candidates: Iterable[Path]) -> Path | None:
    """Return the candidate that is a copy of one of a part's files, preferring its exact name."""
    name = PurePath(file).name
    names = set(map(_plain, [name, *part.other_names]))
    # Archives made on macOS hold a hidden twin of every file.
    copies = [p for p in candidates if _plain(p.name) in names and not p.name.startswith(".")]
    return min(copies, key=lambda p: (p.name != name, len(p.parts), p), default=None)


def files_in(data_set: str) -> list[Path]:
    """Return every file in a data set's folder, at any depth, as unpacking an archive leaves it."""
    folder = data_folder() / data_set
    # `rglob` does not enter linked folders, and large captures are often linked from another disk.
    linked = [child for child in folder.glob("*") if child.is_symlink()]
    return sorted({p for top in (folder, *linked) for p in top.rglob("*") if p.is_file()})


def files_of(part: Part) -> list[Path]:
    """Return those of a part's files that are in the data folder, in the catalogue's order."""
    candidates = files_in(part.data_set)
    if part.by_folder:
        candidates = [p for p in candidates if p.parent.match(str(PurePath(part.files[0]).parent))]
    return [path for file in part.files if (path := match(part, file, candidates))]


def locate(data_set: str, part: str) -> list[Path]:
    """Return `files_of` a part that is given by name."""
    return files_of(CATALOGUE[data_set][part])
