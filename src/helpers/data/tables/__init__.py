"""Users' own tables. Cells are read as text, in batches, and the columns are typed here."""

from helpers.data.tables.formats import open_table
from helpers.data.tables.frames import read_table
from helpers.data.tables.live import stream_rows
from helpers.data.tables.table import Rows, Table, TableError, name_key

__all__ = ["Rows", "Table", "TableError", "name_key", "open_table", "read_table", "stream_rows"]
