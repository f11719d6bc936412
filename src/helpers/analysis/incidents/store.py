"""Keep a log's events by actor, on disk once they are many."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from helpers.analysis.incidents.events import Records

EVENTS_IN_MEMORY = 500_000
EVENTS_AT_ONCE = 1_000_000
_FILES = 256


class EventStore:
    """Takes events in any order, and gives back all of an actor's together."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._folder: TemporaryDirectory[str] | None = None
        self._held: list[Records] = []
        self._sizes = np.zeros(_FILES, dtype=np.int64)
        self.count = 0
        self.first, self.last = np.inf, -np.inf

    @property
    def span(self) -> float:
        """The seconds from the first event to the last, or 0."""
        return max(0.0, float(self.last - self.first))

    @property
    def splits_actors(self) -> bool:
        """Whether some actor has too many events to be given at once."""
        return bool(self._sizes.max() > EVENTS_AT_ONCE)

    def add(self, records: Records) -> None:
        """Keep some events."""
        self._layout = records.dtype
        self._held.append(records.view(f"V{records.itemsize}"))  # Plain bytes copy far faster.
        self.count += len(records)
        self.first = np.fmin.reduce(records["time"], initial=self.first)
        self.last = np.fmax.reduce(records["time"], initial=self.last)
        if sum(map(len, self._held)) > EVENTS_IN_MEMORY:
            self._spill()

    def parts(self) -> Iterator[Records]:
        """Yield the events in parts of bounded size. The first has the least busy actors."""
        if self._folder is None:
            if self.count:
                yield np.concatenate(self._held).view(self._layout)
            return
        self._spill()
        part: list[Records] = []
        for number in np.argsort(self._sizes, kind="stable"):
            for start in range(0, self._sizes[number], EVENTS_AT_ONCE):
                if part and sum(map(len, part)) + self._sizes[number] > EVENTS_IN_MEMORY:
                    yield np.concatenate(part).view(self._layout)
                    part = []
                size = self._layout.itemsize
                path = Path(self._folder.name, str(number))
                part.append(np.fromfile(path, f"V{size}", EVENTS_AT_ONCE, offset=start * size))
        yield np.concatenate(part).view(self._layout)

    def close(self) -> None:
        """Free the memory and the disk."""
        self._held = []
        if self._folder:
            self._folder.cleanup()

    def _spill(self) -> None:
        if not self._held:
            return
        self._folder = self._folder or TemporaryDirectory(dir=self._scratch)
        held, self._held = np.concatenate(self._held), []
        numbers = (held.view(self._layout)["actor"] >> np.uint64(56)).astype(np.uint8)
        sizes = np.bincount(numbers, minlength=_FILES)
        pieces = np.split(held.take(np.argsort(numbers, kind="stable")), sizes.cumsum()[:-1])
        for number in np.flatnonzero(sizes):
            with Path(self._folder.name, str(number)).open("ab") as file:
                file.write(pieces[number].data)
        self._sizes += sizes
