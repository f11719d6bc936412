"""Read a log's time, and show it again. Nothing about it is guessed in silence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

import numpy as np
import pyarrow.compute as pc

from helpers.analysis import DetectError
from helpers.analysis.source import Source
from helpers.arrays import FloatArray
from helpers.data.tables import Rows, quoted
from helpers.data.tables.arrays import spread
from helpers.data.tables.times import parse_times

DAY = 86_400
SPREADSHEET_DAYS = 36_526, 54_789
"""The years 2000 to 2049, as a spreadsheet counts them."""

_UNIX_DAY_ZERO = 25_569
_DATES = 1e8, 2.5e11  # Smaller times count from some start, such as a boot or midnight.
_EITHER_ORDER = (
    r"^\D{0,12}(?P<first>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)[-/.](?P<last>\d{4}|\d\d)(?:\D|$)"
)
_UNSETTLED = (
    "Nothing shows whether the dates in {0} start with the day or the {1}, so they are shown as "
    "written. Settle it with --dates day-first or {1}-first."
)
_NO_YEAR = re.compile(r"\[?(?:[A-Za-z]{3} +){1,2}\d\d? [\d:.]+\]?")


def are_day_numbers(low: float, high: float) -> bool:
    """Whether numbers between these could be a spreadsheet's dates, all within a year."""
    return bool(SPREADSHEET_DAYS[0] < low <= high < min(low + 366, SPREADSHEET_DAYS[1]))


@dataclass(frozen=True)
class Clock:
    """A column of times, or a date and a time of day, which add up; or none.

    Attributes
    ----------
    year_first : bool
        Whether it starts with a year of two digits.
    day_numbers : bool
        Whether it counts days, as a spreadsheet does.
    date_format : str
        How to show a date: as written, if nothing settles the order of day and month.
    note : str
        What was assumed, if anything.
    """

    names: tuple[str, ...] = ()
    day_first: bool = True
    year_first: bool = False
    day_numbers: bool = False
    date_format: str = "%Y-%m-%d"
    note: str = ""

    @classmethod
    def of(
        cls, names: Sequence[str], source: Source, seen: Sequence[Rows], order: str | None
    ) -> Self:
        """Settle one reading for all the files of a run, of which some rows were `seen`."""
        clock = cls(tuple(names))
        cells = [
            cell for rows in seen for name in names[:1] for cell in spread(rows.text(name), 20)
        ]
        if any(re.match(_EITHER_ORDER, cell) for cell in cells):
            return clock._in_order(source, order)
        if any(map(_NO_YEAR.fullmatch, cells)):
            return replace(
                clock,
                note=f"{quoted(names[0])} has no year; that of the file's last change is taken.",
            )
        times = np.concatenate(
            [np.empty(0), *(rows.times(name) for rows in seen for name in names[:1])]
        )
        times = times[np.isfinite(times)]
        if (
            len(times)
            and SPREADSHEET_DAYS[0] < times.min() <= times.max() < SPREADSHEET_DAYS[1]
            and ":" not in "".join(cells)
        ):
            return replace(
                clock,
                day_numbers=True,
                note=f"{quoted(names[0])} is read as a spreadsheet's day numbers.",
            )
        return clock

    def _in_order(self, source: Source, order: str | None) -> Self:
        name, mark = self.names[0], "/"
        firsts, others, lasts = set[int](), set[int](), set[int]()
        for _, rows in source.batches():
            dates = pc.extract_regex(rows.text(name).unique(), _EITHER_ORDER).drop_null().flatten()
            firsts |= set(map(int, dates[0].unique().to_pylist()))
            others |= set(map(int, dates[2].unique().to_pylist()))
            lasts |= set(map(int, dates[3].unique().to_pylist()))
            mark = dates[1][0].as_py() if len(dates[1]) else mark
        open_year = max(lasts) <= 31 and max(others) <= 12
        if order == "year-first" and open_year:
            return replace(self, year_first=True)
        if open_year and mark != "." and not order and max(firsts) > 12:
            year_first = len(lasts) > len(firsts)  # Within a log, the day changes more often.
            return replace(
                self,
                year_first=year_first,
                date_format=mark.join(["%y", "%m", "%d"][:: 1 if year_first else -1]),
                note=_UNSETTLED.format(quoted(name), "year"),
            )
        days_first = max(firsts) > 12 or order == "day-first"
        months_first = max(others) > 12 or order == "month-first"
        if days_first and months_first:
            cause = (
                f"contradict --dates {order}"
                if order
                else "start with the day in places, and with the month in others"
            )
            raise DetectError(
                f"The dates in {quoted(name)} {cause}. One order must hold for all files."
            )
        if days_first or months_first:
            return replace(self, day_first=days_first)
        day_first, year = len(firsts) >= len(others), "%y" if max(lasts) < 100 else "%Y"
        return replace(
            self,
            day_first=day_first,
            date_format=mark.join(["%d", "%m", year] if day_first else ["%m", "%d", year]),
            note=_UNSETTLED.format(quoted(name), "month"),
        )

    def __call__(self, rows: Rows) -> FloatArray:
        """Return Unix seconds; NaN where they cannot be read, or if there is no such column."""
        parts = [rows.times(name, day_first=self.day_first) for name in self.names]
        if self.year_first:
            dates = pc.replace_substring_regex(rows.text(self.names[0]), r"^\D*(\d)", r"20\1")
            parts[0] = parse_times(dates, day_first=False, now=0)
        if self.day_numbers:
            parts[0] = ((parts[0] - _UNIX_DAY_ZERO) * DAY).round(3)
            # Beside them, a time of day is a share of the day, unless it was written out.
            parts[1:] = (np.where(part < 1, part * DAY, part).round(3) for part in parts[1:])
        return np.sum(parts, axis=0) if parts else np.full(len(rows), np.nan)

    def show(self, seconds: float | None) -> str:
        """Print a time as a date, if it is one.

        >>> [Clock().show(seconds) for seconds in (1713571200.5, 129.0506, None)]
        ['2024-04-20 00:00:00', '129.051 s', '']
        """
        if seconds is None or not math.isfinite(seconds):
            return ""
        if _DATES[0] < seconds < _DATES[1]:
            return datetime.fromtimestamp(seconds, UTC).strftime(f"{self.date_format} %H:%M:%S")
        return f"{round(seconds, 3):.15g} s"
