"""Claims and verdicts as a page prints them."""

from html import escape

import pandas as pd

from helpers.report import tables
from helpers.report.exhibits import exhibit_title

INEQUALITIES = {"at least": "≥ ", "at most": "≤ ", "above": "> ", "below": "< "}
FINDINGS = {"reproduced": "holds", "better": "holds", "worse": "does not hold"}
"""What a verdict is called when the claim is a conclusion."""

_MOST_CLAIMS_UNFOLDED = 12


def claim_text(value: float, kind: str = "", digits: int = 5) -> str:
    """Print a reported or measured value, with the side of an inequality.

    >>> claim_text(0.995, "at least"), claim_text(763144.0)
    ('≥ 0.995', '763,144')
    """
    if pd.isna(value):
        return ""
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    return INEQUALITIES.get(kind, "") + number


def interval_text(low: float, high: float) -> str:
    """Print an interval, unless it is unknown or a single point."""
    return f"{claim_text(low, digits=4)} to {claim_text(high, digits=4)}" if low < high else ""


def printed(claims: pd.DataFrame) -> pd.DataFrame:
    """Return the reported value, ours, its interval and the verdict of each claim, as text."""
    concludes = claims["exhibit"] == "conclusion"
    return pd.DataFrame(
        {
            "reported": list(map(claim_text, claims["reported"], claims["kind"])),
            "measured": [claim_text(value, digits=4) for value in claims["measured"]],
            "95% interval": list(map(interval_text, claims["low"], claims["high"])),
            "verdict": claims["verdict"].mask(concludes, claims["verdict"].replace(FINDINGS)),
        },
        index=claims.index,
    )


def claims_html(exhibit: str, claims: pd.DataFrame) -> str:
    """Return the verdicts on an exhibit's claims, folded if they are many."""
    shown = claims[["row", "metric"]].join(printed(claims))
    table = tables.to_html(shown.loc[:, (shown != "").any()], digits=4, missing="")
    counts = ", ".join(f"{n} {verdict}" for verdict, n in shown["verdict"].value_counts().items())
    title = exhibit_title(exhibit) or {"conclusion": "Conclusions"}.get(exhibit, f"The {exhibit}")
    summary = f"<strong>{escape(title)}, verdicts:</strong> {counts}"
    files = "; ".join(dict.fromkeys("; ".join(filter(None, claims["source"])).split("; ")))
    note = f'<p class="exhibit-caption">Measured on {escape(files)}.</p>' if files else ""
    # A paper's own table or figure already shows its values beside ours.
    few = len(claims) <= _MOST_CLAIMS_UNFOLDED and not exhibit_title(exhibit)
    unfolded = few and claims["measured"].notna().any()
    state = " open" if unfolded else ""
    return f'<details class="claims"{state}><summary>{summary}</summary>{table}{note}</details>'
