"""Ask DuckDB about the scored rows, in bounded memory. No text of the user's enters a query."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis.outputs import ORIGIN_COLUMNS, RESULT_COLUMNS, names_beside
from helpers.analysis.scoring.csv_text import csv_header, csv_lines
from helpers.analysis.scoring.parts import THREADS, Parts, result_cells
from helpers.data.tables import Layout, Rows, name_key
from helpers.data.tables.arrays import text_bytes

TOP_ROWS = 25

_MEMORY = f"{THREADS * 250}MB"
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class ScoredRow:
    """One row, with its results. `number` counts its file's rows of data from 1."""

    file: str
    number: int
    score: float
    reason: str
    kind: str
    cells: dict[str, str]
    layout: Layout

    def as_rows(self) -> Rows:
        """Return it as a batch of one, so that its cells can be read as its file's are."""
        return Rows.of_records(self.layout, [list(self.cells.values())])


class ScoredTable:
    """The parts as the table ``scored``."""

    def __init__(self, parts: Parts, connection: duckdb.DuckDBPyConnection) -> None:
        self.parts, self._connection = parts, connection
        files = str(Path(glob.escape(str(parts.folder.absolute())), "*.parquet"))
        connection.read_parquet(files, hive_partitioning=False).create_view("scored")

    def query(self, sql: str, *values: Any, **tables: Any) -> duckdb.DuckDBPyRelation:
        """Run a query, with `values` for its question marks and frames as further `tables`."""
        for name, table in tables.items():
            self._connection.register(name, table)
        return self._connection.sql(sql, params=values or None)

    def select(self, columns: str, positions: list[int]) -> duckdb.DuckDBPyRelation:
        """Return some columns of the rows at these positions, in no particular order."""
        wanted = pa.table({"row": pa.array(positions, pa.int64())})
        return self.query(
            f"SELECT {columns} FROM scored SEMI JOIN wanted USING (row)", wanted=wanted
        )

    def rows(self, positions: list[int]) -> dict[int, ScoredRow]:
        """Return the whole rows at these positions."""
        found = self.select("*", positions).to_arrow_table()
        source = self.parts.source
        columns = {name_key(name): str(n) for n, name in enumerate(self.parts.names)}
        files, numbers = source.places(found["row"].to_numpy())
        rows = {}
        for file, number, row in zip(files, numbers.tolist(), found.to_pylist(), strict=True):
            layout = source.tables[file].layout
            cells = {name: row[columns[key]] for key, name in layout.keys.items()}
            results = row["score"], row["reason"], row["kind"]
            rows[row["row"]] = ScoredRow(source.files[file], number, *results, cells, layout)
        return rows

    def top_rows(self, *, allowing: bool) -> list[ScoredRow]:
        """Return the worst flagged rows, without those that ``--allow`` matched."""
        shown = "flagged AND NOT allowed" if allowing else "flagged"
        sql = f"SELECT row FROM scored WHERE {shown} ORDER BY score DESC, row LIMIT {TOP_ROWS}"
        positions = [row for (row,) in self.query(sql).fetchall()]
        return [*map(self.rows(positions).__getitem__, positions)]

    def write_alerts(self, path: Path, *, kinds: bool) -> None:
        """Write the flagged rows, worst first, each with its file and its number there."""
        source, names = self.parts.source, self.parts.names
        added = [*RESULT_COLUMNS, *ORIGIN_COLUMNS[: 2 + kinds]]
        alerts = self.query("FROM scored WHERE flagged ORDER BY score DESC, row")
        with path.open("wb") as file:
            file.write(csv_header([*names_beside(added, names), *added]))
            for batch in alerts.to_arrow_reader(_CELLS_AT_ONCE // len(names)):
                files, numbers = source.places(batch["row"].to_numpy())
                origins = [pa.array(source.files).take(files), pa.array(numbers).cast(pa.string())]
                cells = [batch[str(n)] for n in range(len(names))] + result_cells(batch)
                file.write(text_bytes(csv_lines([*cells, *origins, *[batch["kind"]] * kinds])))

    def groups(self, column: str) -> pd.DataFrame:
        """Return the groups that have alerts, each with its worst row: most alerts first."""
        groups = self.query("""
            SELECT "group", count_if(flagged)::BIGINT AS alerts, count(*) AS rows,
                max(score) AS anomaly_score,
                arg_max(reason, (score, -row)) FILTER (flagged) AS reason,
                arg_max(row, (score, -row)) FILTER (flagged) AS worst
            FROM scored GROUP BY "group" HAVING alerts > 0
            ORDER BY alerts DESC, anomaly_score DESC, "group"
        """).df()
        files, numbers = self.parts.source.places(groups.pop("worst").to_numpy(np.int64))
        groups = groups.assign(
            source_file=np.take(self.parts.source.files, files), source_row=numbers
        )
        return groups.rename(columns={"group": names_beside([*groups][1:], [column])[0]})


@contextmanager
def scored_table(parts: Parts) -> Iterator[ScoredTable]:
    """Open the parts. What does not fit in memory spills beside them."""
    settings = {
        "memory_limit": _MEMORY,
        "threads": THREADS,
        "temp_directory": str(parts.folder / "spilled"),
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=settings) as connection:
        with suppress(duckdb.InvalidInputException):  # In Jupyter without widgets it has no bar.
            connection.execute("SET enable_progress_bar = false")
        yield ScoredTable(parts, connection)
