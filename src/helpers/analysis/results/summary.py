"""The few lines that end a run in the terminal."""

import math

from helpers.analysis.columns.column import Role
from helpers.analysis.journal import some_of
from helpers.analysis.results.findings import Findings, LogFindings

_SHOWN, _NOTES_SHOWN = 5, 8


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
    """Return the top incidents, the overview, the top rows and groups, and where the files are."""
    incidents = [] if findings.incidents is None else [*findings.incidents.lines(_SHOWN), ""]
    lines = [
        *findings.headlines,
        *[""] * bool(findings.headlines),
        *incidents,
        *_overview(findings),
    ]
    lines += [*_top_rows(findings), *_top_groups(findings), ""]
    lines.append(f"Wrote {', '.join(findings.written)} in {findings.out}")
    return "\n".join(map(visible, lines))


def overview(findings: Findings) -> str:
    """Return the result, how it was reached, and the notes."""
    return "\n".join(map(visible, [*findings.headlines, *_overview(findings)]))


def _overview(findings: Findings) -> list[str]:
    lines, notes = [f"{findings.headline}."], findings.notes
    for log in findings.logs:
        if len(findings.logs) > 1:
            lines.append(f"Log:       {log.name}: {log.flagged:,} of {log.rows:,} rows flagged")
        if log is findings.logs[0]:
            lines += _how_judged(log)
    lines += [f"Note:      {note}" for note in notes[:_NOTES_SHOWN]]
    if len(notes) > _NOTES_SHOWN:
        lines.append(f"Note:      The report has {len(notes) - _NOTES_SHOWN} more.")
    return lines


def _how_judged(log: LogFindings) -> list[str]:
    aside = [column for column in log.columns if column.role is Role.ASIDE]
    used = f"{len(log.columns) - len(aside)} used"
    if aside:
        used += f"; set aside: {some_of([f'{visible(c.name, 30)} ({c.why})' for c in aside])}"
    lines = [
        f"Method:    {log.model.history}",
        f"Threshold: {log.threshold_summary}",
        f"Columns:   {used}",
    ]
    if kinds := log.scored.kinds:
        known, novel = (kinds.get(kind, 0) for kind in ("known attack", "novel"))
        lines.append(
            f"Alerts:    {known:,} match a rule for a known attack; {novel:,} are only unlike the "
            "normal rows"
        )
    if log.metrics:
        metrics = (f"{name} {metric_text(value)}" for name, value in log.metrics.items())
        lines += [f"Labels:    {log.label_summary}", f"Metrics:   {', '.join(metrics)}"]
    return lines


def _top_rows(findings: Findings) -> list[str]:
    top = [row for _, row in findings.top[:_SHOWN]]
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
    groups = findings.groups
    if groups is None or groups.empty:
        return []
    return ["", f"{'Alerts':>9}  {'Rows':>11}  {groups.columns[0]}"] + [
        f"{alerts:9,}  {rows:11,}  {visible(group, 60) or '(empty)'}"
        for group, alerts, rows, *_ in groups.head(_SHOWN).itertuples(index=False)
    ]
