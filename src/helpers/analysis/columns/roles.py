"""Decide which columns are numbers, which are categories, and which are set aside."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from helpers.analysis import DetectError
from helpers.analysis.columns import names
from helpers.analysis.fitting.sampling import Sample
from helpers.analysis.options import Options
from helpers.arrays import FloatArray
from helpers.data.tables import name_key
from helpers.data.tables.frames import column_numbers, column_text, holds_numbers
from helpers.data.tables.known import answer_columns, split_columns
from helpers.data.tables.table import quoted
from helpers.detectors.core.encoding import MAX_CATEGORIES

Role = Literal["number", "category", "set aside"]

RESULT_COLUMNS = ("anomaly_score", "is_anomaly", "reason")
MAX_COORDINATES = 5_000

_LABEL_NAMES = re.compile(
    r"labels?|class|ground[ _]?truth|(is_?)?(anomaly|attack|malicious|outlier)"
    r"|(attack|detailed)[ _-]?(cat|type|label)"
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_HARDWARE_ADDRESS = r"(?i)(?:[0-9a-f]{2}:){5,7}[0-9a-f]{2}"
_PACKED_DATE = r"(?:199|20[0-4])\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\d{4}|\d{6})?"
_SPREADSHEET_DAYS = 36_526, 54_789  # The years 2000 to 2049.
_TIME = (
    r"(?i)\[?(?:[a-z]{3},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d(?= \d)"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ]\d{{2,4}}|{_MONTH} +\d\d?,?|\d{{8}}T\d+Z?"
    r"|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?)(?:[T :_].*)?"
)


@dataclass(frozen=True)
class Column:
    """A column's role, and the reason for it."""

    name: str
    role: Role
    why: str


def assign_roles(sample: Sample, options: Options) -> tuple[Column, ...]:
    """Return a role for each training column. The user's options come first."""
    fixed = _fixed_roles(sample, options)
    # A column that never varied may yet vary in rows that training did not see.
    keep_constants = bool(options.train) or sample.size < sample.total
    columns = tuple(
        Column(name, *(fixed.get(name_key(name)) or _by_content(sample, name, keep_constants)))
        for name in sample.names
    )
    if all(column.role == "set aside" for column in columns):
        causes = "; ".join(f"{quoted(column.name)}: {column.why}" for column in columns[:4])
        raise DetectError(
            f"No column is left to learn from ({causes}). Keep one with --numeric or --categorical."
        )
    _check_width(sample, columns)
    return columns


def _fixed_roles(sample: Sample, options: Options) -> dict[str, tuple[Role, str]]:
    roles: dict[str, tuple[Role, str]] = {}

    def give(columns: Iterable[str], role: Role, why: str) -> None:
        roles.update({name_key(name): (role, why) for name in columns})

    keys = set(map(name_key, sample.names))
    give(filter(_LABEL_NAMES.fullmatch, keys), "set aside", "named like a label")
    if keys >= set(RESULT_COLUMNS):
        give(RESULT_COLUMNS, "set aside", "the result of an earlier run")
    give(split_columns(sample.names), "set aside", "differs between BETH's splits by design")
    if both := set(map(name_key, options.numeric)) & set(map(name_key, options.categorical)):
        raise DetectError(f"{quoted(min(both))} cannot be both --numeric and --categorical.")
    give(options.numeric, "number", "--numeric")
    give(options.categorical, "category", "--categorical")
    give(options.ignore, "set aside", "--ignore")
    record = [sample.batches[0].cells(name)[0].as_py() for name in sample.names]
    for name, data_set in answer_columns(sample.names, record).items():
        give([name], "set aside", f"gives away {data_set}'s labels")
    give([] if options.label is None else [options.label], "set aside", "the label")
    return roles


def _by_content(sample: Sample, name: str, keep_constants: bool) -> tuple[Role, str]:
    text = column_text(sample.batches, name)
    filled = text[text != ""]
    if filled.empty:
        return "set aside", "empty"
    if text.nunique() == 1 and not keep_constants:
        return "set aside", "the same in every row"
    if names.names_a_short_lived_id(name):
        return "set aside", "an identifier"
    declared = any(name in table.categorical for table in sample.tables)
    if not declared and holds_numbers(text):
        numbers = column_numbers(sample.batches, name)
        values = numbers.values[~np.isnan(numbers.values)]
        if len(values) == 0 and not numbers.stray.any():
            return "set aside", "empty"
        mostly_amounts = len(np.unique(values)) > max(20, text[numbers.stray].nunique())
        if numbers.is_numeric or mostly_amounts:
            return _role_of_numbers(name, values, filled, sample)
        if len(values):
            return _role_of_text(
                filled, f"text in {numbers.stray.mean():.0%} of rows, else numbers"
            )
    return _role_of_text(filled, "declared by the file" if declared else "text")


def _role_of_numbers(
    name: str, values: FloatArray, text: pd.Series, sample: Sample
) -> tuple[Role, str]:
    values = values[np.isfinite(values)].clip(-1e300, 1e300)  # Differences must not overflow.
    distinct = len(np.unique(values))
    if distinct and (names.names_a_timestamp(name) or _is_clock(name, values)):
        return "set aside", "a timestamp"
    if distinct and (values % 1 == 0).all() and not names.names_an_amount(name):
        steps = np.diff(values)
        consecutive = np.ptp(values) < 1.2 * sample.total or len(np.unique(steps)) == 1
        # The index of a filtered data frame has no name, and gaps.
        serial = names.names_a_serial(name) or (name == "column_1" and (steps > 0).all())
        if distinct >= max(0.99 * len(values), sample.size / 4) and (consecutive or serial):
            return "set aside", "a row number or identifier"
        if names.names_a_code(name):
            return _role_of_text(text, "a port or code, by its name")
    return "number", "numbers"


def _is_clock(name: str, values: FloatArray) -> bool:
    """Whether these are dates as numbers, Unix times, or a running time since some start."""
    if names.names_an_amount(name):
        return False
    spread = values[:: len(values) // 200 + 1]
    if all(re.fullmatch(_PACKED_DATE, f"{value:.15g}") for value in spread):
        return True
    low, middle, high = np.quantile(values, [0.02, 0.5, 0.98])
    unix = any(9e8 * unit < low < high < 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    rising = high > low and (np.diff(values) >= 0).mean() > 0.95
    if names.may_name_a_time(name):
        days = _SPREADSHEET_DAYS[0] < low < high < min(low + 366, _SPREADSHEET_DAYS[1])
        return unix or bool(days or (rising and len(np.unique(values)) > len(values) / 10))
    return unix and bool(rising or high - low < 0.02 * middle)


def _role_of_text(filled: pd.Series, why: str) -> tuple[Role, str]:
    counts = filled.value_counts()
    spread = filled.iloc[:: len(filled) // 500 + 1]
    if (spread.str.fullmatch(_TIME) & ~spread.str.fullmatch(_HARDWARE_ADDRESS)).mean() >= 0.8:
        return "set aside", "a timestamp"
    once = (counts == 1).sum()
    wordy = spread.str.count(r"\s+").mean() >= 3
    if wordy and (len(counts) > MAX_CATEGORIES or once > max(5, 0.2 * len(filled))):
        return "set aside", "free text"
    if once > max(5, len(filled) / 2) or counts.iloc[:MAX_CATEGORIES].sum() < len(filled) / 2:
        return "set aside", f"like an identifier: {len(counts):,} values in {len(filled):,} rows"
    return "category", f"{why}; {len(counts):,} value{'s' * (len(counts) > 1)}"


def _check_width(sample: Sample, columns: Iterable[Column]) -> None:
    coordinates = sum(
        min(column_text(sample.batches, column.name).nunique(), MAX_CATEGORIES)
        if column.role == "category"
        else column.role == "number"
        for column in columns
    )
    if coordinates > MAX_COORDINATES:
        raise DetectError(
            f"The columns and their categories come to {coordinates:,}; the limit is "
            f"{MAX_COORDINATES:,}. Leave some out with --ignore."
        )
