"""Users' own tables. A parser for each format turns files and pipes into batches of text cells."""

from helpers.data.tables.files import Table, open_table
from helpers.data.tables.frames import read_table
from helpers.data.tables.live import stream_rows
from helpers.data.tables.names import TableError, name_key, quoted
from helpers.data.tables.rows import Layout, Rows

__all__ = [
    "Layout",
    "Rows",
    "Table",
    "TableError",
    "name_key",
    "open_table",
    "quoted",
    "read_table",
    "stream_rows",
]
