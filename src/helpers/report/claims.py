"""The rules that turn a measured value and its interval into a verdict."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from helpers.evaluation.origin import Origin
from helpers.report.papers import PAPERS, reported_numbers

KEY = ["paper", "id"]
COLUMNS = ["paper", "exhibit", "row", "metric", "reported", "measured", "sd", "data", "protocol"]
COLUMNS += ["verdict", "id", "low", "high", "subject", "same_as", "source"]
MEASURED = ["measured", "sd", "low", "high"]
DECIDED = ("reproduced", "better", "worse")

_FLOAT_ERROR = 1e-9  # So that 0.97 is within 0.01 of 0.96 in binary floats too.


def accepted_range(kind: str, reported: float, rounding: float = 0.0) -> tuple[float, float]:
    """Return the least and the greatest value that meet a claim, as its kind fixes in advance."""
    margin = rounding + _FLOAT_ERROR
    match kind:
        case "rate" | "percent":
            unit = 100 if kind == "percent" else 1
            # A difference between two rates may be negative.
            tolerance = abs(reported) / 4 if abs(reported) < 0.04 * unit else 0.01 * unit
            margin = max(tolerance, rounding) + _FLOAT_ERROR
        case "difference":
            margin = 0.01 + _FLOAT_ERROR
        case "alerts":
            margin = 0.01 * reported + _FLOAT_ERROR
        case "at least":
            return reported - margin, math.inf
        case "at most":
            return -math.inf, reported + margin
        case "above":
            return reported + _FLOAT_ERROR, math.inf
        case "below":
            return -math.inf, reported - _FLOAT_ERROR
        case _ if kind != "count":
            raise ValueError(f"Unknown kind of claim: {kind!r}")
    return reported - margin, reported + margin


def verdict(claim: Mapping[str, Any], *, tested: bool = True) -> str:
    """Return the first verdict that applies to a reported number with its `MEASURED` values."""
    if not tested:
        return "not tested"
    if math.isnan(claim["measured"]):
        return "undefined"
    if claim["comparable"] == "no":
        return "not comparable"
    least, most = accepted_range(claim["kind"], claim["reported"], claim["rounding"])
    if least <= claim["low"] and claim["high"] <= most:
        return "reproduced"
    if claim["low"] > most or claim["high"] < least:
        # A miss of a claim that has no better side, such as a row count, counts against it.
        side = "higher" if claim["low"] > most else "lower"
        return "better" if claim["better"] == side else "worse"
    return "inconclusive"


def judge(paper: str, measured: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """Set measured values beside the reported ones; `Chapter.claims` describes `measured`."""
    if "low" not in measured:
        measured = measured.assign(low=measured["measured"], high=measured["measured"])
    own = "source" in measured
    origins = [origin.of(s) for s in measured["source"]] if own else [origin] * len(measured)
    statuses = measured["data"] if "data" in measured else [each.status for each in origins]
    measured = measured.assign(
        data=statuses, source=["; ".join(map(str, each.sources)) for each in origins]
    )
    measured = measured.reindex(columns=measured.columns.union(MEASURED, sort=False))
    reported = reported_numbers(paper).reset_index(names="place")
    if unknown := sorted(set(measured["id"]) - set(reported["id"])):
        raise ValueError(f"The {PAPERS[paper]} paper reports nothing for {unknown}.")
    measured = measured[["id", *measured.columns.difference(reported.columns, sort=False)]]
    claims = measured.astype({"id": str} | dict.fromkeys(MEASURED, float)).merge(reported, on="id")
    whole = claims["kind"].map({"rate": 1, "percent": 100})
    claims["high"] = claims["high"].mask(claims["high"] > whole, whole)
    claims["low"] = claims["low"].mask(
        (claims["low"] < 0)
        & (claims["measured"] >= 0)
        & whole.notna()
        & (claims["better"] != "neither"),
        0,
    )
    claims["verdict"] = [
        verdict(claim, tested=not origin.departure and claim["data"] in {"official", "none"})
        for claim in claims.to_dict("records")
    ]
    claims.loc[claims["data"] == "simulated", MEASURED] = math.nan
    return claims


def all_claims(judged: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return every paper's claims; one that no chapter measured is not tested."""
    reported = pd.concat(map(reported_numbers, PAPERS))
    names = [*KEY, *MEASURED, "data", "source", "verdict", "chapter", "shown_in"]
    measured = pd.DataFrame(list(judged), columns=names)
    measured = measured.astype(dict.fromkeys(KEY, str) | dict.fromkeys(MEASURED, float))
    claims = reported.merge(measured.drop_duplicates(KEY, keep="last"), on=KEY, how="left")
    return one_verdict_a_fact(claims.fillna({"verdict": "not tested"}))


def is_repeat(claims: pd.DataFrame) -> pd.Series:
    """Mark the numbers that a paper has printed before, which are not counted again."""
    return (claims["same_as"] != "") & (claims["exhibit"] != "conclusion")


def one_verdict_a_fact(claims: pd.DataFrame) -> pd.DataFrame:
    """Give a number that a paper repeats, perhaps to other digits, the verdict on the first."""
    judged = claims["verdict"].isin([*DECIDED, "inconclusive"])
    verdicts = claims[judged].set_index(KEY)["verdict"]
    first = verdicts.reindex(pd.MultiIndex.from_frame(claims[["paper", "same_as"]])).to_numpy()
    return claims.assign(verdict=claims["verdict"].mask(judged & pd.notna(first), first))
