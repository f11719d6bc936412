"""The output folder, in which a build replaces its own files and no others."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from helpers.book import BuildError

_MANIFEST = ".anomalybook-files.json"
_LOCK = ".anomalybook-build.lock"
_WORK = "work"
_ALWAYS_WRITTEN = (_WORK, "html/index.html", "results/claims.csv", "results/run.json")


@contextmanager
def claimed(path: Path) -> Iterator["OutputFolder"]:
    """Hold the output folder for one build. The system frees it if that build is killed."""
    lock = FileLock(path / _LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BuildError(
            f"Another build is writing to {path}. Wait for it, or choose another folder with --out."
        ) from None
    except OSError as error:
        raise BuildError(f"Cannot write to {path}: {error.strerror}.") from error
    try:
        yield OutputFolder(path)
    finally:
        lock.release()


class OutputFolder:
    """Keeps a list of the files that builds wrote, and refuses to overwrite any other."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.work = self.path / _WORK
        manifest = self.path / _MANIFEST
        self._ours: set[str] = (
            set(json.loads(manifest.read_bytes())) if manifest.exists() else set()
        )
        self._refuse_foreign(_ALWAYS_WRITTEN)
        self._remember(self._ours | {_WORK})
        self.work.mkdir(exist_ok=True)

    def publish(self, folders: Mapping[str, Path]) -> None:
        """Copy each folder to the place that its key names, and remove what it outdates."""
        files = {
            f"{name}/{file.relative_to(folder).as_posix()}": file
            for name, folder in folders.items()
            for file in folder.rglob("*")
            if file.is_file()
        }
        self._refuse_foreign(files)
        outdated = self._ours - files.keys() - {_WORK}
        self._remember(self._ours | files.keys())  # First, so that an interrupted copy is ours.
        for name, file in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, self.path / name)
        for name in outdated:
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):
                (self.path / name).parent.rmdir()
        self._remember(self._ours - outdated)

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._ours and (self.path / name).exists():
                raise BuildError(
                    f"{self.path / name} was not written by a build, and is in its way. "
                    "Move it, or choose another folder with --out."
                )

    def _remember(self, names: set[str]) -> None:
        partial = self.path / f"{_MANIFEST}.partial"
        partial.write_text(json.dumps(sorted(names), indent=0), encoding="utf-8")
        partial.replace(self.path / _MANIFEST)
        self._ours = names
