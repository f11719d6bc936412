"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from helpers.data.tables.header import HEAD_RECORDS, filled, find_header
from helpers.data.tables.table import Columns, Table, TableError, columns_of, quoted

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path, start: bytes) -> bool:
    """Tell by the content, for programs also save plain text as ``.xls``."""
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
    return start.startswith(_OLD_EXCEL)


def open_excel(path: Path) -> Table:
    """Open the visible sheet that has the most filled cells."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheets = {
            about.name: _filled_rows(
                workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            )
            for about in workbook.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        }
    sizes = {
        name: sum(len(row) - row.count("") for row in rows.values())
        for name, rows in sheets.items()
    }
    if not any(sizes.values()):
        raise TableError("its visible sheets are empty.")
    name = max(sizes, key=sizes.__getitem__)
    numbers, rows = list(sheets[name]), list(sheets[name].values())
    widest = max(map(len, rows[:HEAD_RECORDS]))
    header = find_header([_as_record(row, widest) for row in rows[:HEAD_RECORDS]])
    width = len(header.names)
    if (count := sum(map(bool, sizes.values()))) > 1:
        header.notes.append(f"Of {count} sheets, only {quoted(name)} was read.")

    def records() -> Iterator[list[str]]:
        for number, row in zip(numbers[header.skip :], rows[header.skip :], strict=True):
            record = _as_record(row, width)
            if filled(record[width:]):
                raise TableError(f"row {number:,} has a cell to the right of the last column.")
            yield record[:width]

    def read() -> Generator[Columns, None, None]:
        yield from columns_of(records())

    # Whole numbers have no point to protect, and may stand among texts such as "1.250".
    cells = (cell for row in rows[header.skip :] for cell in enumerate(row))
    typed = {n for n, value in cells if type(value) is float and not value.is_integer()}
    names = frozenset(name for n, name in enumerate(header.names) if n in typed)
    return Table(path, "workbook", header.names, read, header.notes, typed=names)


def _filled_rows(sheet: Any) -> dict[int, list[Any]]:
    """Return the rows by their numbers, without the blank cells that stretch a sheet."""
    rows = {}
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        left, end = len(row) - row.count(""), 0
        for position, value in enumerate(row, start=1):
            if left == 0:
                break
            left -= value != ""
            if not isinstance(value, str) or value.strip():
                end = position
        if end:
            rows[number] = row[:end]
    return rows


def _as_record(row: list[Any], width: int) -> list[str]:
    return [*map(_as_text, row), *[""] * (width - len(row))]


def _as_text(value: Any) -> str:
    # A workbook holds every number as a float, port 80 included.
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)
