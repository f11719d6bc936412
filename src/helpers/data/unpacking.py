"""Take a wanted file out of a download."""

import gzip
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import IO

from tqdm import tqdm

from helpers.data.catalogue import Part
from helpers.data.locate import match

_GZIP_START, _ZIP_START = b"\x1f\x8b", b"PK\x03\x04"


def extract(download: Path, part: Part, target: Path) -> None:
    """Write one of a part's files from a download: the file itself, or a zip archive with it.

    Only an archive of several files stays, since it may be needed again. Captures take gigabytes.
    """
    members = {}
    with download.open("rb") as file:
        if file.peek().lstrip().startswith(b"<"):
            raise ValueError("it sent a web page, not data")
        # An .npz file is itself a zip archive.
        if target.suffix == ".npz" or not file.peek().startswith(_ZIP_START):
            _copy(file, target)
        else:
            try:
                archive = zipfile.ZipFile(file)
                # A member's own name never becomes a path on disk.
                members = {Path(m.filename): m for m in archive.infolist() if not m.is_dir()}
                if not (name := match(part, target.name, members)):
                    raise ValueError(f"its archive holds no {target.name}")
                _copy(archive.open(members[name]), target)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise ValueError(f"its archive cannot be unpacked: {error}") from error
    if len(members) < 2:
        download.unlink()


def _copy(source: IO[bytes], target: Path) -> None:
    """Copy a stream, compressing it if the target's name says gzip and the stream is not yet."""
    start = source.read(len(_GZIP_START))
    compress = target.suffix == ".gz" and start != _GZIP_START
    with (
        gzip.open(target, "wb", compresslevel=1) if compress else target.open("wb") as file,
        tqdm.wrapattr(
            source, "read", desc=f"Unpacking {target.name}", delay=1, leave=False
        ) as rest,
    ):
        file.write(start)
        shutil.copyfileobj(rest, file, 1 << 20)
