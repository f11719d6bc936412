"""The folder of a build, which knows its own files by a list of them."""

import json
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from helpers.staging import OutputError, StagedFolder

_LIST = ".anomalybook-files.json"


class BookFolder(StagedFolder):
    """Holds the published pages and results, and the work that a later build goes on from."""

    def open_work(self) -> Path:
        """Return the folder for the work, once it is clear that no one's files are in the way."""
        self.claim("html/index.html", "results/claims.csv", "results/run.json")
        work = self.path.resolve() / "work"
        if work.exists() and not (self.path / _LIST).exists():
            raise OutputError(f"{work} was not written by a build. Choose another --out.")
        self._list(self._earlier)
        work.mkdir(exist_ok=True)
        return work

    def add(self, folder: Path, name: str) -> None:
        """Have a folder's files published under `name`."""
        copy = Path(shutil.copytree(folder, self.scratch / name, copy_function=shutil.copyfile))
        files = filter(Path.is_file, copy.rglob("*"))
        self.claim(*(file.relative_to(self.scratch).as_posix() for file in files))

    def objection(self, name: str) -> str:
        return "" if name in self._earlier else "was not written by a build"

    def outdated(self) -> Iterable[str]:
        return [name for name in self._earlier if (self.path / name).is_file()]

    def _publish(self) -> None:
        self._list({*self._earlier, *self.names})  # First, so that a killed build's files are ours.
        super()._publish()
        self._list(self.names)

    @cached_property
    def _earlier(self) -> set[str]:
        path = self.path / _LIST
        return set(json.loads(path.read_bytes())) if path.exists() else set()

    def _list(self, names: Iterable[str]) -> None:
        (self.scratch / _LIST).write_text(json.dumps(sorted(names), indent=0), encoding="utf-8")
        (self.scratch / _LIST).replace(self.path / _LIST)
