"""Split a column into which a labelling tool has joined several, as in the IoT-23 captures."""

import re
from collections.abc import Generator
from dataclasses import replace

import pyarrow.compute as pc

from helpers.data.tables.arrays import NOTHING, spread
from helpers.data.tables.table import Columns, Table, column_names


def split_joined(table: Table) -> Table:
    """Return the table with its last column split, if runs of spaces part its name and cells."""
    # Zeek's own names hold no spaces at all.
    gap = " +" if table.format == "Zeek log" else "  +"
    parts = re.split(gap, table.names[-1]) if table.names else []
    if len(parts) < 2:
        return table
    pattern = "^ *" + gap.join(f"(?P<p{n}>.*?)" for n in range(len(parts))) + " *$"
    first = [cell for cells in table.first_columns()[-1:] for cell in spread(cells, 20)]
    if 2 * sum(bool(re.match(pattern, cell)) for cell in first) < len(first):
        return table

    def read() -> Generator[Columns, None, None]:
        for *columns, joined in table.read():
            head, *rest = pc.extract_regex(joined, pattern).flatten()
            yield [*columns, pc.coalesce(head, joined), *(c.fill_null(NOTHING) for c in rest)]

    def with_first_part(names: frozenset[str]) -> frozenset[str]:
        return names | {parts[0]} if table.names[-1] in names else names

    return replace(
        table,
        names=column_names([*table.names[:-1], *parts]),
        read=read,
        categorical=with_first_part(table.categorical),
        lists=with_first_part(table.lists),
    )
