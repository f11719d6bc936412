"""Find the column names among the first records of a sheet or a text file."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from helpers.data.kdd import KDD_FEATURES
from helpers.data.tables.names import TableError, check_width, column_names, quoted
from helpers.data.tables.numbers import parse_number
from helpers.data.tables.times import looks_like_a_time

HEAD_RECORDS = 200

Record = Sequence[str]

_RULE = re.compile(r"[\s+|:]*[-=]{3}[-=\s+|:]*")


class Header(NamedTuple):
    """The column names, how many records precede the data, and what was assumed."""

    names: tuple[str, ...]
    skip: int
    notes: list[str]


def filled(record: Record) -> int:
    """Count the cells that are not blank."""
    return len(record) - list(map(str.strip, record)).count("")


def _filled_records(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record and (record[0].strip() or filled(record))]


def widths_of(records: Iterable[Record]) -> Counter[int]:
    """Count the records of each length, without the blank ones."""
    return Counter(map(len, _filled_records(records)))


def usual_width(counts: Counter[int]) -> int:
    """Return the commonest of the `widths_of` records; of equally common ones, the greatest."""
    return max(counts, key=lambda width: (counts[width] * min(width, 3), width), default=0)


def find_header(records: Sequence[Record]) -> Header:
    """Tell titles, column names and data apart."""
    if not (width := usual_width(widths_of(records))):
        raise TableError("it is empty.")
    check_width(width)
    if (
        width == 6
        and len(records[0]) == 5
        and all(looks_like_a_time(r[1]) for r in records[1:3] if len(r) > 1)
    ):
        return Header(column_names([*records[0], "Message"]), 1, [])  # Event Viewer's export.
    body = [record for record in _filled_records(records) if len(record) == width]
    used = next(n for n in range(width, 0, -1) if any(row[n - 1].strip() for row in body))
    lower = body[len(body) // 2 :][:20]
    numeric = [n for n in range(used) if _mostly_numbers([row[n] for row in lower])]
    position = _header_position(records, numeric, used, statistics.median(map(filled, lower)))
    if position is None:
        return _without_header(records, body, used)
    header = list(records[position])
    while len(header) > used and not header[-1].strip():
        header.pop()
    notes, skip = _title_notes(records[:position]), position + 1
    if skip < len(records) and _RULE.fullmatch("".join(records[skip])):
        skip += 1
    if skip + 1 < len(records) and _holds_units(records[skip], numeric):
        notes.append(f"Skipped a row of units, {quoted(' '.join(records[skip]).strip())}.")
        skip += 1
    return Header(column_names(header), skip, notes)


def _mostly_numbers(cells: list[str]) -> bool:
    lead = 0
    for cell in cells:
        number = parse_number(cell)
        lead += -1 if number is None else not math.isnan(number)
        if abs(lead) == 5:
            break
    return lead > 0


def _is_number(cell: str) -> bool:
    number = parse_number(cell)
    return number is not None and not math.isnan(number)


def _title_notes(records: Sequence[Record]) -> list[str]:
    titles = [" ".join(record).strip() for record in records if filled(record)]
    return [f"Skipped {len(titles)} line(s) above the table, from {quoted(t)}." for t in titles[:1]]


def _holds_units(record: Record, numeric: list[int]) -> bool:
    cells = {n: cell.strip() for n, cell in enumerate(record) if cell.strip()}
    units = (cell == "-" or parse_number(cell) is None for cell in cells.values())
    return len(cells) > 1 and set(cells) <= set(numeric) and all(units)


def _counts_columns(record: Record, words: int) -> bool:
    """Whether the record runs 0, 1, 2, as pandas names columns, or is a name and then years."""
    numbers = [cell for cell in record if _is_number(cell)]
    if len(numbers) < 3 or not numbers[0].isdecimal():
        return False
    first = int(numbers[0])
    return numbers == [str(first + n) for n in range(len(numbers))] and (first == 0 or words > 0)


def _recurs(record: Record, below: Sequence[Record], used: int) -> bool:
    """Whether a first record of words is data: its cells turn up again in their own columns."""
    rows = [row for row in below if len(row) == len(record)]
    others = [row for row in rows if list(row) != list(record)]
    again = sum(
        any(row[n] == cell for row in others) for n, cell in enumerate(record) if cell.strip()
    )
    # Files joined end to end repeat their header, but not every few lines.
    copies = len(rows) - len(others)
    return again >= max(2, used / 4) or copies > max(2, len(rows) / 5)


def _header_position(
    records: Sequence[Record], numeric: list[int], used: int, usual_fill: float
) -> int | None:
    """Of the records above the first row of data, pick the one with the most distinct words."""
    candidates: list[int] = []
    for position, record in enumerate(records):
        if len(record) < used or filled(record) < (2 if used > 2 else 1):
            continue
        if candidates and _RULE.fullmatch("".join(record)):
            break
        if not numeric:
            if filled(record) >= max(min(usual_fill, used - 1), min(used, 2)):
                return None if _recurs(record, records[position + 1 :], used) else position
            continue
        words = sum(parse_number(record[n]) is None for n in numeric)
        numbers = sum(_is_number(record[n]) for n in numeric)
        if not candidates and _counts_columns(record, words):
            return position
        if words >= max(numbers, 1):
            candidates.append(position)
        elif numbers and filled(record) >= min(usual_fill, 3):
            break

    def likeness(position: int) -> tuple[int, bool]:
        words = {cell.strip() for cell in records[position] if cell.strip()[:1].isalpha()}
        return len(words), any(map(filled, records[position + 1 : position + 2]))

    return max(candidates, key=likeness, default=None)


def _without_header(records: Sequence[Record], body: list[Record], used: int) -> Header:
    start = records.index(next((row for row in body if filled(row) > 1 or used < 3), body[0]))
    for record in records[:start]:
        if filled(record) > (used > 2) and not record[0].startswith("#"):
            raise TableError(
                f"the line {quoted(' '.join(record))} has {len(record)} field(s), but the rows "
                f"below it have {len(body[0])}. Give each column one name, and quote cells that "
                "hold the separator."
            )
    known = next(filter(None, (kdd_names(row[:used]) for row in body)), None)
    names = "got KDD'99's names" if known else "are named column_1, column_2 and so on"
    notes = [*_title_notes(records[:start]), f"It has no header; the columns {names}."]
    return Header(known or column_names([""] * used), start, notes)


def kdd_names(record: Record) -> tuple[str, ...] | None:
    """Return the column names if this is a row of KDD'99 or NSL-KDD."""
    extra = len(record) - len(KDD_FEATURES)
    if extra in (0, 1, 2) and record[1].strip().lower() in ("tcp", "udp", "icmp"):
        return (*KDD_FEATURES, *("class", "difficulty")[:extra])
    return None
