"""Sizes, durations and rates, as tools print them: ``9.4 G``, ``861Mi``, ``35 ms``, ``1h2m3s``."""

import re
from collections import Counter

SHARE = "share"
"""The unit of a column of fractions, in which ``45%`` is 0.45."""

HEX = "0x"
"""The unit of a column of amounts such as ``0x1a4``. Elsewhere those are codes."""

_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES = {"": 1.0} | {
    prefix + binary: base**power
    for power, prefix in enumerate("kmgtp", start=1)
    for binary, base in (("", 1000.0), ("i", 1024.0))
}

# Each family's units, in lower case. A bare multiple, as in 4G, belongs to none.
_BYTES = {
    prefix + word: size
    for prefix, size in _PREFIXES.items()
    for word in ("", "b", "byte", "bytes")
    if word or len(prefix) != 1
}
_RATES = {prefix + word: size for prefix, size in _PREFIXES.items() for word in ("bps", "bit/s")}
_BYTE_RATES = {f"{prefix}b/s": size for prefix, size in _PREFIXES.items()}
_SECONDS = {
    name: seconds
    for names, seconds in {
        "ns": 1e-9,
        "us μs": 1e-6,
        "ms msec": 1e-3,
        "s sec secs second seconds": 1.0,
        "m min mins minute minutes": 60.0,
        "h hr hrs hour hours": 3600.0,
        "d day days": 86_400.0,
        "w week weeks": 604_800.0,
    }.items()
    for name in names.split()
}
_FAMILIES = {"": _BYTES, "s": _SECONDS, "bps": _RATES, "B/s": _BYTE_RATES}

CLOCK = re.compile(r"(?:(\d+)[-.])?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII)
"""Hours, minutes and seconds, after any days."""

_TERM = re.compile(rf"(?:{CLOCK.pattern}|(\d+(?:\.\d+)?) ?([a-zμ]+))[ ,]*", re.ASCII)
_ISO_DURATION = re.compile(r"P(?=.)(\d+W)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?([\d.]+S)?)?")


def seconds_in(text: str) -> float | None:
    """Return the length of a duration, or None for other text.

    >>> [seconds_in(text) for text in ("1h2m3s", "PT1M30S", "1 day, 0:00:05", "3 kg")]
    [3723.0, 90.0, 86405.0, None]
    """
    if _ISO_DURATION.fullmatch(text):
        text = text[1:].replace("T", "").lower()
    total, position = 0.0, 0
    while term := _TERM.match(text, position):
        *clock, amount, unit = term.groups()
        if unit and unit not in _SECONDS:
            return None
        parts = [(amount, unit)] if unit else zip(clock, "dhms", strict=True)
        total += sum(float(number) * _SECONDS[name] for number, name in parts if number)
        position = term.end()
    return total if 0 < position == len(text) else None


def conversion(suffix: str, unit: str) -> float | None:
    """Return what a number with this suffix is multiplied by in a column of this unit.

    >>> conversion("G", ""), conversion("s", "ms"), conversion("Gi", "Mi"), conversion("ms", "")
    (1000000000.0, 1000.0, 1024.0, None)
    """
    if suffix == unit:
        return 1.0
    if suffix in _MULTIPLES and unit not in _SECONDS:
        return _MULTIPLES[suffix] / _BYTES.get(unit.lower(), 1.0)
    suffix, unit = suffix.lower(), unit.lower()
    shared = (family for family in _FAMILIES.values() if suffix in family and unit in family)
    return next((family[suffix] / family[unit] for family in shared), None)


def unit_named(word: str) -> str:
    """Return the unit that the last word of a name such as ``latency_ms`` stands for, or "".

    One letter, or "min", at the end of a column's name more often means something else.
    """
    return word if len(word) > 1 and word not in ("min", "pi", "mi") and is_unit(word) else ""


def is_unit(suffix: str) -> bool:
    """Whether this is a unit of size, time or rate."""
    return _family_of(suffix) is not None


def common_unit(suffixes: Counter[str]) -> str:
    """Return the unit in which to count numbers that have these suffixes, by their bulk."""
    (commonest, _), *others = suffixes.most_common()
    if not others and commonest not in _MULTIPLES:
        return commonest
    family = _family_of(commonest)
    return commonest * (commonest not in _MULTIPLES) if family is None else family


def _family_of(suffix: str) -> str | None:
    found = (base for base, family in _FAMILIES.items() if suffix.lower() in family)
    return None if suffix in _MULTIPLES or not suffix else next(found, None)
