"""Put the results in place together, and only over the results of an earlier run."""

import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from helpers.analysis import DetectError

SCORES, ALERTS, INCIDENTS = "scores.csv", "alerts.csv", "incidents.csv"
REPORT, MODEL = "report.html", "model.zip"
RULES, ATTACK_RULES = "rules.sql", "attack_rules.sql"
SQL_MARK = "-- Written by anomalybook detect."

_SOURCE = "(,source_file,source_row(,alert_kind)?)?"
_MARKS = {
    SCORES: ",anomaly_score,is_anomaly,reason\n",
    ALERTS: f",(anomaly_score,is_anomaly|alerts,rows,anomaly_score),reason{_SOURCE}\n",
    INCIDENTS: ",first,last,rows,anomaly_score,reason\n",
    REPORT: '<meta name="generator" content="anomalybook detect">',
    RULES: SQL_MARK,
    ATTACK_RULES: SQL_MARK,
}
_HEAD_BYTES = 1_000_000  # Room for the names of the widest table.
_SCRATCH, _LOCK, _REPLACED = ".unfinished-run", ".detect.lock", "replaced"


def is_ours(path: Path) -> bool:
    """Whether this is a result of `detect`, by its name and by how it starts."""
    if not path.is_file():
        return False
    if path.name == MODEL:
        with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return b'"anomalybook model"' in archive.open("model.json").read(100)
    if path.name not in _MARKS:
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return re.search(_MARKS[path.name].encode(), head) is not None


class OutputFolder:
    """The folder of one run's results, which it writes into `scratch` and then publishes."""

    def __init__(self, out: Path, inputs: Iterable[Path]) -> None:
        self._out, self.scratch = out, out / _SCRATCH
        self._inputs = [path for path in inputs if path.exists()]
        self.names: list[str] = []

    def claim(self, *names: str) -> None:
        """Announce results before the work on them, so that a file in the way stops it early."""
        for target in (self._out / name for name in names):
            if target.is_dir():
                raise DetectError(f"{target} is a folder. Choose another --out.")
            if self._is_input(target):
                raise DetectError(
                    f"{target} is an input, and would be replaced. Choose another --out."
                )
            if target.exists() and not is_ours(target):
                raise DetectError(
                    f"{target} is not as anomalybook detect writes it, and would be replaced. "
                    "Move it, or choose another --out."
                )
        self.names += [name for name in names if name not in self.names]

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self._inputs))

    def publish(self) -> None:
        """Replace the earlier results by these, all of them or none."""
        self.claim(*self.names)
        # An earlier model stays: it may be the only copy, and it describes no scores.
        stale = [
            path.name
            for path in (self._out / name for name in _MARKS)
            if path.name not in self.names and is_ours(path) and not self._is_input(path)
        ]
        replaced = self.scratch / _REPLACED
        replaced.mkdir()
        earlier = [name for name in (*self.names, *stale) if (self._out / name).exists()]
        # All the old files leave before a new one comes, so the two never lie side by side.
        _move_all(
            [(self._out / name, replaced / name) for name in earlier]
            + [(self.scratch / name, self._out / name) for name in self.names]
        )
        replaced.replace(self.scratch / "discarded")


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        stuck = source.name
        for source, target in reversed(done):
            target.replace(source)
        if isinstance(error, OSError):
            raise DetectError(
                f"{stuck} cannot be replaced ({error.strerror or error}), so the earlier results "
                "stay as they were. If another program has it open, close it there."
            ) from error
        raise


@contextmanager
def output_folder(out: Path, inputs: Iterable[Path]) -> Iterator[OutputFolder]:
    """Hold `out` for one run, and publish its results if all goes well."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise DetectError(f"--out needs a folder, but {nearest} is a file.")
    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        with _alone_in(out):
            _clear_unfinished(out)
            folder = OutputFolder(out, inputs)
            folder.scratch.mkdir(mode=0o700)
            try:
                yield folder
                folder.publish()
            finally:
                _clear_unfinished(out)
    finally:
        for empty in created:
            with suppress(OSError):
                empty.rmdir()


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    """Take a lock that the system lifts when its process ends, however it ends."""
    try:
        lock = FileLock(out / _LOCK).acquire(blocking=False)
    except Timeout:
        raise DetectError(
            f"Another run is writing to {out}. Wait for it, or choose another --out."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes the file on release instead.
                (out / _LOCK).unlink()


def _clear_unfinished(out: Path) -> None:
    """Remove the scratch of runs that have ended, undoing a replacement that was cut short."""
    for scratch in out.glob(".unfinished-*"):
        for earlier in scratch.glob(f"{_REPLACED}/*"):
            earlier.replace(out / earlier.name)
        shutil.rmtree(scratch, ignore_errors=True)
