"""Sum up the claims of all three papers."""

from collections.abc import Sequence
from html import escape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.data.catalogue import CATALOGUE
from helpers.report.chapter import Chapter
from helpers.report.claim_text import claim_text
from helpers.report.exhibits import anchor, exhibit_title
from helpers.report.papers import PAPER_EXHIBITS, PAPERS
from helpers.report.records import Record
from helpers.report.theme import VERDICT_COLOURS, WIDTH

_FINDINGS = {"reproduced": "holds", "better": "holds", "worse": "does not hold"}
_MARKERS = {"reproduced": "o", "better": "^", "worse": "v"}


def summary(claims: pd.DataFrame) -> str:
    """Return a Markdown list that says, for each paper, how its conclusions and numbers fared."""
    lines = []
    for paper, title in PAPERS.items():
        findings = conclusions(claims, paper)["Finding"].value_counts()
        numbers = claims[(claims["paper"] == paper) & (claims["exhibit"] != "conclusion")]
        judged = numbers["verdict"][numbers["verdict"].isin(list(_FINDINGS))]
        held, failed = findings.get("holds", 0), findings.get("does not hold", 0)
        if judged.empty and not held + failed:
            cause = _why_untested(claims[claims["paper"] == paper])
            lines.append(f"- **{title}:** not tested in this build ({cause}).")
        else:
            unjudged = findings.sum() - held - failed
            counts = judged.value_counts().reindex(list(_FINDINGS), fill_value=0)
            lines.append(
                f"- **{title}:** of {findings.sum()} main conclusions, **{held} held and {failed} "
                f"did not**{f'; {unjudged} could not be judged' if unjudged else ''}. Of "
                f"{len(judged)} numbers that could be compared, {counts['reproduced']} reproduced, "
                f"{counts['better']} came out better and {counts['worse']} worse."
            )
    return "\n".join(lines)


def _why_untested(claims: pd.DataFrame) -> str:
    statuses = claims.loc[claims["verdict"] == "not tested", "data"].dropna()
    causes = [f"{status} data" for status in ("excerpt", "simulated") if status in set(statuses)]
    if "official" in set(statuses):
        causes.append("the quick profile or changed settings")
    return "; ".join(causes) or "the chapters that test it have not run"


def kitsune_note(records: Sequence[Record]) -> str:
    """Say so if the verdicts on Kitsune rest on only some of its captures."""
    held = {
        source["command"]
        for record in records
        if record.chapter == "ifrscad_comparison"
        for source in record.sources
        if source["name"].startswith("Kitsune") and source["status"] == "official"
    }
    released = len(CATALOGUE["kitsune"])
    if len(held) in {0, released}:
        return ""
    return f"The findings on Kitsune rest on {len(held)} of its {released} whole captures."


def show_conclusions(chapter: Chapter, claims: pd.DataFrame, paper: str) -> None:
    """Add a paper's conclusions to the chapter. Each row carries its own data's status."""
    tables = {
        "conclusions": ("main conclusions", conclusions(claims, paper)),
        "abstract": ("headline numbers, from its abstract", headline_numbers(claims, paper)),
    }
    for name, (subject, table) in tables.items():
        caption = f"The {PAPERS[paper]} paper's {subject}."
        chapter.table(f"{paper}_{name}", table, caption, data=None, missing="")


def headline_numbers(claims: pd.DataFrame, paper: str) -> pd.DataFrame:
    """Return the numbers in a paper's abstract, each beside ours."""
    rows = claims[(claims["paper"] == paper) & (claims["exhibit"] == "abstract")]
    return rows[["row", "metric"]].assign(
        reported=list(map(claim_text, rows["reported"], rows["kind"])),
        measured=rows["measured"].map("{:.4g}".format, na_action="ignore"),
        verdict=rows["verdict"],
        data=rows["data"].fillna("none"),
    )


def conclusions(claims: pd.DataFrame, paper: str) -> pd.DataFrame:
    """Return a paper's main conclusions, each with the number that tests it and our finding."""
    rows = claims[(claims["paper"] == paper) & (claims["exhibit"] == "conclusion")]
    return pd.DataFrame(
        {
            "The paper concludes": rows["row"],
            "Finding": rows["verdict"].replace(_FINDINGS),
            "Tested by": rows["metric"],
            "Needs": list(map(claim_text, rows["reported"], rows["kind"])),
            "Measured": rows["measured"].map(lambda value: f"{value:.3g}", na_action="ignore"),
            "data": rows["data"].fillna("none"),
        }
    )


def verdict_counts(claims: pd.DataFrame) -> pd.DataFrame:
    """Return how many of each paper's claims got each verdict."""
    counts = pd.crosstab(claims["paper"], claims["verdict"])
    counts = counts.reindex(index=list(PAPERS), columns=list(VERDICT_COLOURS), fill_value=0)
    return counts.assign(all=counts.sum(axis=1)).rename(index=PAPERS)


def measured_rates(claims: pd.DataFrame) -> pd.DataFrame:
    """Return the comparable, measured rates and AUCs, all as shares between 0 and 1."""
    rates = claims.query("kind in ['rate', 'percent'] and comparable == 'yes' and measured.notna()")
    unit = np.where(rates["kind"] == "percent", 100, 1)
    rates = rates.assign(reported=rates["reported"] / unit, measured=rates["measured"] / unit)
    inside = rates["reported"].between(0, 1) & rates["measured"].between(0, 1)
    return rates.loc[
        inside, ["paper", "exhibit", "row", "metric", "reported", "measured", "data", "verdict"]
    ]


def reported_against_measured(rates: pd.DataFrame) -> Figure:
    """Plot each claim, one panel a paper. A claim that reproduces lies on the diagonal."""
    figure, panels = plt.subplots(1, len(PAPERS), figsize=(WIDTH, 3.6), sharex=True, sharey=True)
    for axes, (paper, title) in zip(panels, PAPERS.items(), strict=True):
        own = rates[rates["paper"] == paper]
        axes.axline((0, 0), slope=1, color="black", linewidth=0.7)
        for verdict, colour in reversed(VERDICT_COLOURS.items()):
            points = own[own["verdict"] == verdict]
            label = verdict if paper == "beth" and verdict in set(rates["verdict"]) else None
            marker = _MARKERS.get(verdict, "s")
            axes.scatter(
                points["reported"],
                points["measured"],
                26,
                colour,
                marker=marker,
                label=label,
                linewidths=0,
            )
        if own.empty:
            axes.text(0.05, 0.9, "Nothing measured\non real data", va="top")
        axes.set(title=title, xlabel="Reported", xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect=1)
    panels[0].set(ylabel="Measured", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    if not rates.empty:
        figure.legend(loc="outside lower center", ncols=5, reverse=True, markerscale=1.3)
    return figure


def exhibit_index(records: Sequence[Record]) -> pd.DataFrame:
    """Return the papers' 42 exhibits, each with the chapter that shows it, if one does."""
    built = {
        (entry["paper"], entry["exhibit"]): entry | {"chapter": record.chapter}
        for record in records
        for entry in record.exhibits
    }
    rows = [
        built.get((paper, name), {"paper": paper, "exhibit": name})
        for paper, names in PAPER_EXHIBITS.items()
        for name in names
    ]
    return pd.DataFrame(rows, columns=["paper", "exhibit", "chapter", "caption", "data"])


def exhibit_links(index: pd.DataFrame) -> str:
    """Return a Markdown list with one line of links for each paper."""
    lines = []
    for paper, title in PAPERS.items():
        links = [
            f"{exhibit_title(row.exhibit)} (not built)"
            if pd.isna(row.chapter)
            else f'<a href="{row.chapter}.html#{anchor(paper, row.exhibit)}" '
            f'title="{escape(row.caption)}">{exhibit_title(row.exhibit).replace(" ", "&nbsp;")}</a>'
            for row in index[index["paper"] == paper].itertuples()
        ]
        lines.append(f"- **{title}:** {', '.join(links)}")
    return "\n".join(lines)
