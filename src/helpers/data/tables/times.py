"""Read dates and times, as logs write them, into Unix seconds."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.arrays import FloatArray
from helpers.data.tables.arrays import NOTHING, cast_or_none
from helpers.data.tables.numbers import PLAIN, parse_number

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:[a-z]{1,5} ?)?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
)
_AND_CLOCK = rf"(?:(?:[t:_-]|,? +(?:@ |at )?){_CLOCK})?"
_EITHER_ORDER = r"(?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4}|\d\d)"
_LAYOUTS = [
    rf"(?i)^\[?(?:[a-z]{{3,9}},? )?{layout}(?: \(?[a-z_/ ]{{1,40}}\)?)?\]?$"
    for layout in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_AND_CLOCK}",
        rf"(?P<day>\d\d?)[-/ ]{_MONTH}[-/ ](?P<year>\d{{4}}|\d\d){_AND_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?)(?:st|nd|rd|th)?,? +(?P<year>\d{{4}}){_AND_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?){_AND_CLOCK}(?: (?P<year>\d{{4}}))?",
        _EITHER_ORDER + _AND_CLOCK,
        r"(?P<year>199\d|20\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)"
        r"(?:[t_ -]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?z?)?",
        _CLOCK,
    )
]
_OTHER_MONTHS = (
    "jan|ene|gen|jän|sty|янв feb|fév|fev|lut|фев mar|mär|mrz|mrt|maa|мар apr|avr|abr|kwi|апр "
    "may|mai|mag|mei|maj|май|мая jun|juin|giu|cze|июн jul|juil|lug|lip|июл aug|aoû|ago|sie|авг "
    "sep|set|wrz|сен oct|okt|ott|out|paź|окт nov|lis|ноя dec|déc|dez|dic|gru|дек"
)
# What other languages write, as the layouts have it.
_REWRITINGS = {
    r"^/Date\((\d+)(?:[+-]\d{4})?\)/$": r"\1",
    r"^(\d{4})[年년.] ?(\d\d?)[月월.] ?(\d\d?)[日일.]? ?": r"\1-\2-\3 ",
    r" $": "",
    r"(?:上午|午前|오전) ?([\d:]+)$": r"\1 am",
    r"(?:下午|午後|오후) ?([\d:]+)$": r"\1 pm",
    r"(?i)([ap])\.\s?m\.": r"\1m",
    r",? (?:-|à|um|om|às|alle|a las|kl\.?|klo) (\d)": r" \1",
    r" (\d\d?)[.h时時](\d\d)[.:分](\d\d)秒?$": r" \1:\2:\3",
} | {
    rf"(?i)^(\d\d?)\.?[-/ ](?:de )?(?:{names})[^\d ]*[-/ ](?:de )?(\d)": rf"\1 {month} \2"
    for month, names in zip(_MONTHS, _OTHER_MONTHS.split(), strict=True)
}
_VERSION = re.compile(r"\d\d?[-.]\d\d?[-.]\d\d")
_DAY = 86_400
# Windows' FILETIME and .NET's ticks count tenths of microseconds, from so many seconds before 1970.
_TICKS_SINCE = 11_644_473_600, 62_135_596_800
RECENT = 9e8, 2.2e9
"""The years 1998 to 2039, in Unix seconds."""


def parse_times(cells: pa.Array, *, day_first: bool, now: float) -> FloatArray:
    """Return Unix seconds, or NaN for a cell that is no time.

    A time without a zone is taken as UTC, one without a year as the last such time before `now`,
    and one without a date as seconds into the day. Numbers too small for Unix times are unchanged.

    >>> cells = pa.array(["1970-01-02T01:00:00+01:00", "1700000000500", "00:01:30", "12.5", "?"])
    >>> parse_times(cells, day_first=True, now=0).tolist()
    [86400.0, 1700000000.5, 90.0, 12.5, nan]
    """
    for kind in (pa.float64(), pa.timestamp("ns", "UTC"), pa.timestamp("ns")):
        if (values := cast_or_none(cells, kind)) is None:
            continue
        if kind != pa.float64():
            seconds, rest = np.divmod(values.cast(pa.int64()).to_numpy(), 10**9)
            return seconds + rest / 1e9
        if not (len(cells) and re.match(_LAYOUTS[-2], cells[0].as_py())):
            return _in_seconds(values.to_numpy())
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary
    times = np.full(len(texts), np.nan)
    left = np.arange(len(texts))
    for rewritings in ({}, _REWRITINGS):
        for old, new in rewritings.items() if len(texts) else ():
            texts = pc.replace_substring_regex(texts, old, new)
        for layout in _LAYOUTS:
            parts = pc.extract_regex(texts, layout)
            found = parts.is_valid().to_numpy(zero_copy_only=False)
            if found.any():
                times[left[found]] = _from_parts(parts.filter(found), day_first, now)
                left, texts = left[~found], texts.filter(~found)
    numbers = [parse_number(text, PLAIN) for text in texts.to_pylist()]
    times[left] = _in_seconds(np.array(numbers, dtype=np.float64))
    return times[encoded.indices.to_numpy()]


def _in_seconds(values: FloatArray) -> FloatArray:
    """Tell milliseconds, microseconds, nanoseconds and Microsoft's ticks by their size."""
    seconds = values / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], values)
    for start in _TICKS_SINCE:
        ticked = values / 1e7 - start
        seconds = np.where((ticked > RECENT[0]) & (ticked < RECENT[1]), ticked, seconds)
    return np.where(np.isfinite(values), seconds, np.nan)


def _from_parts(parts: pa.StructArray, day_first: bool, now: float) -> FloatArray:
    fields = {field.name: parts.field(field.name) for field in parts.type}

    def number(name: str) -> FloatArray:
        if name not in fields:
            return np.zeros(len(parts))
        digits = ("0." if name == "fraction" else "0", fields[name], NOTHING)
        return pc.cast(pc.binary_join_element_wise(*digits), pa.float64()).to_numpy()

    def place(name: str, words: list[str]) -> FloatArray:
        """Count from 1 in `words`; 0 stands for none."""
        found = pc.index_in(pc.utf8_lower(fields.get(name, NOTHING)), pa.array(words))
        return np.ones(len(parts)) + np.asarray(pc.fill_null(found, -1) if name in fields else -1)

    hour, half = number("hour"), place("half", ["am", "pm"])
    hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
    zone = (3600 * number("hours") + 60 * number("minutes")) * (1 - 2 * place("sign", ["-"]))
    clock = 3600 * hour + 60 * number("minute") + number("second") + number("fraction") - zone
    clock[(hour > 24) | (number("minute") > 59)] = np.nan
    if "year" not in fields:
        return clock
    month, day = number("month") + place("name", _MONTHS), number("day")
    if "first" in fields:
        first, other = number("first"), number("other")
        day_leads = (first > 12) | (day_first & (other <= 12))
        month, day = np.where(day_leads, other, first), np.where(day_leads, first, other)
    clock[(month < 1) | (month > 12) | (day < 1) | (day > 31)] = np.nan

    def in_year(year: FloatArray) -> FloatArray:
        months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
        return (months.astype("datetime64[D]").astype(np.int64) + day - 1) * _DAY + clock

    year, stated = number("year"), pc.binary_length(fields["year"]).to_numpy() > 0
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    year[~stated] = 1970 + np.datetime64(int(now), "s").astype("datetime64[Y]").astype(np.int64)
    return in_year(year - (~stated & (in_year(year) > now + 2 * _DAY)))


def looks_like_a_time(text: str) -> bool:
    """Tell whether a cell is a date or a time of day."""
    if len(text) > 80 or _VERSION.fullmatch(text) or not re.search(r"\d[:/.-]\d|\d\d", text):
        return False
    if _fits_a_layout(text) or text.startswith("/Date("):
        return True
    for old, new in _REWRITINGS.items():
        text = re.sub(old, new, text)
    return _fits_a_layout(text.strip())


def _fits_a_layout(text: str) -> bool:
    return any(re.match(layout, text) for layout in _LAYOUTS)
