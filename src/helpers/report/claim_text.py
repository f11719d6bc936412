"""Claims and verdicts as a page prints them."""

import re
from html import escape

import pandas as pd

from helpers.report import tables
from helpers.report.claims import is_repeat
from helpers.report.exhibits import exhibit_title
from helpers.report.sentences import listed

INEQUALITIES = {"at least": "≥ ", "at most": "≤ ", "above": "> ", "below": "< "}
FINDINGS = {"reproduced": "holds", "better": "holds", "worse": "does not hold"}
"""What a verdict is called when the claim is a conclusion."""

CONCLUSION_HEADINGS = {"row": "the paper concludes", "metric": "tested by", "reported": "needs"}

_MOST_CLAIMS_UNFOLDED = 12
_PHRASES = {
    "holds": ("holds", "hold"),
    "does not hold": ("does not hold", "do not hold"),
    "reproduced": ("is reproduced", "are reproduced"),
    "better": ("came out better", "came out better"),
    "worse": ("came out worse", "came out worse"),
}


def claim_text(value: float, kind: str = "", digits: int = 5) -> str:
    """Print a reported or measured value, with the side of an inequality.

    >>> claim_text(0.995, "at least"), claim_text(763144.0)
    ('≥ 0.995', '763,144')
    """
    if pd.isna(value):
        return ""
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    return INEQUALITIES.get(kind, "") + re.sub("^-", "−", number)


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


def interval_note(claims: pd.DataFrame) -> str:
    """Return a sentence for claims that are tested by the least or greatest of some numbers."""
    several = claims["metric"].str.match("least|lowest|largest") & (claims["low"] < claims["high"])
    note = "Where the test is the worst of several comparisons, its interval allows for them all."
    return note * bool(several.any())


def interval_text(low: float, high: float) -> str:
    """Print an interval, unless it is unknown or a single point."""
    return f"{measured_text(low)} to {measured_text(high)}" if low < high else ""


def printed(claims: pd.DataFrame) -> pd.DataFrame:
    """Return the reported value, ours, its interval and the verdict of each claim, as text."""
    concludes = claims["exhibit"] == "conclusion"
    return pd.DataFrame(
        {
            "reported": list(map(claim_text, claims["reported"], claims["kind"])),
            "measured": list(map(measured_text, claims["measured"])),
            "95% interval": list(map(interval_text, claims["low"], claims["high"])),
            "verdict": claims["verdict"].mask(concludes, claims["verdict"].replace(FINDINGS)),
        },
        index=claims.index,
    )


def claims_html(exhibit: str, claims: pd.DataFrame) -> str:
    """Return the verdicts on an exhibit's claims in the paper's order, folded if they are many."""
    claims = claims.sort_values("place")
    shown = claims[["row", "metric"]].join(printed(claims))
    elsewhere = claims["exhibit"].map(exhibit_title).where(claims["exhibit"] != exhibit, "")
    shown["row"] = (elsewhere + ": " + shown["row"]).where(elsewhere != "", shown["row"])
    repeats = is_repeat(claims)
    counts = counted(shown.loc[~repeats | repeats.all(), "verdict"].value_counts())
    if repeats.any():
        more = "each" if repeats.all() else f"{repeats.sum()} more, each"
        counts += f" ({more} a repeat of another claim)"
    shown = shown.loc[:, (shown != "").any()]
    if exhibit == "conclusion":
        shown = shown.rename(columns=CONCLUSION_HEADINGS)
    table = tables.to_html(shown, digits=4, missing="")
    title = exhibit_title(exhibit) or {"conclusion": "Conclusions"}.get(exhibit, f"The {exhibit}")
    summary = f"<strong>{escape(title)}, verdicts:</strong> {counts}"
    files = "; ".join(dict.fromkeys("; ".join(filter(None, claims["source"])).split("; ")))
    words = f"Measured on {files}. {interval_note(claims)}".strip()
    note = f'<p class="exhibit-caption">{escape(words)}</p>' if files else ""
    # A paper's own table or figure already shows its values beside ours.
    few = len(claims) <= _MOST_CLAIMS_UNFOLDED and not exhibit_title(exhibit)
    unfolded = few and claims["measured"].notna().any()
    state = " open" if unfolded else ""
    return f'<details class="claims"{state}><summary>{summary}</summary>{table}{note}</details>'
