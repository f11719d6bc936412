"""Find a part's files, under the names that its various copies use."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from helpers.data.catalogue import CATALOGUE
from helpers.data.settings import data_folder

_OTHER_NAMES = {
    # DataCamp's copy of BETH.
    "labelledtrainingdata": ("labelledtrain",),
    "labelledvalidationdata": ("labelledvalidation",),
    "labelledtestingdata": ("labelledtest",),
    # The publisher's names for the unpacked KDD'99 files.
    "kddcupdata10percent": ("kddcupdata10percentcorrected",),
    "kddcupdata": ("kddcupdatacorrected",),
}


def plain_name(name: str) -> str:
    """Return a name without case, spacing, punctuation or the usual endings of a data file."""
    stem = re.sub(r"(\.csv|\.txt|\.npz)?(\.gz)?$", "", name.lower())
    return re.sub(r"[^a-z0-9]", "", stem)


def match(file: str, candidates: Iterable[PurePath]) -> PurePath | None:
    """Return the candidate that is a copy of the catalogue's `file`, preferring its exact name."""
    name = PurePath(file).name
    wanted = plain_name(name)
    names = (wanted, *_OTHER_NAMES.get(wanted, ()))
    # Archives made on macOS hold a hidden twin of every file.
    copies = [p for p in candidates if plain_name(p.name) in names and not p.name.startswith(".")]
    return min(copies, key=lambda p: (p.name != name, len(p.parts), p), default=None)


def files_in(data_set: str) -> list[Path]:
    """Return every file in a data set's folder, at any depth, as unpacking an archive leaves it."""
    folder = data_folder() / data_set
    # `rglob` does not enter linked folders, and large captures are often linked from another disk.
    linked = [child for child in folder.glob("*") if child.is_symlink()]
    return sorted({p for top in (folder, *linked) for p in top.rglob("*") if p.is_file()})


def locate(data_set: str, part: str) -> list[Path]:
    """Return those of a part's files that are in the data folder, in the catalogue's order."""
    candidates, files = files_in(data_set), CATALOGUE[data_set][part].files
    if data_set == "logs":  # Their files have the same names, and only folders tell them apart.
        candidates = [
            path for path in candidates if path.parent.match(str(PurePath(files[0]).parent))
        ]
    found = (match(file, candidates) for file in files)
    return [Path(path) for path in found if path is not None]
