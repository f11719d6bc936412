"""Excel and OpenDocument workbooks."""

import zipfile
from typing import Any, BinaryIO

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from helpers.data.tables.fillers import without_footer
from helpers.data.tables.header import HEAD_RECORDS, filled, find_header
from helpers.data.tables.names import TableError, name_key, quoted
from helpers.data.tables.parser import Reading
from helpers.data.tables.rows import Layout, Rows

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(file: BinaryIO, start: bytes) -> bool:
    """Tell by the content, for programs also save plain text as ``.xls``."""
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(file) as archive:
            return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
    return start.startswith(_OLD_EXCEL)


def sheet_rows(file: BinaryIO, reading: Reading) -> Rows:
    """Read the visible sheet that has the most filled cells."""
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as workbook:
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
    reading.notes += header.notes
    if (count := sum(map(bool, sizes.values()))) > 1:
        reading.note(f"Of {count} sheets, only {quoted(name)} was read.")
    records = [_as_record(row, width) for row in rows[header.skip :]]
    for number, record in zip(numbers[header.skip :], records, strict=True):
        if filled(record[width:]):
            raise TableError(f"row {number:,} has a cell to the right of the last column.")
    # Whole numbers have no point to protect, and may stand among texts such as "1.250".
    cells = (cell for row in rows[header.skip :] for cell in zip(header.names, row, strict=False))
    typed = {name for name, value in cells if type(value) is float and not value.is_integer()}
    layout = Layout("workbook", header.names, typed=frozenset(map(name_key, typed)))
    return without_footer(Rows.of_records(layout, [row[:width] for row in records]), reading)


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
