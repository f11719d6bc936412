"""Download data sets into the data folder.

Files are fetched, unpacked and read to their end in a scratch folder that no loader looks in, and
move into place only if they are the official ones. A failure leaves nothing behind but the start
of a file that a later download can resume.
"""

import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from helpers.data import transfer
from helpers.data.catalogue import CATALOGUE, HOMES, Link, download_name
from helpers.data.errors import DataError, DataFileError, DownloadError
from helpers.data.inventory import readable_size, status_of
from helpers.data.locate import locate, plain_name
from helpers.data.settings import data_folder, is_offline
from helpers.data.unpacking import extract

# Small enough to fetch without being asked.
AUTOMATIC = ("beth", "kdd99", "nsl-kdd", "adbench", "logs")
DATA_NAMES = (*AUTOMATIC, "kdd99-full", "kitsune")

_BYTES = {
    "beth": 40_000_000,
    "kdd99": 3_600_000,
    "nsl-kdd": 24_000_000,
    "adbench": 20_000_000,
    "logs": 10_000_000,
    "kdd99-full": 18_000_000,
    "kitsune": 18_000_000_000,
}

# Host or address -> why it failed. Kept so that a failure costs this process its wait only once.
_failed: dict[str, str] = {}


def get_data(name: str, capture: str | None = None) -> list[Path]:
    """Make sure that the data folder holds a data set's official files, and return them.

    The size of the download is printed before it starts. An excerpt, a stand-in or a damaged file
    that is in the way is kept beside the official one, with ``.replaced`` added to its name.

    Parameters
    ----------
    name : str
        One of `DATA_NAMES`.
    capture : str, optional
        For Kitsune, the one capture to fetch instead of all nine.

    Raises
    ------
    DataError
        If the name is unknown, or no source delivers a file.
    """
    if name == "uci" and capture is None:
        print("The UCI sets are installed with the package.", file=sys.stderr)
        return []
    data_set, parts = _parts(name, capture)
    wanted = [part for part in parts if not _is_official(data_set, part)]
    if wanted:
        print(_size_notice(name, wanted), file=sys.stderr)
        _failed.clear()
        download(data_set, wanted)
    return [path for part in parts for path in locate(data_set, part)]


def fetch_missing(names: Iterable[str] = AUTOMATIC) -> dict[str, str]:
    """Download the absent files of those data sets that are in `AUTOMATIC`.

    Files that are present, whatever their status, are left alone.

    Returns
    -------
    dict of str to str
        For each data set that still lacks a file, why, and where to put it by hand.
    """
    failures = {}
    for name in filter(AUTOMATIC.__contains__, names):
        data_set, parts = _parts(name, None)
        try:
            download(data_set, [part for part in parts if not locate(data_set, part)])
        except DownloadError as error:
            failures[name] = str(error)
    return failures


def download(data_set: str, parts: Sequence[str]) -> None:
    """Fetch every part that can be had, then raise `DownloadError` if any could not."""
    if not parts:
        return
    if is_offline():
        raise _failure(data_set, parts, ["ANOMALYBOOK_OFFLINE is set"])
    missing, reasons = [], []
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".download-", dir=data_folder()) as scratch:
            downloads: dict[Link, Path] = {}
            for part in parts:
                if failures := _try_sources(data_set, part, Path(scratch), downloads):
                    missing.append(part)
                    reasons += failures
    except OSError as error:
        reason = f"{data_folder()} cannot be written to ({error.strerror or error})"
        advice = "set ANOMALYBOOK_DATA to a folder that can"
        raise _failure(data_set, parts, [reason, advice]) from error
    if missing:
        raise _failure(data_set, missing, reasons)


def _try_sources(data_set: str, part: str, scratch: Path, downloads: dict[Link, Path]) -> list[str]:
    """Install a part from its first source that works, or return why each one failed."""
    official = CATALOGUE[data_set][part]
    staged = [scratch / Path(file).name for file in official.files]
    reasons = []
    for links in official.links:
        try:
            for link, path in zip(links, staged, strict=True):
                extract(_fetch(link, scratch, downloads, official.title), path)
            if status_of(data_set, part, staged) != "official":
                raise ValueError("its copy lacks the published rows, labels or columns")
        except (ValueError, DataFileError) as error:
            cause = str(error) if isinstance(error, ValueError) else "its copy is damaged"
            reasons.append(f"{transfer.host_of(links[0])}: {cause}")
        else:
            _install(data_set, part, staged)
            return []
        finally:
            # Only an archive of several parts is needed again, and captures take gigabytes.
            for link in set(links) & downloads.keys():
                if not _is_shared(data_set, link):
                    downloads.pop(link).unlink()
    return reasons or ["it has no known source"]


def _is_shared(data_set: str, link: Link) -> bool:
    parts = CATALOGUE[data_set].values()
    return sum(any(link in links for links in part.links) for part in parts) > 1


def _fetch(link: Link, scratch: Path, downloads: dict[Link, Path], title: str) -> Path:
    """Return the file that a link serves, downloading it at most once."""
    host = transfer.host_of(link)
    if link not in downloads:
        if host not in _failed and link.url not in _failed and not transfer.answers(link):
            _failed[host] = "it cannot be reached"
        if reason := _failed.get(host) or _failed.get(link.url):
            raise ValueError(reason)
        target = scratch / uuid4().hex
        try:
            transfer.retrieve(link, target, title, data_folder() / ".unfinished")
        except TimeoutError as error:
            _failed[host] = str(error)
            raise ValueError(error) from error
        except ValueError as error:
            _failed[link.url] = str(error)
            raise
        downloads[link] = target
    return downloads[link]


def _install(data_set: str, part: str, staged: Sequence[Path]) -> None:
    targets = [data_folder() / data_set / file for file in CATALOGUE[data_set][part].files]
    # The folder may be a link to another disk, where a move is a copy that can stop halfway.
    arrivals = [target.with_name(f".download-{uuid4().hex}") for target in targets]
    for path, arrival in zip(staged, arrivals, strict=True):
        arrival.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, arrival)
    for old in locate(data_set, part):
        endings = (".replaced" if number == 1 else f".replaced{number}" for number in count(1))
        names = (old.with_name(old.name + ending) for ending in endings)
        old.rename(next(name for name in names if not name.exists()))
    for arrival, target in zip(arrivals, targets, strict=True):
        arrival.replace(target)


def _parts(name: str, capture: str | None) -> tuple[str, list[str]]:
    """Return the data set, and those of its parts, that a name on the command line stands for."""
    if name not in DATA_NAMES:
        raise DataError(f"There is no data set {name!r}. Choose from {', '.join(DATA_NAMES)}.")
    data_set = name.removesuffix("-full")
    parts = [part for part in CATALOGUE[data_set] if download_name(data_set, part) == name]
    if capture is None:
        return data_set, parts
    if name != "kitsune":
        raise DataError(f"Only kitsune has captures; {name} is fetched whole.")
    chosen = [part for part in parts if plain_name(part) == plain_name(capture)]
    if not chosen:
        raise DataError(f"Kitsune has no capture {capture!r}. Choose from {', '.join(parts)}.")
    return data_set, chosen


def _is_official(data_set: str, part: str) -> bool:
    paths = locate(data_set, part)
    try:
        complete = len(paths) == len(CATALOGUE[data_set][part].files)
        return complete and status_of(data_set, part, paths) == "official"
    except DataFileError:
        return False


def _size_notice(name: str, parts: Sequence[str]) -> str:
    whole = readable_size(_BYTES[name])
    captures = CATALOGUE["kitsune"]
    if name != "kitsune" or len(parts) == len(captures):
        return f"{name} is a download of about {whole}, into {data_folder()}."
    share = sum(captures[part].rows for part in parts) / sum(p.rows for p in captures.values())
    estimate = readable_size(int(round(share * _BYTES[name], -8)))
    return (
        f"kitsune ({', '.join(parts)}) is a download of about {estimate}, into {data_folder()}. "
        f"If the single files cannot be had, the last source is the archive of all nine, {whole}."
    )


def _listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _failure(data_set: str, parts: Sequence[str], reasons: Iterable[str]) -> DownloadError:
    official = [CATALOGUE[data_set][part] for part in parts]
    files = _listed([file for part in official for file in part.files])
    return DownloadError(
        f"Could not download {_listed([part.title for part in official])} "
        f"({'; '.join(dict.fromkeys(reasons))}). To add it by hand, put {files} in "
        f"{data_folder() / data_set} (unpack any zip archive first). "
        f"Its home is {HOMES[data_set]}"
    )
