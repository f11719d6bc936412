"""Put the outcomes of the IFRSCAD comparison into sentences, whichever way they fall."""

from typing import Any

import pandas as pd

from helpers.report.exhibits import caveat
from helpers.studies.ifrscad.comparison import PAPER_METHODS
from helpers.studies.ifrscad.protocol import NEW_ROWS

_UNDEFINED = "No test set holds both normal rows and attacks, so there is nothing to compare."


def repeats_note(repeats: int) -> str:
    """Say how many splits stand behind a table."""
    return "One split." if repeats == 1 else f"Means of {repeats} splits."


def summary(results: pd.DataFrame, data: Any) -> str:
    """Set IFRSCAD beside the best other method and the tree, with all attributes."""
    widest = _of_six(results[results["attributes"] == results["attributes"].max()])
    if widest.empty:
        return _UNDEFINED
    own, rates = widest.loc["IFRSCAD"], widest["average TPR"]
    rivals = rates.drop("IFRSCAD")
    return (
        f"{caveat(data)}On {own['data set']} with all {own['attributes']} attributes, IFRSCAD "
        f"passes {own['normal TPR']:.2%} of the normal rows and flags {own['attack TPR']:.2%} of "
        f"the attacks. Its average, {rates['IFRSCAD']:.2%}, is {_place(rates)}; the others run "
        f"from {rivals.min():.2%} ({rivals.idxmin()}) to {rivals.max():.2%} ({rivals.idxmax()})."
    )


def paper_summary(table: pd.DataFrame, data: Any) -> str:
    """Say on which side of the paper's two detection rates ours fall, from `beside_paper`."""
    sentences = []
    for count, lines in table.groupby("attributes", sort=False):
        rates, parts = lines.set_index("source"), []
        for verb, name, rows in ("passes", "normal", "normal rows"), ("flags", "attack", "attacks"):
            ours, theirs = rates[f"{name} TPR"]["measured"], rates[f"{name} TPR"].get("reported")
            part = f"{verb} {ours:.2%} of the {rows}"
            if theirs is not None:
                side = "above" if ours > theirs else "below" if ours < theirs else "against"
                part += f" ({side} the paper's {theirs:.2%})"
            parts.append(part)
        sentences.append(f"- With {count} attributes, IFRSCAD {' and '.join(parts)}.")
    return f"{caveat(data)}\n\n" + "\n".join(sentences)


def threshold_summary(results: pd.DataFrame, data: Any) -> str:
    """Compare IFRSCAD's place on `corrected` at the methods' own thresholds and at one rate."""
    new = _of_six(results[results["tested on"] == NEW_ROWS])
    if new.empty:
        return _UNDEFINED
    own = new.loc["IFRSCAD"]
    return (
        f"{caveat(data)}On the new rows of `corrected`, IFRSCAD flags {own['attack TPR']:.1%} of "
        f"the attacks with {own['normal FPR']:.1%} false alarms, and its average TPR is "
        f"{_place(new['average TPR'])}. At equal false alarms it flags {own['matched TPR']:.1%}, "
        f"which is {_place(new['matched TPR'])}."
    )


def time_summary(results: pd.DataFrame, data: Any) -> str:
    """Say what the split that respects time costs, and where IFRSCAD does worst."""
    single = _of_six(results[results["data set"] != "pooled"]).reset_index()
    if single["split"].nunique() < 2:
        return _UNDEFINED
    means = single.groupby("split")["average TPR"].mean()
    worst = single[single["method"] == "IFRSCAD"].nsmallest(1, "average TPR").iloc[0]
    return (
        f"{caveat(data)}Over the six methods and the single captures, the mean average TPR is "
        f"{means['random']:.1%} under the random split and {means['earliest']:.1%} under the "
        f"earliest. IFRSCAD does worst on `{worst['data set']}` under the {worst['split']} split, "
        f"where it passes {worst['normal TPR']:.1%} of the normal packets and flags "
        f"{worst['attack TPR']:.1%} of the attacks."
    )


def lead_summary(standings: pd.DataFrame, data: Any) -> str:
    """Count the settings in which IFRSCAD leads, ties and trails."""
    lead, noise = standings["lead"], 2 * standings["standard error"]
    ahead, behind = int((lead > noise).sum()), int((lead < -noise).sum())
    return (
        f"{caveat(data)}This chapter tries {len(lead)} combinations of data, split and attributes. "
        f"IFRSCAD leads its best rival by more than two standard errors in {ahead}, "
        f"trails by that much in {behind}, and is level in {len(lead) - ahead - behind}."
    )


def trend_summary(trends: pd.DataFrame, data: Any) -> str:
    """Count the runs in which accuracy falls as attributes are added."""
    six = trends[trends["method"].isin(PAPER_METHODS)].dropna(subset="change")
    own = six[six["method"] == "IFRSCAD"]
    return (
        f"{caveat(data)}Going from 10 attributes to all lowers the average TPR in "
        f"{(six['change'] < 0).sum()} of {len(six)} combinations of method, data and split, and "
        f"raises it in {(six['change'] > 0).sum()}. It falls at every step in "
        f"{six['falls at every step'].sum()} of them. For IFRSCAD alone, it ends lower in "
        f"{(own['change'] < 0).sum()} of {len(own)}."
    )


def _of_six(results: pd.DataFrame) -> pd.DataFrame:
    six = results[results["method"].isin(PAPER_METHODS)]
    return six.dropna(subset="average TPR").set_index("method")


def _place(rates: pd.Series) -> str:
    own = rates["IFRSCAD"]
    place = ("first", "second", "third", "fourth", "fifth", "last")[(rates > own).sum()]
    return f"{'joint ' if (rates == own).sum() > 1 else ''}{place} of the six"
