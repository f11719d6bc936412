"""The units that tools print after a number, as in ``9.4 G``, ``1.2KB`` or ``35 ms``."""

SHARE = "share"
"""The unit of a column of fractions, in which ``45%`` is 0.45."""

HEX = "0x"
"""The unit of a column of amounts such as ``0x1a4``. Elsewhere those are codes."""

_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_BYTES = {
    **dict.fromkeys(("", "B", "byte", "bytes", "Bytes"), 1.0),
    **{f"{prefix}B": size for prefix, size in _MULTIPLES.items()},
    **{f"{prefix}iB": 1024.0**power for power, prefix in enumerate("KMGT", start=1)},
}
_SECONDS = {
    **{"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3},
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_RATES = {"bps": 1.0, **{f"{prefix}bps": size for prefix, size in _MULTIPLES.items()}}
_FAMILIES = (_BYTES, _SECONDS, _RATES)
# One letter, or "min", at the end of a column's name more often means something else.
_IN_NAMES = {
    unit.lower(): unit for family in _FAMILIES for unit in family if len(unit) > 1 and unit != "min"
}


def conversion(suffix: str, unit: str) -> float | None:
    """Return what a number with this suffix is multiplied by in a column of this unit.

    >>> conversion("G", ""), conversion("s", "ms"), conversion("ms", "")
    (1000000000.0, 1000.0, None)
    """
    if suffix == unit:
        return 1.0
    if suffix in _MULTIPLES and unit not in _SECONDS:
        return _MULTIPLES[suffix] / _BYTES.get(unit, 1.0)
    shared = (family for family in _FAMILIES if suffix in family and unit in family)
    return next((family[suffix] / family[unit] for family in shared), None)


def unit_named(word: str) -> str:
    """Return the unit that the last word of a name such as ``latency_ms`` stands for, or ""."""
    return _IN_NAMES.get(word, "")


def is_unit(suffix: str) -> bool:
    """Whether this is a unit of size, time or rate. A bare multiple, as in ``4G``, is none."""
    return any(suffix in family for family in _FAMILIES)


def common_unit(suffixes: set[str]) -> str:
    """Return the unit in which to count numbers that have these suffixes."""
    if len(suffixes) == 1 and not suffixes <= _MULTIPLES.keys():
        return min(suffixes)
    return "s" if suffixes <= _SECONDS.keys() else "bps" if suffixes <= _RATES.keys() else ""
