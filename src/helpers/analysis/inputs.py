"""From what the user named (files, folders, patterns, pipes) to tables and their rows."""

import glob
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.options import STDIN, Options
from helpers.analysis.results.outputs import is_ours
from helpers.arrays import IntArray
from helpers.data.tables import Rows, Table, open_table
from helpers.data.tables.frames import align_columns

_SMALL_BATCH_BYTES = 2_000_000
_PARQUET = (".parquet", ".pq", ".parq")


def with_files_listed(options: Options) -> Options:
    """Replace each folder and pattern by its files."""
    files, train = _listed(options.files), _listed(options.train)
    # `today.csv --train *.csv` names today's file twice, and it is no baseline for itself.
    scored = {path.resolve() for path in files}
    return replace(
        options, files=files, train=[p for p in train if p.resolve() not in scored] or train
    )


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


def open_tables(paths: Iterable[Path], options: Options, scratch: Path) -> list[Table]:
    """Open each file or pipe."""
    tables = [
        open_table(as_file(path, scratch), options.encoding, options.decimal) for path in paths
    ]
    align_columns(tables)
    return tables


def as_file(path: Path, scratch: Path) -> Path:
    """Return `path`. A pipe can be read only once, so it is first copied into `scratch`."""
    if path != STDIN and not (path.is_fifo() or path.is_char_device() or path.is_socket()):
        return path
    name = "stdin" if path == STDIN else f"pipe-{path.name}" if path.name.isdigit() else path.name
    copy = scratch / f"pipe-{len(list(scratch.glob('pipe-*')))}" / name
    copy.parent.mkdir()
    with copy.open("wb") as file:
        if path == STDIN:
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, file)
    return copy


def short_names(tables: Sequence[Table]) -> list[str]:
    """Return each file's name, or its path as given if another file has that name too."""
    uses = Counter(table.path.name for table in tables)
    return [t.path.name if uses[t.path.name] == 1 else str(t.path) for t in tables]


@dataclass(frozen=True)
class Batch:
    """Some rows, each with the position of its file and its number there, counted from 1."""

    rows: Rows
    files: IntArray
    numbers: IntArray

    def take(self, positions: IntArray) -> "Batch":
        """Return the rows at these positions."""
        return Batch(self.rows.take(positions), self.files[positions], self.numbers[positions])


def batches_of(tables: Sequence[Table]) -> Iterator[Batch]:
    """Yield all rows in order. Small files of one kind share a batch, and so its overhead."""
    waiting: list[Batch] = []
    size = 0
    for file, table in enumerate(tables):
        count = 0
        for rows in table.batches():
            if waiting and not waiting[0].rows.table.reads_like(table):
                yield joined(waiting)
                waiting, size = [], 0
            numbers = np.arange(count + 1, count + len(rows) + 1)
            waiting.append(Batch(rows, np.full(len(rows), file), numbers))
            count += len(rows)
            size += sum(cells.nbytes for cells in rows.columns)
            if size > _SMALL_BATCH_BYTES:
                yield joined(waiting)
                waiting, size = [], 0
    if waiting:
        yield joined(waiting)


def joined(batches: Sequence[Batch]) -> Batch:
    """Join batches whose tables read alike, under the first one's table."""
    if len(batches) == 1:
        return batches[0]
    pieces = zip(*(batch.rows.columns for batch in batches), strict=True)
    return Batch(
        Rows(batches[0].rows.table, [pa.concat_arrays(piece) for piece in pieces]),
        np.concatenate([batch.files for batch in batches]),
        np.concatenate([batch.numbers for batch in batches]),
    )
