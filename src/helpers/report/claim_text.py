"""Claims and verdicts as a page prints them."""

import re
from html import escape
from typing import Any

import pandas as pd

from helpers.report import tables
from helpers.report.cells import INEQUALITIES
from helpers.report.claims import DEPENDS, OUTCOMES, TESTED
from helpers.report.exhibits import exhibit_title
from helpers.report.sentences import listed, spoken

CONCLUSION_HEADINGS = {"row": "the paper concludes", "metric": "tested by", "reported": "needs"}

_MOST_CLAIMS_UNFOLDED = 12
_PHRASES = {
    "holds": ("holds", "hold"),
    "does not hold": ("does not hold", "do not hold"),
    "reproduced": ("is reproduced", "are reproduced"),
    "better": ("came out better", "came out better"),
    "worse": ("came out worse", "came out worse"),
    DEPENDS: (DEPENDS, "depend on the reading"),
}


def claim_text(value: float, kind: str = "", digits: int = 5) -> str:
    """Print a reported or measured value, with the side of an inequality.

    >>> claim_text(0.995, "at least"), claim_text(763144.0)
    ('≥ 0.995', '763,144')
    """
    if pd.isna(value):
        return ""
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    return f"{INEQUALITIES.get(kind, '')} {re.sub('^-', '−', number)}".strip()


def measured_text(value: float) -> str:
    """Print one of our values. Near zero, a fourth digit would be noise.

    >>> measured_text(0.98765), measured_text(-0.0012345)
    ('0.9877', '−0.00123')
    """
    return claim_text(value, digits=3 if abs(value) < 0.5 else 4)


def counted(counts: pd.Series) -> str:
    """Say how many claims have each verdict.

    >>> counted(pd.Series({"does not hold": 3, "holds": 0, "inconclusive": 1}))
    '3 do not hold and 1 is inconclusive'
    """
    return listed(
        f"{count} {_PHRASES.get(str(name), (f'is {name}', f'are {name}'))[count > 1]}"
        for name, count in counts[counts > 0].to_dict().items()
    )


def interval_text(low: float, high: float) -> str:
    """Print an interval, unless it is unknown or a single point."""
    return f"{measured_text(low)} to {measured_text(high)}" if low < high else ""


def outcome(claim: Any) -> str:
    """Say how a claim fared, as the end of a sentence about it."""
    verdict, count = OUTCOMES.get(claim["verdict"], claim["verdict"]), claim["readings"]
    if verdict == DEPENDS:
        choices = listed(claim["depends_on"].split("; "))
        if not claim["holds"]:
            return f"holds under no reading, though whether it fails depends on {choices}"
        return f"depends on {choices}"
    words = {"holds": "holds", "does not hold": "fails"}.get(verdict, f"is {verdict}")
    return words + " under every reading" * (count > 1 and claim["verdict"] in TESTED)


def ranged(claim: Any, form: str = ".3f") -> str:
    """Print our value of a claim, and where the other readings put it."""
    ours, low, high = (spoken(claim[name], form) for name in ("measured", "lowest", "highest"))
    return ours + (
        " under every reading" if low == high else f", or {low} to {high} by the reading"
    )


def works(claims: pd.DataFrame) -> str:
    """Say whether a method works, given the claims that are made for it."""
    if (claims["holds"] == claims["readings"]).all():
        return "works as reported"
    if (claims["fails"] == claims["readings"]).all():
        return "does not work as reported"
    if (claims["holds"] > 0).all():
        return "works as reported under some readings of the paper"
    if claims["holds"].any():
        return "works as reported only in part"
    return "is not shown to work as reported"


def printed(claims: pd.DataFrame) -> pd.DataFrame:
    """Return each claim's reported value, ours, its interval, verdict and readings, as text."""
    concludes = claims["exhibit"] == "conclusion"
    return pd.DataFrame(
        {
            "reported": list(map(claim_text, claims["reported"], claims["kind"])),
            "measured": list(map(measured_text, claims["measured"])),
            "95% interval": list(map(interval_text, claims["low"], claims["high"])),
            "verdict": claims["verdict"].mask(concludes, claims["verdict"].replace(OUTCOMES)),
            "readings": list(map(_readings_text, claims.to_dict("records"))),
        },
        index=claims.index,
    )


def _readings_text(claim: dict[Any, Any]) -> str:
    if claim["verdict"] not in TESTED or claim["readings"] < 2:
        return ""
    if claim["verdict"] != DEPENDS:
        return f"All {claim['readings']}"
    choices = listed(claim["depends_on"].split("; "))
    holds, fails = claim["holds"] or "none", claim["fails"] or "none"
    return f"Holds under {holds} of {claim['readings']}, fails under {fails}. Turns on {choices}"


def claims_html(exhibit: str, claims: pd.DataFrame) -> str:
    """Return the verdicts on an exhibit's claims in the paper's order, folded if they are many."""
    claims = claims.sort_values("place")
    if exhibit_title(exhibit) and (claims["verdict"] != "").any():
        claims = claims[claims["verdict"] != ""]  # The exhibit itself shows the other numbers.
    shown = claims[["row", "metric"]].join(printed(claims))
    counts = counted(shown["verdict"][shown["verdict"] != ""].value_counts())
    shown = shown.loc[:, (shown != "").any()]
    if exhibit == "conclusion":
        shown = shown.rename(columns=CONCLUSION_HEADINGS)
    table = tables.to_html(shown, digits=4, missing="")
    title = exhibit_title(exhibit) or {"conclusion": "Conclusions"}.get(exhibit, f"The {exhibit}")
    summary = f"<strong>{escape(title)}, verdicts:</strong> {counts}"
    if "verdict" not in shown:
        summary = f"<strong>{escape(title)}:</strong> the numbers that the paper quotes"
    files = "; ".join(dict.fromkeys("; ".join(filter(None, claims["source"])).split("; ")))
    note = f'<p class="exhibit-caption">Measured on {escape(files)}.</p>' if files else ""
    # A paper's own table or figure already shows its values beside ours.
    few = len(claims) <= (1 if exhibit_title(exhibit) else _MOST_CLAIMS_UNFOLDED)
    state = " open" if few and claims["measured"].notna().any() else ""
    return f'<details class="claims"{state}><summary>{summary}</summary>{table}{note}</details>'
