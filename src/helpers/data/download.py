"""Download data sets into the data folder.

Files are fetched, unpacked and read to their end in a scratch folder that no loader looks in, and
move into place only if they are the official ones.
"""

import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from uuid import uuid4

from helpers.data.catalogue import Part, all_parts
from helpers.data.dataset import DataError
from helpers.data.inventory import checksum, pinned_checksum, readable_size, status_of
from helpers.data.locate import choose, files_of
from helpers.data.settings import data_folder, is_offline


def get_data(name: str, capture: str | None = None) -> list[Path]:
    """Make sure that the data folder holds a download's official files, and return them.

    `capture` chooses one of Kitsune's. The size is printed first. An excerpt, a stand-in or a
    damaged file that is in the way is kept, with ``.replaced`` added to its name.
    """
    name = choose(name, dict.fromkeys(part.download for part in all_parts()))
    whole = {part.name: part for part in all_parts() if part.download == name}
    if capture and name != "kitsune":
        raise DataError(f"Only kitsune has captures; {name} is fetched whole.")
    parts = [whole[choose(capture, whole)]] if capture else list(whole.values())
    if wanted := [part for part in parts if status_of(part, files_of(part)) != "official"]:
        size = readable_size(parts[0].bytes)
        share = sum(part.rows for part in wanted) / sum(part.rows for part in whole.values())
        if share < 1:
            size = f"{readable_size(share * parts[0].bytes)} (of {size}, if only all can be had)"
        print(f"{name} is a download of about {size}, into {data_folder()}.", file=sys.stderr)
        if failure := _download(wanted):
            raise DataError(failure)
    return [path for part in parts for path in files_of(part)]


def fetch_missing(data_sets: Collection[str]) -> dict[str, str]:
    """Do `fetch_absent` for whole data sets, and return the failure of each that has one."""
    names = dict.fromkeys(part.data_set for part in all_parts() if part.data_set in data_sets)
    failures = {n: fetch_absent(p for p in all_parts() if p.data_set == n) for n in names}
    return {name: failure for name, failure in failures.items() if failure}


def fetch_absent(parts: Iterable[Part]) -> str:
    """Download those of a data set's parts that have no file yet and may be fetched unasked.

    Returns why some could not be had, and where to put them by hand; nothing if all went well.
    """
    absent = [part for part in parts if part.automatic and not files_of(part)]
    return _download(absent) if absent else ""


def _download(parts: Sequence[Part]) -> str:
    if is_offline():
        return _failure(parts, ["ANOMALYBOOK_OFFLINE is set"])
    missing: list[Part] = []
    reasons: list[str] = []
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".download-", dir=data_folder()) as scratch:
            for group in [parts] if parts[0].together else [[part] for part in parts]:
                try:
                    _install(group, [p for part in group for p in _stage(part, Path(scratch))])
                except DataError as error:
                    missing += group
                    reasons += error.args
    except OSError as error:
        reason = f"{data_folder()} cannot be written to ({error.strerror or error})"
        return _failure(parts, [reason, "set ANOMALYBOOK_DATA to a folder that can"])
    return _failure(missing, reasons) if missing else ""


def _stage(part: Part, scratch: Path) -> list[Path]:
    """Return a part's files from its first source that works, or raise why each one failed."""
    from helpers.data import transfer, unpacking  # Slow to import, and seldom needed.

    paths, reasons = [scratch / Path(file).name for file in part.files], []
    for urls in part.sources:
        try:
            files = transfer.retrieve(urls, part.title, scratch)
            for url, file, path in zip(urls, files, paths, strict=True):
                if (pinned := pinned_checksum(url)) and checksum(file) != pinned:
                    raise ValueError("the file it sent has the wrong checksum")
                unpacking.extract(file, part, path)
            status = status_of(part, paths)
            if status == "official":
                return paths
            lack = "is damaged" if status == "unreadable" else "lacks the published rows or labels"
            raise ValueError(f"its copy {lack}")
        except ValueError as error:
            transfer.given_up[urls[0]] = str(error)
            reasons.append(f"{urlsplit(urls[0]).netloc}: {error}")
    raise DataError(*reasons)


def _install(parts: Sequence[Part], staged: Sequence[Path]) -> None:
    targets = [data_folder() / part.data_set / file for part in parts for file in part.files]
    # The folder may be a link to another disk, where a move is a copy that can stop halfway.
    arrivals = {target.with_name(f".download-{uuid4().hex}"): target for target in targets}
    for path, arrival in zip(staged, arrivals, strict=True):
        arrival.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, arrival)
    for old in [path for part in parts for path in files_of(part)]:
        names = (Path(f"{old}.replaced{number if number > 1 else ''}") for number in count(1))
        old.rename(next(name for name in names if not name.exists()))
    for arrival, target in arrivals.items():
        arrival.replace(target)


def _failure(parts: Sequence[Part], reasons: Iterable[str]) -> str:
    def listed(names: Sequence[str]) -> str:
        return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if names[6:] else "")

    files = listed([file for part in parts for file in part.files])
    return (
        f"Could not download {listed([part.title for part in parts])} "
        f"({'; '.join(dict.fromkeys(reasons))}). To add it by hand, put {files} in "
        f"{data_folder() / parts[0].data_set} (unpack any zip archive first). "
        f"Its home is {parts[0].home}"
    )
