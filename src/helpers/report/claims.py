"""The rules that turn measured values and their intervals, under each reading, into a verdict."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from helpers.evaluation.origin import Origin
from helpers.report.papers import reported_numbers, studies, study

KEY = ["paper", "id"]
MEASURED = ["measured", "sd", "low", "high"]
ACROSS = ["readings", "holds", "fails", "lowest", "highest", "depends_on"]
COLUMNS = ["paper", "exhibit", "row", "metric", "reported", "measured", "sd", "data", "protocol"]
COLUMNS += ["verdict", "id", "low", "high", "subject", "same_as", "source", *ACROSS]

DEPENDS = "depends on the reading"
OUTCOMES = {"reproduced": "holds", "better": "holds", "worse": "does not hold"}
TESTED = (*OUTCOMES, DEPENDS, "inconclusive")
VERDICTS = (*TESTED, "not comparable", "undefined", "not tested")

_FLOAT_ERROR = 1e-9  # So that 0.97 is within 0.01 of 0.96 in binary floats too.


def accepted_range(kind: str, reported: float, rounding: float = 0.0) -> tuple[float, float]:
    """Return the least and the greatest value that meet a claim, as its kind fixes in advance."""
    margin = rounding + _FLOAT_ERROR
    if kind in {"at least", "at most"} and 0 < reported < 1:  # A bound on a rate is no stricter.
        margin = accepted_range("rate", reported, rounding)[1] - reported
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
    if not claim["comparable"]:  # The number is only shown.
        return ""
    if not tested:
        return "not tested"
    if math.isnan(claim["measured"]):
        return "undefined"
    if claim["comparable"] == "no":
        return "not comparable"
    least, most = accepted_range(claim["kind"], claim["reported"], claim["rounding"])
    side = "higher" if claim["low"] > most else "lower" if claim["high"] < least else ""
    if side:  # A miss of a claim that has no better side, such as a row count, counts against it.
        return "better" if claim["better"] == side else "worse"
    high_enough = least <= claim["low"] or (claim["better"] == "lower" and claim["low"] < least)
    low_enough = claim["high"] <= most or (claim["better"] == "higher" and claim["high"] > most)
    return "reproduced" if high_enough and low_enough else "inconclusive"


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
        raise ValueError(f"The {study(paper).title} paper reports nothing for {unknown}.")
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


def across_readings(judged: pd.DataFrame) -> pd.DataFrame:
    """Return a line for each claim: its first reading's values, and a verdict that spans them all.

    Only ``sound`` readings count. A claim holds, or fails, only if it does so under each of them.
    """
    judged = judged.assign(choice=judged.get("choice", ""), sound=judged.get("sound", True))
    claims = judged[judged["sound"]].groupby("id", sort=False)
    return pd.DataFrame([dict(rows.iloc[0]) | _spanned(rows) for _, rows in claims])


def _spanned(readings: pd.DataFrame) -> dict[str, Any]:
    verdicts, choices = readings["verdict"].tolist(), readings["choice"].tolist()
    outcomes = [OUTCOMES.get(each, each) for each in verdicts]
    verdict, depends_on = min(verdicts, key=[*VERDICTS, ""].index), ""
    if "not tested" in verdicts:
        verdict = "not tested"
    elif len(set(outcomes)) > 1:
        turning = (c for c, each in zip(choices, outcomes, strict=True) if each != outcomes[0])
        # The first reading's choice is that of the readings which change several at once.
        single = dict.fromkeys(choice for choice in turning if choice != choices[0])
        verdict, depends_on = DEPENDS, "; ".join(single) or "several choices at once"
    counts = len(verdicts), outcomes.count("holds"), outcomes.count("does not hold")
    ends = readings["measured"].min(), readings["measured"].max()
    return dict(zip(ACROSS, (*counts, *ends, depends_on), strict=True), verdict=verdict)


def all_claims(judged: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Return every paper's claims; one that no chapter measured is not tested."""
    reported = pd.concat(map(reported_numbers, studies())).query("comparable != ''")
    names = [*KEY, *MEASURED, *ACROSS, "data", "source", "verdict", "chapter", "shown_in"]
    types = dict.fromkeys([*MEASURED, *ACROSS], float) | dict.fromkeys([*KEY, "depends_on"], "str")
    measured = pd.DataFrame(list(judged), columns=names).astype(types)
    claims = reported.merge(measured.drop_duplicates(KEY, keep="last"), on=KEY, how="left")
    claims = claims.astype(dict.fromkeys(["readings", "holds", "fails"], "Int64"))
    return claims.fillna({"verdict": "not tested", "depends_on": ""})
