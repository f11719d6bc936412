"""A command's output folder, where results arrive together and replace only earlier results."""

import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout


class OutputError(OSError):
    """The output folder cannot take the results. The message says why, in one line."""


class StagedFolder(ABC):
    """A run claims each of its files by name, and writes it under that name in `scratch`."""

    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, path.resolve() / ".unfinished-run"
        self.names: list[str] = []
        self._replaced = self.scratch / "replaced"

    @abstractmethod
    def objection(self, name: str) -> str:
        """Say why a file that is there must stay; say nothing of an earlier result."""

    @abstractmethod
    def outdated(self) -> Iterable[str]:
        """Name the earlier results that go even if this run does not write them."""

    def shared_as(self, result: Path) -> int:
        """Return the permissions that a result may have at most."""
        return 0o777

    def claim(self, *names: str) -> None:
        """Announce results before the work on them, so that a file in the way stops it early."""
        for name in filter(self._holds, names):
            if cause := "is a folder" if (self.path / name).is_dir() else self.objection(name):
                raise OutputError(f"{self.path / name} {cause}. Move it, or choose another --out.")
        self.names = list(dict.fromkeys([*self.names, *names]))

    @contextmanager
    def held(self) -> Iterator[Self]:
        """Keep other runs out, and publish this one's results if all goes well."""
        with ExitStack() as cleanup:
            for folder in reversed([self.path, *self.path.parents]):
                if folder.is_file():
                    raise OutputError(f"--out needs a folder, but {folder} is a file.")
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    cleanup.callback(_remove_if_empty, folder)
            cleanup.enter_context(_alone_in(self.path))
            self._clear_scratch()
            cleanup.callback(self._clear_scratch)
            self.scratch.mkdir(mode=0o700)
            yield self
            self._publish()

    def _holds(self, name: str) -> bool:
        return (self.path / name).exists()

    def _publish(self) -> None:
        """Replace the earlier results by these, all of them or none."""
        self.claim(*self.names)
        present = filter(self._holds, dict.fromkeys([*self.names, *self.outdated()]))
        earlier = [name for name in present if not self.objection(name)]
        for name in self.names:
            result = self.scratch / name
            widest = shared_like(self.path / name, result) if name in earlier else 0o777
            with suppress(OSError):  # Some file systems have no permissions.
                result.chmod(result.stat().st_mode & widest & self.shared_as(result))
        self._replaced.mkdir()
        # All the old files leave before a new one comes, so the two never lie side by side.
        _move_all(
            [(self.path / name, self._replaced / name) for name in earlier]
            + [(self.scratch / name, self.path / name) for name in self.names]
        )
        self._replaced.replace(self.scratch / "discarded")
        for folder in {(self.path / name).parent for name in earlier}:
            _remove_if_empty(folder)

    def _clear_scratch(self) -> None:
        """Remove the scratch of a run that has ended, undoing a replacement that was cut short."""
        for file in [path for path in self._replaced.rglob("*") if path.is_file()]:
            file.replace(self.path / file.relative_to(self._replaced))
        shutil.rmtree(self.scratch, ignore_errors=True)


def shared_like(original: Path, copy: Path) -> int:
    """Return the permissions with which nobody gets at a `copy` who cannot get at the original."""
    original, group, mode = original.resolve(), copy.stat().st_gid, 0o777
    apart = set(original.parents) - set(copy.resolve().parents)
    for path in (original, *apart):
        status = path.stat()
        others = status.st_mode & stat.S_IRWXO
        members = (status.st_mode & stat.S_IRWXG) >> 3 if status.st_gid == group else others
        if path in apart:  # A folder lets them through, or it does not.
            members, others = (7 * (bits & stat.S_IXOTH) for bits in (members, others))
        mode &= stat.S_IRWXU | members << 3 | others
    return mode


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for source, target in moves:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
            except OSError as error:
                raise OutputError(
                    f"{source.name} cannot be replaced ({error.strerror or error}), so the earlier "
                    "results stay as they were. If another program has it open, close it there."
                ) from error
            undo.callback(target.replace, source)
        undo.pop_all()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Take a lock that the system lifts when its process ends, however it ends."""
    path = folder / ".anomalybook.lock"
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise OutputError(
            f"Another run is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes the file on release instead.
                path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
