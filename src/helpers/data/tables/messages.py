"""The fields inside a message: ``key=value`` in syslog's, and lines of ``name: value`` in Windows'.

A client chooses its user name, and may make it look like an address or a field. So what follows a
user name counts only from the end of the message, and of two fields with one key the first counts.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from helpers.data.tables.arrays import NOTHING, holds_any, mapped, spread
from helpers.data.tables.categories import one_spelling
from helpers.data.tables.json_records import rows_of
from helpers.data.tables.names import name_key
from helpers.data.tables.parser import Reading
from helpers.data.tables.rows import Rows

MAX_FIELDS = 500

Fields = dict[str, str]

_V4 = r"(?:\d{1,3}\.){3}\d{1,3}"
_V6 = (
    r"(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
    rf"|[0-9a-f:]*::(?:(?i:ffff:(?:{_V4}|[0-9a-f]+:[0-9a-f]+))|[0-9a-f:]*\d[0-9a-f:]*)"
)
_ADDRESS = (
    rf"""(?:^|[\s=\[(])(?:['"]|[a-z]{{4,}}:)?"""
    rf"(?:(?P<four>{_V4})\b|(?P<six>{_V6})(?:$|[^\w:.]|[.:] |\.$))"
)
_FROM = r"(?i:\b(?:from|rhost|r?ip|src|source|src_?ip|cli|client):?)"
_BEFORE_A_NAME = (
    r"(?:\b[Uu]ser(?:[ =]|_?[Nn]ame(?:=|: ))|\[user: "
    r"|(?:password|publickey|pam|none) for (?:invalid user )?)"
)
_USER = _BEFORE_A_NAME + r"""[<'"]?(?P<user>[\w.@$-]*)"""

_NAME_IN_A_SENTENCE = re.compile(
    r"(?:\b[Uu]ser|(?:password|publickey|pam|none) for) .* (?=port \d|from \S+$)"
)
_PAIR = re.compile(
    r'(?:^|(?<=[\s;,\[(>|]))([A-Za-z_][\w.-]{0,40})=("(?:[^"\\]|\\.)*"|[^\s;]*?(?=[,\])]?(?:[\s;]|$)))'
    r'|(?:^|(?<=[,;] ))([A-Za-z][\w-]{0,40}): ("(?:[^"\\]|\\.)*"|[^\s,;]+)(?=[,;]|$)'
)
_WINDOWS_LINE = re.compile(r"(?m)^([ \t]*)([^\W\d][^:\r\n]{0,60}):(?:[ \t]+(.*?))?\s*?$")
_FEW_COLUMNS = 30  # An export with more has the message's fields as columns already.


def users_in(messages: pa.Array) -> pa.Array:
    """Return the first user that each message names."""
    return pc.extract_regex(messages, _USER).flatten()[0]


def addresses_in(messages: pa.Array) -> pa.Array:
    """Return the address that each message comes from, or else the first that it names."""
    before = pc.replace_substring_regex(messages, _BEFORE_A_NAME + ".*", "")
    after = pc.extract_regex(messages, _BEFORE_A_NAME + r"\S*(?P<rest>.*)").flatten()[0]
    to_port = pc.extract_regex(after, r"^(?P<start>.* from \S+$|.* port \d)").flatten()[0]
    found = pa.nulls(len(messages), pa.string())
    host = pc.extract_regex(messages, r".*'@'(?P<host>[^']*)").flatten()[0]  # As MySQL has it.
    places = [(before, _FROM), (before, ""), (to_port, ".*"), (after, ".*" + _FROM)]
    places += [(after, ".*"), (host, "")]
    for texts, lead in places:
        four, six = pc.extract_regex(texts, lead + _ADDRESS).flatten()
        found = pc.coalesce(found, pc.binary_join_element_wise(four, six, ""))
    return mapped(found.fill_null(NOTHING), lambda text: one_spelling(text) or "")


def syslog_fields(message: str) -> Fields:
    """Return the fields of a line.

    >>> syslog_fields('denied src=10.0.0.1 rule="no telnet", client: 10.0.0.2, tries: 3')
    {'src': '10.0.0.1', 'rule': 'no telnet', 'client': '10.0.0.2', 'tries': '3'}
    """
    fields: Fields = {}
    for key, value, name, text in _PAIR.findall(_NAME_IN_A_SENTENCE.sub("", message)):
        value = value or text
        fields.setdefault(key or name, value[1:-1] if value[:1] == value[-1:] == '"' else value)
    return fields


def windows_fields(message: str) -> Fields:
    r"""Return the fields of an event. An indented one is named after its section too.

    >>> windows_fields("Failed.\n\nLogon Type:\t3\n\nSubject:\n\tAccount Name:\tann")
    {'Logon Type': '3', 'Subject.Account Name': 'ann'}
    """
    fields: Fields = {}
    section = ""
    for indent, name, value in _WINDOWS_LINE.findall(message):
        if not indent:
            section = "" if value else f"{name.strip()}."
        if value:
            fields.setdefault(section + name.strip(), value)
    return fields


def with_windows_fields(rows: Rows, reading: Reading) -> Rows:
    """Add the fields of a column of messages, if they have several lines, as Windows' do."""
    if "message" not in rows.layout or len(rows.layout.names) > _FEW_COLUMNS:
        return rows
    messages = spread(rows.cells("message"), 50)
    fielded = sum("\n" in text and len(windows_fields(text)) > 1 for text in messages)
    return with_fields(rows, windows_fields, reading) if 5 * fielded > len(messages) else rows


def with_fields(rows: Rows, parse: Callable[[str], Fields], reading: Reading) -> Rows:
    """Add the fields of the column ``message``. One named like a column gets a prefix."""
    messages, layout = rows.cells("message").dictionary_encode(), rows.layout
    if not holds_any(messages.dictionary, b"=:"):
        return rows
    records = [*map(parse, messages.dictionary.to_pylist())]
    counts = Counter(key for record in records for key in record)
    names = {key: f"message.{key}" if key in layout else key for key, _ in counts.most_common()}
    # Made-up keys must not swell the table, so only the commonest become columns.
    for key in map(name_key, names.values()):
        if len(reading.fields) < MAX_FIELDS:
            reading.fields.add(key)
    kept = {key: names[key] for key in counts if name_key(names[key]) in reading.fields}
    if not kept:
        return rows
    fields = rows_of([{kept[key]: cell for key, cell in r.items() if key in kept} for r in records])
    wider = replace(layout.merged(fields.layout), may_lack_columns=True)
    return Rows.of(wider, [*rows.batch.columns, *fields.batch.take(messages.indices).columns])
