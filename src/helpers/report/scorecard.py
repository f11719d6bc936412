"""Sum up a run: an answer and an account for each paper, and the verdicts behind them."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from helpers.report.claim_text import CONCLUSION_HEADINGS, counted, printed
from helpers.report.claims import TESTED, VERDICTS
from helpers.report.exhibits import anchor, exhibit_title
from helpers.report.papers import studies, study
from helpers.report.records import Record, read_claims, read_records
from helpers.report.tables import Link

_ANSWER = "Answer"
_CAVEATS = {"official": "", "none": "", "excerpt": "*On an excerpt, so no verdict.* "}


@dataclass(frozen=True)
class Scorecard:
    """What a results folder says of the papers.

    Attributes
    ----------
    results : Path
        The folder.
    pages : str
        The ending of the chapters that it links to: ``"html"`` or ``"ipynb"``.
    """

    results: Path
    pages: str = "html"

    @cached_property
    def records(self) -> list[Record]:
        """The chapters' records."""
        return read_records(self.results)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Every claim."""
        return read_claims(self.results)

    @property
    def counts(self) -> pd.DataFrame:
        """How many of each paper's claims have each verdict."""
        counts = pd.crosstab(self.claims["paper"], self.claims["verdict"])
        return counts.reindex(self.papers, columns=VERDICTS, fill_value=0).rename_axis(columns=None)

    @property
    def papers(self) -> list[str]:
        """The papers, with those that were tested first."""
        return sorted(studies(), key=lambda paper: not self.is_tested(paper))

    def is_tested(self, paper: str) -> bool:
        """Whether any of the paper's `headlines` has a verdict."""
        return bool(self.headlines(paper)["verdict"].isin(TESTED).any())

    def headlines(self, paper: str, exhibit: str = "abstract") -> pd.DataFrame:
        """Return the claims of an exhibit. All a study's claims stand for a missing abstract."""
        claims = self.claims.query("paper == @paper")
        own = claims.query("exhibit == @exhibit")
        return claims if own.empty and exhibit == "abstract" else own

    def heading(self, paper: str) -> str:
        """Name a paper, and what it proposes."""
        return f"{study(paper).title}: {study(paper).subject}".removesuffix(": ")

    def address(self, chapter: str, paper: str, exhibit: str) -> str:
        """Return the address of an exhibit, from any page of the book."""
        return f"../notebooks/{chapter}.{self.pages}#{anchor(paper, exhibit)}"

    def answer(self, paper: str) -> str:
        """Say whether a paper's method works, or why this build cannot tell."""
        if self.is_tested(paper):
            answers = (f["text"] for _, topic, f in self._findings(paper) if topic == _ANSWER)
            return next(answers, f"Of its claims, {counted(self.counts.T[paper])}.")
        claims = self.headlines(paper).dropna(subset="data")
        if claims.empty:
            return "Not tested in this build: the chapter that tests it has not run."
        if (claims["data"] == "official").any():
            return "Not tested in this build: it ran with the quick profile or changed settings."
        records = (record for record in self.records if record.chapter in set(claims["chapter"]))
        sources = (source for record in records for source in record.sources.values())
        command = next((s["command"] for s in sources if s["status"] != "official"), "")
        had = "an excerpt of the data" if (claims["data"] == "excerpt").any() else "simulated data"
        advice = f" `{command}` gets the official files." if command else ""
        return f"Not tested in this build: it had only {had}.{advice}"

    def account(self, paper: str) -> str:
        """Return, as Markdown, the claim, what we did and found, and what would change our mind."""
        parts = list(study(paper).account.items())
        parts.insert(2, ("What we found", f"\n\n{self.findings(paper)}".rstrip() or "Nothing yet."))
        return "\n\n".join(f"**{heading}.** {text}" for heading, text in parts)

    def findings(self, about: str) -> str:
        """Return the findings `about` a paper, or ``"ours"``, as a Markdown list with links."""
        lines = []
        for chapter, topic, finding in self._findings(about):
            caveat = _CAVEATS[finding["data"]]
            if finding["departure"] and finding["data"] != "none":
                caveat = f"*Run with {finding['departure']}, so no verdict.* "
            address = self.address(chapter, finding["paper"], finding["shown_in"])
            link = f'<a href="{address}">{exhibit_title(finding["shown_in"]) or "Evidence"}</a>'
            if topic != _ANSWER:
                lines.append(f"- **{topic}.** {caveat}{finding['text']} {link}")
        return "\n".join(lines)

    def _findings(self, about: str) -> list[tuple[str, str, dict[str, str]]]:
        """Return each finding with its chapter and topic, those on the firmest data first."""
        items = [
            (record.chapter, topic, finding)
            for record in self.records
            for topic, finding in record.findings.items()
            if finding["about"] == about and finding["data"] != "simulated"
        ]
        return sorted(items, key=lambda item: [*_CAVEATS].index(item[2]["data"]))

    def verdicts(self, paper: str, exhibit: str) -> tuple[pd.DataFrame, str]:
        """Return a paper's conclusions or its abstract's numbers, each linked to its evidence.

        The sentence names the files. If they differ, the column ``on`` gives each claim's letter.
        """
        rows = self.headlines(paper, exhibit)
        tested = rows["verdict"] != "not tested"
        table = rows[["row", "metric"]].join(printed(rows))
        table.loc[~tested, ["measured", "95% interval"]] = ""
        places = zip(table["verdict"], rows["chapter"], rows["shown_in"], strict=True)
        table["verdict"] = [
            Link(verdict, self.address(chapter, paper, shown)) if pd.notna(chapter) else verdict
            for verdict, chapter, shown in places
        ]
        files = rows["source"].fillna("").where(tested, "")
        letters = dict(zip(filter(None, files.unique()), ascii_uppercase, strict=False))
        several = len(letters) > 1
        table = table.assign(on=files.map(letters).fillna("") if several else "", file=files)
        if exhibit == "conclusion":
            table = table[["row", "verdict", *table.columns.drop(["row", "verdict"])]]
            table = table.rename(columns=CONCLUSION_HEADINGS)
        key = " ".join(f"{f'{letter}: ' * several}{file}." for file, letter in letters.items())
        excerpts = rows.loc[~tested & (rows["data"] == "excerpt"), "source"].unique()
        notes = [
            key and f"Measured on {key}",
            *(f"Not tested on the excerpt {excerpt}." for excerpt in excerpts),
        ]
        return table.assign(data=rows["data"].fillna("none")), " ".join(filter(None, notes))

    def index_page(self) -> str:
        """Return, as Markdown, a list of links to each paper's tables and figures."""
        lines = []
        for paper, each in studies().items():
            lines.append(f"\n## {self.heading(paper)}\n")
            for name in each.exhibits:
                if entry := self._exhibits.get((paper, name)):
                    address = self.address(entry["chapter"], paper, name)
                    subject = _literal(re.split(r"(?<=\.) (?=[A-Z])", entry["caption"])[0])
                    lines.append(f'- <a href="{address}">{exhibit_title(name)}</a>: {subject}')
                else:
                    lines.append(f"- {exhibit_title(name)}: not in this build.")
        return "\n".join(lines)

    @cached_property
    def _exhibits(self) -> dict[tuple[str, str], dict[str, str]]:
        return {
            (entry["paper"], name): entry | {"chapter": record.chapter}
            for record in self.records
            for name, entry in record.exhibits.items()
        }

    def front_page(self) -> str:
        """Return, as Markdown, each paper's answer and picture, and the findings on our own."""
        sections = []
        for paper in self.papers:
            address = f"../notebooks/scorecard.{self.pages}#{anchor('account', paper)}"
            link = f'<a href="{address}">The full account</a>'
            sections += [f"### {self.heading(paper)}", f"{self.answer(paper)} {link}"]
            if entry := self._exhibits.get(("scorecard", f"{paper}_summary")):
                picture = f"../results/scorecard/{paper}_summary.png"
                words = escape(entry["caption"])
                image = f'<a href="{picture}"><img src="{picture}" alt="{words}"></a>'
                caption = f'<p class="exhibit-caption">{words}</p>'
                sections.append(f'<div class="exhibit">{image}{caption}</div>')
        if ours := self.findings("ours"):
            sections += ["### Our own detectors", ours]
        return "\n\n".join(sections)


def _literal(text: str) -> str:
    return "".join(f"\\{c}" if c in "\\`*_[]$" else c for c in escape(text, quote=False))
