"""The papers' numbers, and the rules that turn a measured value into a verdict."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

PAPERS = {"beth": "BETH", "fcbct": "F-CBCT", "ifrscad": "IFRSCAD"}
KEY = ["paper", "exhibit", "row", "metric"]
COLUMNS = [*KEY, "reported", "measured", "sd", "data", "protocol", "verdict"]

_STUDIES = Path(__file__).parents[1] / "studies"
_ROUNDING = 1e-9  # So that 0.97 is within 0.01 of 0.96 in binary floats too.


def reported_numbers(paper: str) -> pd.DataFrame:
    """Return every number that a paper reports, with its kind and its better direction."""
    text = dict.fromkeys(["exhibit", "row", "metric"], str)
    frame = pd.read_csv(_STUDIES / paper / "reported.csv", dtype=text, keep_default_na=False)
    frame["reported"] = pd.to_numeric(frame["reported"]).astype(float)
    return frame.assign(paper=paper)


def holds(kind: str, reported: float, measured: float) -> bool:
    """Return whether `measured` meets a claim, by the tolerance that its kind fixes in advance."""
    gap = measured - reported
    match kind:
        case "rate" | "percent":
            unit = 100 if kind == "percent" else 1
            # A difference between two rates may be negative.
            tolerance = abs(reported) / 4 if abs(reported) < 0.04 * unit else 0.01 * unit
            return abs(gap) <= tolerance + _ROUNDING
        case "alerts":
            return abs(gap) <= 0.01 * reported + _ROUNDING
        case "count":
            return gap == 0
        case "at least":
            return gap >= 0
        case "at most":
            return gap <= 0
        case "above":
            return gap > 0
        case "below":
            return gap < 0
    raise ValueError(f"Unknown kind of claim: {kind!r}")


def verdict(claim: Mapping[str, Any], measured: float, *, tested: bool) -> str:
    """Return the first verdict that applies to one row of `reported_numbers`."""
    if not tested:
        return "not tested"
    if math.isnan(measured):
        return "undefined"
    if claim["comparable"] == "no":
        return "not comparable"
    if holds(claim["kind"], claim["reported"], measured):
        return "reproduced"
    side = "higher" if measured > claim["reported"] else "lower"
    # A miss of a claim that has no better side, such as a row count, counts against it.
    return "better" if claim["better"] == side and measured != claim["reported"] else "worse"


def judge(paper: str, exhibit: str, measured: pd.DataFrame, *, as_specified: bool) -> pd.DataFrame:
    """Set measured values beside the reported ones.

    Parameters
    ----------
    paper, exhibit : str
        Whose claims these are.
    measured : DataFrame
        Columns ``row``, ``metric``, ``measured``, ``data`` and, optionally, ``sd``.
    as_specified : bool
        False for the quick profile or a changed method parameter.
    """
    keys = ["row", "metric"]
    reported = reported_numbers(paper).query("exhibit == @exhibit")
    measured = measured.reindex(columns=[*keys, "measured", "sd", "data"])
    measured = measured.astype({"row": str, "metric": str, "measured": float, "sd": float})
    claims = measured.merge(reported, on=keys, how="left", validate="one_to_one")
    if (unknown := claims["paper"].isna()).any():
        names = claims.loc[unknown, keys].to_numpy().tolist()
        raise ValueError(f"The {PAPERS[paper]} paper's {exhibit} reports nothing for {names}.")
    claims["verdict"] = [
        verdict(
            claim, claim["measured"], tested=as_specified and claim["data"] in {"official", "none"}
        )
        for claim in claims.to_dict("records")
    ]
    claims.loc[claims["data"] == "simulated", ["measured", "sd"]] = math.nan
    return claims


def all_claims(judged: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return every paper's claims; one that no chapter measured is not tested.

    Where two chapters measured a claim, the later one counts.
    """
    reported = pd.concat(map(reported_numbers, PAPERS))
    measured = pd.DataFrame(list(judged), columns=[*KEY, "measured", "sd", "data", "verdict"])
    measured = measured.astype(dict.fromkeys(KEY, str) | {"measured": float, "sd": float})
    claims = reported.merge(measured.drop_duplicates(KEY, keep="last"), on=KEY, how="left")
    return claims.fillna({"verdict": "not tested"})
