"""Ask DuckDB about the scored rows, in bounded memory. No text of the user's enters a query."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from helpers.analysis import DetectError
from helpers.analysis.executors import THREADS
from helpers.analysis.outputs import names_beside
from helpers.analysis.scoring.parts import Parts
from helpers.data.tables import Rows
from helpers.data.tables.arrays import text_bytes

TOP_ROWS = 25

_MEMORY = f"{THREADS * 250}MB"
_ALERTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class ScoredRow:
    """One row, with its results. `number` counts its file's rows of data from 1."""

    file: str
    number: int
    score: float
    reason: str
    kind: str
    batch: Rows

    @cached_property
    def cells(self) -> dict[str, str]:
        """Its cells, as its file has them."""
        (cells,) = self.batch.batch.to_pylist()
        return {name: cells.get(key, "") for key, name in self.batch.layout.keys.items()}


class ScoredTable:
    """The parts as the table ``scored``."""

    def __init__(self, parts: Parts, connection: duckdb.DuckDBPyConnection) -> None:
        self.parts, self._connection = parts, connection
        # DuckDB takes each name for a pattern.
        files = [
            glob.escape(str(path)) for path in sorted(parts.folder.absolute().glob("*.parquet"))
        ]
        self.columns = (
            connection.read_parquet(files, hive_partitioning=False).create_view("scored").columns
        )
        self.execute, self.register = connection.execute, connection.register

    def query(self, sql: str) -> duckdb.DuckDBPyRelation:
        """Run a query."""
        return self._connection.sql(sql)

    def records(self, sql: str, **values: Any) -> list[dict[str, Any]]:
        """Return the few rows of a query, with `values` for its parameters such as ``$limit``."""
        result = self.execute(sql, values)
        names = [name for name, *_ in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def select(self, columns: str, positions: list[int]) -> duckdb.DuckDBPyRelation:
        """Return some columns of the rows at these positions, in no particular order."""
        self.register("wanted", pa.table({"row": pa.array(positions, pa.int64())}))
        return self.query(f"SELECT {columns} FROM scored SEMI JOIN wanted USING (row)")

    def rows(self, positions: list[int]) -> dict[int, ScoredRow]:
        """Return the whole rows at these positions."""
        source, rows = self.parts.source, {}
        batches = source.rows_at(positions)
        for row, score, reason, kind in self.select(
            "row, score, reason, kind", positions
        ).fetchall():
            (file,), (number,) = source.places(np.array([row]))
            rows[row] = ScoredRow(
                source.files[file], int(number), score, reason, kind, batches[row]
            )
        return rows

    def top_rows(self) -> list[ScoredRow]:
        """Return the worst flagged rows, without those that ``--allow`` matched."""
        shown = "flagged AND allowed & 1 = 0" if "allowed" in self.columns else "flagged"
        sql = f"SELECT row FROM scored WHERE {shown} ORDER BY score DESC, row LIMIT {TOP_ROWS}"
        positions = [row for (row,) in self.query(sql).fetchall()]
        return [*map(self.rows(positions).__getitem__, positions)]

    def write_alerts(self, file: BinaryIO) -> None:
        """Write the flagged rows, worst first."""
        alerts = self.query("SELECT alert FROM scored WHERE flagged ORDER BY score DESC, row")
        for batch in alerts.to_arrow_reader(_ALERTS_AT_ONCE):
            file.write(text_bytes(batch["alert"].cast(pa.string())))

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
    try:
        with duckdb.connect(config=settings) as connection:
            with suppress(duckdb.InvalidInputException):  # In Jupyter it may have no bar to stop.
                connection.execute("SET enable_progress_bar = false")
            yield ScoredTable(parts, connection)
    except (duckdb.Error, RuntimeError) as error:
        if isinstance(stop := error.__cause__ or error.__context__, KeyboardInterrupt | SystemExit):
            raise stop from None
        cause = str(error).partition("\n")[0]
        raise DetectError(
            f"The scored rows in {parts.folder} cannot be queried: {cause}"
        ) from error
