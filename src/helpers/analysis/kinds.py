"""Sort the files of a run by the kind of log that they hold, as in a folder of Zeek's."""

from typing import NamedTuple

import pyarrow.compute as pc

from helpers.analysis.journal import some_of
from helpers.analysis.source import Source
from helpers.data.tables import Table


class Log(NamedTuple):
    """The files of one kind: those to score, and those of the baseline, if any."""

    source: Source
    baseline: Source

    @property
    def name(self) -> str:
        """Its first file, and how many more it has."""
        return some_of(self.source.files, 1)


def by_kind(source: Source, baseline: Source) -> list[Log]:
    """Return the kinds that have rows to score, the largest first."""
    cores: list[set[str]] = []
    kinds: list[tuple[list[Table], list[Table]]] = []
    for side, tables in enumerate((source.tables, baseline.tables)):
        for table in (table for table in tables if table.size):
            core = _core(table)
            kind = next((n for n, other in enumerate(cores) if _alike(core, other)), len(cores))
            if kind == len(cores):
                cores.append(core)
                kinds.append(([], []))
            kinds[kind][side].append(table)
    logs = [Log(Source(own, source.tables), Source(old)) for own, old in kinds if own]
    if len(logs) > 1:
        return sorted(logs, key=lambda log: -log.source.size)
    # Where no file of the baseline is of the scored kind, reading it will name what it lacks.
    return [Log(source, logs[0].baseline if logs and logs[0].baseline.size else baseline)]


def _alike(one: set[str], other: set[str]) -> bool:
    """Whether two files share most of their columns; more of them, if each has some of its own."""
    shared = len(one & other) / len(one | other)
    return shared > (1 / 2 if one <= other or other <= one else 2 / 3)


def _core(table: Table) -> set[str]:
    """Return a file's columns; of JSON, those that most of its first rows fill."""
    if table.layout.format in ("syslog", "lines of text"):  # Their fields vary with the hour.
        return {table.layout.format}
    if table.layout.format != "JSON":
        return set(table.layout.keys)
    batch = next(table.batches()).batch[:200]
    filled = {key: pc.not_equal(batch[key], "").true_count for key in batch.column_names}
    return {key for key, count in filled.items() if count >= 0.9 * max(filled.values())}
