"""What a column's name says about its values: the one vocabulary of `detect`."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

from helpers.data.tables.units import unit_named

_FROM = "(src|source|orig|client|caller|remote|initiator|from|quelle?|origen|origem|origine|bron)"
_TO = "(dst|dest|destination|resp|responder|server|target|to|ziel|destino|destinazione|doel)"
_PLACE = "( ?(ip|ipv|addr|address|adresse|host|hostname|h|computer|machine|workstation|name))+"
_PORT = "(port|puerto|porta|poort)( de| di)?"
_TIMES = (
    "ts|timestamp|datetime|time|date|epoch|clock|stime|ltime|t|at|when|seen"
    "|start|end|first|last|created|updated|modified"
)
_QUALIFIERS = "event|frame|log|flow|relative|utc|local|unix|on|s|sec|seconds|ms|us|ns"


class Hint(Enum):
    """A meaning, with the pattern that finds it among a name's words, such as "id orig h".

    >>> Hint.CODE.fits("id.resp_p"), Hint.CODE.fits("bytes_per_port")
    (True, False)
    """

    # Quantities.
    AMOUNT = (
        r"\b(bytes|bits|packets|pkts|count|cnt|num|n|total|sum|size|len|length|duration|dur"
        r"|latency|rate|ratio|mean|avg|std|min|max|per|unique|distinct|amount|value|delta|diff"
        r"|since|of|used|usage|elapsed|octets|memory|runtime)\b"
    )
    BYTES = r"byt|octet|\b(tot|total) ?(len|length)\b"
    SUMMABLE = r"\b(amount|amt|size|len|length|cost|quantity|total)\b"
    STATISTIC = (
        r"\b(min|max|mean|avg|std|var|rate|ratio|per|s|missed|header|init|win|bulk|subflow)\b"
    )
    DURATION = r"\b(duration|dur|dauer|durée|duración|duração|durata|duur|elapsed|runtime)\b"

    # Numbers that only name something. An id is short-lived if it means nothing on another day.
    CODE = (
        r"\b(id|orig|resp)\b.* p$|\bflags\b|\b((src|dst|dest|source|s|d|ds)?port"
        r"|[rq]?(code|type|class)|proto(col)?|status|flag|vlan|asn|namespace|zip|version|[sd]pt?"
        r"|[ug]id|(user|event|group|host|device)?id|(src|dst)?(ip|addr|address))"
        r"( (number|no|int|src|dst))?$"
    )
    SHORT_LIVED_ID = (
        r"\b(p?p|t|uu|gu|(parent)?(process|thread|session|flow|request|trace|span|record|row) ?"
        r"|(tx|trans|transaction|dns|community|connection|correlation|logon) ?)id$"
    )
    ZEEK_ID = r"\bf?uids?$"
    SERIAL = r"\b(index|idx|seq|sequence|row|no|nr|number|key|unnamed)\b"

    # Times, from the surest to the least sure: `response_time` is none.
    TIMESTAMP = r"\b(ts|timestamp|datetime)\b"
    ONLY_A_TIME = rf"^(?=.*\b({_TIMES})\b)(({_TIMES}|{_QUALIFIERS})\b ?)+$"
    TIME = rf"\b({_TIMES})\b|(time|stamp)$"
    EVENT_TIME = r"^(event ?(time|timestamp|date|date ?time)|time ?(created|generated))$"
    OTHER_TIME = (
        r"\b(end|last|stop|ltime|te|received?|(ingest|index|load|export|insert)(ed|ion|time)?"
        r"|updated|modified|expires|expiry|expiration|session|issued|previous)\b|^event created$"
    )

    # Who.
    PARTY = (
        r"\b(((src|dst|dest|source|s|d|c|client|server|remote|local)?(ip|addr|address|host|mac)"
        r"( ?(v|name|id))?)|src|dst|sa|da|(orig|resp) ?h|client|e ?mail"
        r"|(user|account|computer|device|machine)( ?(name|id))?)( (int|src|dst))?$"
    )
    SOURCE = (
        rf"\b{_FROM}{_PLACE}$|\b(ipv?|adresse)( de| di)? {_FROM}$|^({_FROM}|c ip|sa|saddr|[sr]ip)$"
    )
    BARE_SOURCE = rf"{_FROM}$"
    TARGET = rf"\b{_TO}{_PLACE}$|\b(ipv?|adresse)( de| di)? {_TO}$|^({_TO}|s ip|da|daddr|dip)$"
    SOURCE_PORT = rf"\b({_FROM}|s|c|ip) ?({_PORT}|pt|p)( number)?$|\b{_PORT} ?{_FROM}$"
    PORT = rf"\b({_TO}|d|ds) ?({_PORT}|pt|p)( number)?$|\b{_PORT} {_TO}$|^{_PORT}$"
    USER = (
        r"\b(user|account|principal|actor|employee|customer|member|subscriber|card|sender)"
        r"( ?(principal|identity|alternate))?( ?(name|id|arn|email|number|no|address))?$"
        r"|^(login|email)$|(benutzer|nutzer|konto|kunde|mitarbeiter|gebruiker)( ?(name|naam|id))?$"
        r"|\b(utilisateur|compte|usuario|usuário|cuenta|utente|użytkownik|пользователь)$"
        r"|用户|ユーザ|アカウント|사용자"
    )
    DEVICE = r"\b(host|computer|machine|device|sensor|node|client|ip)( ?(name|id|address))?$"

    INITIATOR = r"\b(orig|client|initiator|caller)\b"
    SITE = r"\b(host|domain|query|qname|rrname|server ?name|sni)$"

    # Windows' events, which name a process or an account in many fields.
    WINDOWS = r"(subject|target) (user|logon)|\b(account name|kontoname|nom du compte|de cuenta)$"
    PROCESS = r"image|process|prozess|proceso|application"
    COMMAND = r"command|befehl|file|loaded|object|details"
    SUBJECT = r"^(image|user)$|source|target user|new|neue|nouve|nuev|failed|fehlgeschl|échou|error"
    BYSTANDER = r"parent|target image|creator|^account name$"

    # What happened.
    MESSAGE = r"^(message|msg|reason)$"
    RESOURCE = (
        r"\b(path|uri|url|stem|request|query|rrname|qname|domain|file ?name|resource|endpoint)$"
    )
    ACTION = r"\b(event ?(name|type|id|code)|action|operation|activity|method|syscall)$"
    RESULT = (
        r"\b(status|state|r[eé]sult\w*|outcome|error|statut|estado|stato|esito|ergebnis|wynik"
        r"|response|http)( ?(code|type))?$|статус|результат|结果|結果|状态|결과"
    )
    SUCCESS = r"\b(success|successful|succeeded|authenticated|erfolg|erfolgreich)$"
    ERROR = r"\b(error|failure|failed) ?(code|reason|message)?$"
    LOGIN = r"\b(log ?[io]n|sign ?in|auth)\b"
    EVENT = r"\b(service|state|method|action|result|outcome|error|event|level)$"
    OBSERVED = (
        r"\b(direction|dir|protocol|port|file|device|sensor|source|app|application|process|program"
        r"|command|agent|country|zone|os|path|url|uri|domain|query|history|interface|region|city"
        r"|local|inbound|outbound)\b"
    )

    # What somebody concluded.
    LABEL = (
        r"^(class|ground ?truth|(is ?)?(anomaly|attack|malicious|outlier)"
        r"|attack ?(cat|category|type|name)|labels|(?!.*(flow|mpls) ?label).*label)$"
    )
    JUDGEMENT = (
        r"\b(label|class|category|cat|verdict|truth|target|y|annotation|attack|anomaly|anomalous"
        r"|malicious|malware|threat|intrusion|evil|benign|normal|bad|fraud|infected|compromised"
        r"|suspicious|incident|family|stage|phase|tactic|technique|mitre|scenario|campaign)\b"
    )

    def fits(self, name: str) -> bool:
        """Whether a name has this meaning."""
        found = re.search(self.value, " ".join(words_of(name))) is not None
        return found and not (self.name in _NEVER_AMOUNTS and Hint.AMOUNT.fits(name))

    def fits_any(self, names: Iterable[str]) -> bool:
        """Whether one of these names has this meaning."""
        return any(map(self.fits, names))


_NEVER_AMOUNTS = {"CODE", "SHORT_LIVED_ID", "SERIAL", "TIMESTAMP", "TIME", "LABEL"}


@lru_cache(maxsize=10_000)
def words_of(name: str) -> tuple[str, ...]:
    """Split a name at punctuation, digits and capitals.

    >>> words_of("sourceIPAddress"), words_of("L4_DST_PORT")
    (('source', 'ip', 'address'), ('l', 'dst', 'port'))
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(re.findall(r"[^\W\d_]+", spaced.lower())) or ("",)


def unit_of(name: str) -> str:
    """Return the unit that a name such as ``latency_ms`` ends in; "s" for any ``duration``."""
    return unit_named(words_of(name)[-1]) or "s" * Hint.DURATION.fits(name)
