"""From what the user named (files, folders, patterns, pipes) to one run of rows."""

import difflib
import glob
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.executors import Executor
from helpers.analysis.outputs import is_ours
from helpers.arrays import IntArray
from helpers.data.tables import Layout, Rows, Table, name_key, quoted
from helpers.data.tables.content import comma_notes
from helpers.data.tables.files import spill
from helpers.data.tables.names import check_width, distinct_names
from helpers.data.tables.numbers import Notation

BYTES_IN_MEMORY = 100_000_000
SMALL_BATCH_BYTES = 2_000_000

_PARQUET = (".parquet", ".pq", ".parq")
_Tag = TypeVar("_Tag")


class Stretch(NamedTuple):
    """Parts of files that make one batch, whose first row is number `start`. It travels light."""

    start: int
    layout: Layout
    parts: list[Table]

    def rows(self) -> Rows:
        batches = [rows for part in self.parts for rows in part.batches()]
        return Rows.joined(self.layout, batches) if batches else Rows.of_records(self.layout, [])


class Source:
    """Some parsed files, as one table whose rows are counted from 0.

    Attributes
    ----------
    names : tuple of str
        The columns of all the files.
    files : list of str
        Each file's name, or its path as given if another file, here or `among` those of
        the run, has that name too.
    """

    def __init__(self, tables: Sequence[Table], among: Sequence[Table] = ()) -> None:
        self.tables = tables
        self.names = distinct_names(name for table in tables for name in table.layout.names)
        check_width(len(self.names))
        paths = [table.layout.path for table in tables]
        uses = Counter(table.layout.path.name for table in among or tables)
        self.files = [_short(path) if uses[path.name] == 1 else str(path) for path in paths]
        self._starts = np.cumsum([0, *(table.size for table in tables)])
        self.size = int(self._starts[-1])

    @classmethod
    def read(
        cls,
        paths: Sequence[Path],
        opener: Callable[..., Table],
        scratch: Path,
        advance: Callable[[int], object],
        executor: Executor,
    ) -> Self:
        """Parse each file, once. What does not fit in memory waits in `scratch`."""
        if not executor.remote:
            return cls(_parsed(paths, opener, scratch, BYTES_IN_MEMORY, advance))
        # Workers cannot read a pipe, and they get the cells of any file by way of `scratch`.
        parse = partial(_parsed, opener=opener, scratch=scratch)
        stored = [[path.resolve()] for path in paths if path.is_file()]
        parsed, tables = executor.map(parse, stored), []
        for path in paths:
            (table,) = next(parsed) if path.is_file() else parse([path])
            tables.append(replace(table, layout=replace(table.layout, path=path)))
            advance(table.size)
        return cls(tables)

    @property
    def layouts(self) -> list[Layout]:
        """Those of the files that have rows. JSON files count as one, with the keys of all."""
        layouts = [table.layout for table in self.tables if table.size]
        parts = [layout for layout in layouts if layout.format == "JSON"]
        others = [layout for layout in layouts if layout.format != "JSON"]
        return [*others, reduce(Layout.merged, parts)] if parts else others

    def rows_at(self, positions: Iterable[int]) -> dict[int, Rows]:
        """Return each of a few rows as a batch of its own."""
        wanted, found, start = np.unique(list(positions)).astype(np.int64), {}, 0
        for rows in (rows for table in self.tables for rows in table.batches()):
            for position in wanted[(start <= wanted) & (wanted < start + len(rows))].tolist():
                found[position] = rows.take(np.array([position - start]))
            start += len(rows)
        return found

    def stretches(self) -> Iterator[Stretch]:
        """Yield all rows in order, a batch at a time, without reading those that wait on disk."""
        start = 0
        parts = (replace(table, parts=[part]) for table in self.tables for part in table.parts)
        loaded = ((next(part.batches()), part) for part in parts)
        for layout, run in _alike(loaded, SMALL_BATCH_BYTES):
            yield Stretch(start, layout, [part for _, part in run])
            start += sum(len(rows) for rows, _ in run)

    def batches(self) -> Iterator[tuple[int, Rows]]:
        """Yield all rows in order, each batch with the number of its first."""
        return ((stretch.start, stretch.rows()) for stretch in self.stretches())

    def places(self, rows: IntArray) -> tuple[IntArray, IntArray]:
        """Return the position of each row's file, and its number there, counted from 1."""
        files = np.searchsorted(self._starts, rows, side="right") - 1
        return files, rows - self._starts[files] + 1

    def spelling(self, option: str, name: str) -> str:
        """Return a column that an option names, as the files spell it."""
        for known in self.names or [name]:
            if name_key(known) == name_key(name):
                return known
        close = difflib.get_close_matches(name, self.names, 1)
        listed = ", ".join(map(quoted, self.names[:10])) + ", …" * (len(self.names) > 10)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {listed}."
        path = self.tables[0].layout.path
        raise DetectError(f"{option}: {path} has no column {quoted(name)}. {hint}")

    def has_any(self, names: Iterable[str]) -> bool:
        """Whether some file has one of these columns."""
        return not set(map(name_key, names)).isdisjoint(map(name_key, self.names))

    def notes(self, numeric: Mapping[str, Notation]) -> list[str]:
        """Return each note on the files and their `numeric` columns once, with the files' names."""
        files: dict[str, list[str]] = {}
        for file, table in zip(self.files, self.tables, strict=True):
            commas = (comma_notes(table.layout, *column) for column in numeric.items())
            for note in dict.fromkeys(chain(table.notes, *commas)):
                files.setdefault(note, []).append(file)
        return [
            f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {note}"
            for note, names in files.items()
        ]

    def __add__(self, other: Self) -> Self:
        return type(self)([*self.tables, *other.tables])


def _short(path: Path) -> str:
    if path.name.isdigit() and not path.is_file():  # As a shell names <(command).
        return f"pipe-{path.name}"
    return "stdin" if path.name == "-" else path.name


def _parsed(
    paths: Iterable[Path],
    opener: Callable[..., Table],
    scratch: Path,
    bytes_in_memory: int = 0,
    advance: Callable[[int], object] = lambda _: None,
) -> list[Table]:
    folder, used = Path(tempfile.mkdtemp(dir=scratch)), 0
    writing: list[Future[None]] = []

    def keep(batch: pa.RecordBatch) -> pa.RecordBatch | Path:
        nonlocal used
        used += batch.nbytes
        advance(len(batch))
        if used < bytes_in_memory:
            return batch
        wait(writing[-1:])  # One batch is written while the next is parsed.
        writing.append(writer.submit(spill, batch, folder / str(used)))
        return folder / str(used)

    with ThreadPoolExecutor(1) as writer:
        tables = [opener(path, keep=keep) for path in paths]
    for written in writing:
        written.result()
    return tables


def joined(batches: Iterable[Rows], enough_bytes: float = np.inf) -> Iterator[Rows]:
    """Join small batches that read alike, so that they share their overhead."""
    for layout, run in _alike(zip(batches, repeat(None)), enough_bytes):
        yield Rows.joined(layout, [rows for rows, _ in run])


def _alike(
    batches: Iterable[tuple[Rows, _Tag]], enough_bytes: float
) -> Iterator[tuple[Layout, list[tuple[Rows, _Tag]]]]:
    run: list[tuple[Rows, _Tag]] = []
    layout, size = None, 0
    for rows, tag in batches:
        if layout and (size > enough_bytes or not layout.reads_like(rows.layout)):
            yield layout, run
            run, layout, size = [], None, 0
        run.append((rows, tag))
        layout, size = (layout or rows.layout).merged(rows.layout), size + rows.batch.nbytes
    if layout:
        yield layout, run


def list_files(files: Iterable[Path], train: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """Replace each folder and pattern by its files."""
    files, train = _listed(files), _listed(train)
    # `today.csv --train *.csv` names today's file twice, and it is no baseline for itself.
    scored = {path.resolve() for path in files}
    return files, [path for path in train if path.resolve() not in scored] or train


def _listed(paths: Iterable[Path]) -> list[Path]:
    files = []
    for path in (Path(given).expanduser() for given in paths):
        # A pattern arrives whole when it was quoted, or came from a notebook.
        matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        for match in [*map(Path, matches)] or [path]:
            files += _files_in(match) if match.is_dir() else [match]
    return files


def _files_in(folder: Path) -> list[Path]:
    """Return the files at any depth, but for hidden ones and the results of `detect`."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
        and not is_ours(path)
    ]
    if not files:
        raise DetectError(f"{folder} is a folder with no files to read.")
    partitioned = all(path.suffix.lower() in _PARQUET for path in files) and any(
        "=" in str(path.relative_to(folder).parent) for path in files
    )
    return [folder] if partitioned else files
