"""The few lines that end a run in the terminal."""

import math

from helpers.analysis.columns.column import Role
from helpers.analysis.results.findings import Findings

_SHOWN = 5


def visible(text: str, width: int | None = None) -> str:
    """Spell out control characters, which could move the cursor or reorder the text.

    >>> print(visible("a\\x1b[2Jb\\n"))
    a\\x1b[2Jb\\n
    """
    if width and len(text) > width:
        text = text[: width - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def metric_text(value: float) -> str:
    """Print a rate or an area."""
    return "undefined" if math.isnan(value) else f"{value:.4f}"


def summarise(findings: Findings) -> str:
    """Return the overview, the top incidents, rows and groups, and where the files are."""
    lines = [*_top_incidents(findings), *_top_rows(findings), *_top_groups(findings), ""]
    lines.append(f"Wrote {', '.join(findings.written)} in {findings.out}")
    return "\n".join([overview(findings), *map(visible, lines)])


def overview(findings: Findings) -> str:
    """Return the result, how it was reached, and the notes."""
    aside = [column for column in findings.columns if column.role is Role.ASIDE]
    used = f"{len(findings.columns) - len(aside)} used"
    if aside:
        named = ", ".join(f"{visible(column.name, 30)} ({column.why})" for column in aside[:8])
        used += f"; set aside: {named}" + f" and {len(aside) - 8} more" * (len(aside) > 8)
    lines = [
        f"{findings.headline}.",
        f"Method:    {findings.model.history}",
        f"Threshold: {findings.threshold_summary}",
        f"Columns:   {used}",
    ]
    if findings.kinds:
        known, novel = (findings.kinds.get(kind, 0) for kind in ("known attack", "novel"))
        lines.append(
            f"Alerts:    {known:,} match a rule for a known attack; {novel:,} are only unlike the "
            "normal rows"
        )
    if findings.metrics:
        metrics = (f"{name} {metric_text(value)}" for name, value in findings.metrics.items())
        lines += [f"Labels:    {findings.label_summary}", f"Metrics:   {', '.join(metrics)}"]
    notes = findings.notes
    lines += [f"Note:      {note}" for note in notes[: 3 * _SHOWN]]
    if len(notes) > 3 * _SHOWN:
        lines.append(f"Note:      The report has {len(notes) - 3 * _SHOWN} more notes.")
    return "\n".join(map(visible, lines))


def _top_incidents(findings: Findings) -> list[str]:
    return [] if findings.incidents is None else ["", *findings.incidents.lines(_SHOWN)]


def _top_rows(findings: Findings) -> list[str]:
    top = findings.scored.top[:_SHOWN]
    if not top:
        return []
    several = len(findings.files) > 1
    places = [f"{row.file}:{row.number}" if several else str(row.number) for row in top]
    width = max(3, *map(len, places))
    return ["", f"{'Row':>{width}}  {'Score':>9}  Reason"] + [
        f"{place:>{width}}  {row.score:9.4g}  {visible(row.reason, 200)}"
        for place, row in zip(places, top, strict=True)
    ]


def _top_groups(findings: Findings) -> list[str]:
    groups = findings.scored.groups
    if groups is None or groups.empty:
        return []
    return ["", f"{'Alerts':>9}  {'Rows':>11}  {groups.columns[0]}"] + [
        f"{alerts:9,}  {rows:11,}  {visible(group, 60) or '(empty)'}"
        for group, alerts, rows, *_ in groups.head(_SHOWN).itertuples(index=False)
    ]
