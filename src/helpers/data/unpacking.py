"""Take a wanted file out of a download."""

import gzip
import shutil
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import IO

from tqdm import tqdm

from helpers.data.locate import match

_GZIP_START, _ZIP_START = b"\x1f\x8b", b"PK\x03\x04"


def extract(download: Path, target: Path) -> None:
    """Write `target` from a download: the file itself, or a zip archive that holds it."""
    with download.open("rb") as file:
        # An .npz file is itself a zip archive.
        if target.suffix == ".npz" or not file.peek().startswith(_ZIP_START):
            _copy(file, target)
            return
        try:
            with zipfile.ZipFile(file) as archive:
                _unzip(archive, target)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise ValueError(f"its archive cannot be unpacked: {error}") from error


def _unzip(archive: zipfile.ZipFile, target: Path) -> None:
    """Write the one member that matches `target`. Its own name never becomes a path on disk."""
    members = {PurePath(member.filename): member for member in archive.infolist()}
    name = match(target.name, (name for name in members if not members[name].is_dir()))
    if name is None:
        raise ValueError(f"its archive holds no {target.name}")
    size, title = members[name].file_size, f"Unpacking {name.name}"
    with (
        archive.open(members[name]) as source,
        tqdm.wrapattr(source, "read", size, desc=title, delay=1, leave=False) as watched,
    ):
        _copy(watched, target)


def _copy(source: IO[bytes], target: Path) -> None:
    """Copy a stream, compressing it if the target's name says gzip and the stream is not yet."""
    start = source.read(len(_GZIP_START))
    compress = target.suffix == ".gz" and start != _GZIP_START
    with gzip.open(target, "wb", compresslevel=1) if compress else target.open("wb") as file:
        file.write(start)
        shutil.copyfileobj(source, file, 1 << 20)
