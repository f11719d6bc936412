"""Logs of one free-form line an event: web servers' access logs, syslog, and any other text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import NOTHING
from helpers.data.tables.messages import addresses_in, syslog_fields, users_in, with_fields
from helpers.data.tables.parser import Parser, Reading, count_lines, is_unfinished
from helpers.data.tables.rows import Layout, Rows

_IN_QUOTES = r'(?:[^"\\]|\\.)*'
_REQUEST = (
    r" \[(?P<time>\d[^\]]{9,40})\] "
    rf'"(?:(?P<method>[A-Z_-]{{3,20}}) )?(?P<path>{_IN_QUOTES}?)(?: (?P<protocol>HTTP/[\d.]+))?" '
    rf'(?P<status>\d{{3}}|-) (?P<bytes>\d+|-)(?: "(?P<referrer>{_IN_QUOTES})" '
    rf'"(?P<user_agent>{_IN_QUOTES})")?(?: +(?P<extra>.*))?$'
)
# A user name may hold spaces, so only the dash of `ident` shows where the address stands.
_ACCESS = tuple(
    rf"^(?:(?P<virtual_host>\S*[A-Za-z]\S*) )??(?P<address>[^\s,]+)(?:, \S+?)* {who}{_REQUEST}"
    for who in (r"(?P<ident>-) (?P<user>.+?)", r"(?P<ident>\S+) (?P<user>\S+)")
)
_ISO_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)?"
_SYSLOG = (
    r"^(?:<(?P<priority>\d{1,3})>)?"
    rf"(?P<time>[A-Z][a-z]{{2}} +\d\d?(?: \d{{4}})? \d\d:\d\d:\d\d(?:\.\d+)?|{_ISO_TIME}) "
    r"(?P<host>[\w.:-]+) +(?:(?P<program>[^\s\[:]+)(?:\[(?P<pid>\d+)\])?:(?: |$))?(?P<message>.*)$"
)
_SYSLOG_5424 = (
    rf"^<(?P<priority>\d{{1,3}})>1 (?P<time>{_ISO_TIME}|-) (?P<host>\S+) (?P<program>\S+) "
    r"(?P<pid>\S+) (?:- )*(?P<message>.*)$"
)
LEADING_TIME = (
    r"\[?(?P<time>(?:(?:\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|(?:[A-Z][a-z]{2} +){1,2}\d\d?)[T :-]+)?"
    r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?: ?[AP]M| \d{4}\b)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
    r"|\d{10}(?:\.\d+)?)\]?:?"
)
_AUDIT = r"^(?P<message>(?:node=\S+ )?type=\S+ msg=audit\((?P<time>[\d.]+):.*)$"
_LEVEL = (
    r"^.{0,120}?(?:^|[\s\[<|:=])(?P<level>TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRIT(?:ICAL)?"
    r"|FATAL|(?:debug|info|notice|warn|warning|error|crit|alert|emerg)\])"
)


@dataclass(frozen=True)
class LineLog:
    """A format: the `patterns` of its lines, and the column that keeps a line that fits none."""

    format: str
    names: tuple[str, ...]
    patterns: tuple[str, ...]
    remainder: str

    def match(self, line: str) -> re.Match[str] | None:
        """Match a line against the first pattern that fits."""
        found = (re.match(pattern, line.rstrip()) for pattern in self.patterns)
        return next(filter(None, found), None)

    @property
    def layout(self) -> Layout:
        """The layout of its rows."""
        names, typed = self.names, frozenset(self.names)
        return Layout(self.format, names, empty_marks=("-",), typed=typed, may_lack_columns=True)


_FORMATS = (
    LineLog(
        "access log",
        (
            *("address", "ident", "user", "time", "method", "path", "protocol", "status", "bytes"),
            *("referrer", "user_agent", "virtual_host", "extra"),
        ),
        _ACCESS,
        "path",
    ),
    LineLog(
        "syslog",
        ("time", "host", "program", "pid", "message", "address", "user", "priority"),
        (_SYSLOG, _SYSLOG_5424),
        "message",
    ),
)


TEXT_LOG = LineLog(
    "lines of text",
    ("time", "level", "message", "address", "user"),
    (_AUDIT, rf"^(?:{LEADING_TIME} +)?(?P<message>.*)$"),
    "message",
)


def line_log_of(lines: list[str], *, table: bool = False) -> LineLog | None:
    """Return the format that at least half of these lines have; in doubt, none for a `table`."""
    for log in _FORMATS:
        found = [log.match(line[:10_000]) for line in lines]
        # An ISO time and a word also start the rows of many tables; syslog then names a program.
        sure = sum(
            bool(parts.get("program", "?") or (parts["time"][0].isalpha() and not table))
            for parts in (match.groupdict() for match in found if match)
        )
        if sure and 2 * sure >= len(lines):
            return log
    return None


class LineLogParser(Parser):
    """Reads a row from each line. None is dropped for its form, which an attacker may shape."""

    keeps_bad_bytes = True

    def __init__(self, reading: Reading, log: LineLog) -> None:
        super().__init__(reading)
        self._log = log

    def _parse(self, data: bytes, line: int, last: bool) -> Iterator[Rows]:
        text = data.decode()
        log, parts = self._log, text.split("\n" if "\n" in text else "\r")
        texts = [stripped for part in parts if (stripped := part.strip("\0 \t\r"))]
        if texts and is_unfinished(text) and _is_cut(log, texts[-1]):
            self._reading.bad_line(line + count_lines(data), texts.pop(), "is cut short.", cut=True)
        lines = pa.array(texts, pa.string())
        cells = dict.fromkeys(log.names, pa.nulls(len(lines), pa.string()))
        for pattern in log.patterns:
            if cells[log.remainder].null_count == 0:
                break
            matched = pc.extract_regex(lines, pattern)
            for part, found in zip(matched.type, matched.flatten(), strict=True):
                cells[part.name] = pc.coalesce(cells[part.name], found)
        if cells[log.remainder].null_count:
            self._reading.note(f"Lines of another form were kept whole, as {log.remainder!r}.")
        cells[log.remainder] = pc.coalesce(cells[log.remainder], lines)
        if "message" in cells:
            cells |= {"address": addresses_in(cells["message"]), "user": users_in(cells["message"])}
        if "level" in cells:
            cells["level"] = pc.utf8_rtrim(pc.extract_regex(lines, _LEVEL).flatten()[0], "]")
        rows = Rows.of(log.layout, (column.fill_null(NOTHING) for column in cells.values()))
        yield with_fields(rows, syslog_fields, self._reading) if "message" in cells else rows


def _is_cut(log: LineLog, line: str) -> bool:
    """Whether a last line stops before its fields do."""
    match = log.match(line)
    if match is None:
        return True
    parts = match.groupdict("")
    if "message" in parts:
        return not (parts.get("program", "any") and parts["message"])
    return parts["extra"].count('"') % 2 == 1 or (
        parts["extra"][:1] == '"' and not parts["referrer"]
    )
