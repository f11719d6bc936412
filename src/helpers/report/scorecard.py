"""Sum up the claims of all three papers. Every count on the scorecard comes from `counts`."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from helpers.report.claim_text import CONCLUSION_HEADINGS, FINDINGS, counted, interval_note, printed
from helpers.report.claims import DECIDED, is_repeat
from helpers.report.exhibits import anchor, exhibit_title
from helpers.report.papers import PAPER_EXHIBITS, PAPER_SUBJECTS, PAPERS
from helpers.report.records import Record, read_claims, read_records
from helpers.report.tables import Link
from helpers.report.theme import VERDICT_COLOURS

GROUPS = {
    "conclusion": "Conclusions",
    "method": "Its own methods",
    "rival": "Its rivals",
    "data": "Its data",
}

_JUDGED = [*DECIDED, "inconclusive"]
_FIRMEST_FIRST = ("official", "none", "excerpt")
_CAVEATS = {"excerpt": "*On an excerpt, so no verdict.* ", "official": "", "none": ""}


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
        """Every claim, with its ``group``."""
        claims = read_claims(self.results)
        concludes = claims["exhibit"] == "conclusion"
        return claims.assign(group=claims["subject"].mask(concludes, "conclusion").map(GROUPS))

    @cached_property
    def counts(self) -> pd.DataFrame:
        """The verdicts by paper and group. A number that a paper repeats counts once."""
        once = self.claims[~is_repeat(self.claims)]
        counts = pd.crosstab([once["paper"], once["group"]], once["verdict"])
        rows = [(paper, group) for paper in PAPERS for group in GROUPS.values()]
        return counts.reindex(
            index=[row for row in rows if row in counts.index],
            columns=list(VERDICT_COLOURS),
            fill_value=0,
        ).rename_axis(columns=None)

    @property
    def papers(self) -> list[str]:
        """The papers, with those that were tested first."""
        return sorted(PAPERS, key=lambda paper: not self.is_tested(paper))

    def is_tested(self, paper: str) -> bool:
        """Whether any claim about the paper's methods has a verdict."""
        return bool(
            self.counts.loc[paper, _JUDGED].drop(GROUPS["data"], errors="ignore").any(axis=None)
        )

    def heading(self, paper: str) -> str:
        """Name a paper, and what it proposes."""
        return f"{PAPERS[paper]}: {PAPER_SUBJECTS[paper]}"

    def address(self, chapter: str, paper: str, exhibit: str) -> str:
        """Return the address of an exhibit, from any page of the book."""
        return f"../notebooks/{chapter}.{self.pages}#{anchor(paper, exhibit)}"

    def findings(self, about: str, *, excerpts: bool = True) -> str:
        """Return the findings `about` a paper, or ``"ours"``, as a Markdown list with links."""
        left_out = {"simulated"} if excerpts else {"simulated", "excerpt"}
        items = [
            (record.chapter, topic, finding)
            for record in self.records
            for topic, finding in record.findings.items()
            if finding["about"] == about and finding["data"] not in left_out
        ]
        lines = []
        for chapter, topic, finding in sorted(items, key=lambda item: _place(item[2])):
            caveat = _CAVEATS[finding["data"]]
            if finding["departure"] and finding["data"] != "none":
                caveat = f"*Run with {finding['departure']}, so no verdict.* "
            address = self.address(chapter, finding["paper"], finding["shown_in"])
            title = exhibit_title(finding["shown_in"]) or "Evidence"
            lines.append(
                f'- **{topic}.** {caveat}{finding["text"]} <a href="{address}">{title}</a>'
            )
        return "\n".join(lines)

    def overview(self) -> str:
        """Return a Markdown list that says how each paper's abstract and conclusions fared."""
        lines = []
        for paper in self.papers:
            address = self.address("scorecard", "scorecard", f"{paper}_conclusions")
            abstract = self.claims.query("paper == @paper and exhibit == 'abstract'")["verdict"]
            outcome = (
                f"Of the {len(abstract)} numbers in its abstract, "
                f"{counted(abstract.value_counts().reindex(VERDICT_COLOURS, fill_value=0))}. "
                f"{self._fared(paper, 'conclusion', 'conclusions')}"
                if self.is_tested(paper)
                else self.tally(paper).replace("**", "")
            )
            lines.append(f'- <a href="{address}"><b>{PAPERS[paper]}</b></a>. {outcome}')
        return "\n".join(lines)

    def tally(self, paper: str) -> str:
        """Say how a paper's conclusions and its own numbers fared."""
        if not self.is_tested(paper):
            return f"**Not tested in this build:** {self._why_untested(paper)}"
        groups = {"conclusion": "conclusions", "method": "numbers for its own methods"}
        return " ".join(self._fared(paper, *group) for group in groups.items())

    def _fared(self, paper: str, group: str, noun: str) -> str:
        counts = self.counts.loc[(paper, GROUPS[group])]
        if group == "conclusion":
            counts = counts.rename(FINDINGS).groupby(level=0, sort=False).sum()
        return f"Of its {counts.sum()} {noun}, {counted(counts)}."

    def _why_untested(self, paper: str) -> str:
        records = [record for record in self.records if record.chapter.startswith(f"{paper}_")]
        statuses = set(self.claims.query("paper == @paper and subject != 'data'")["data"].dropna())
        if not statuses:
            return "the chapters that test it have not run."
        if "official" in statuses:
            return "it ran with the quick profile or with changed settings."
        sources = (source for record in records for source in record.sources.values())
        command = next((s["command"] for s in sources if s["status"] != "official"), "")
        had = "only an excerpt of the data" if "excerpt" in statuses else "only simulated data"
        return f"it had {had}." + (f" `{command}` gets the official files." if command else "")

    def verdicts(self, paper: str, exhibit: str) -> tuple[pd.DataFrame, str]:
        """Return a paper's conclusions or its abstract's numbers, each linked to its evidence.

        The sentence names the files. If they differ, the column ``on`` gives each claim's letter.
        """
        rows = self.claims.query("paper == @paper and exhibit == @exhibit")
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
            interval_note(rows[tested]),
        ]
        return table.assign(data=rows["data"].fillna("none")), " ".join(filter(None, notes))

    def index_page(self) -> str:
        """Return, as Markdown, a list of links to each paper's tables and figures."""
        lines = []
        for paper, names in PAPER_EXHIBITS.items():
            lines.append(f"\n## {self.heading(paper)}\n")
            for name in names:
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
        """Return, as Markdown, the overview, and each paper's picture and firm findings."""
        sections = [self.overview()]
        for paper in self.papers:
            sections.append(f"### {self.heading(paper)}")
            if entry := self._exhibits.get(("scorecard", f"{paper}_summary")):
                picture = f"../results/scorecard/{paper}_summary.png"
                words = escape(entry["caption"])
                image = f'<a href="{picture}"><img src="{picture}" alt="{words}"></a>'
                caption = f'<p class="exhibit-caption">{words}</p>'
                sections.append(f'<div class="exhibit">{image}{caption}</div>')
            sections.append(self.findings(paper, excerpts=False))
        if ours := self.findings("ours"):
            sections += ["### Our own detectors", ours]
        return "\n\n".join(filter(None, sections))


def _place(finding: dict[str, str]) -> tuple[bool, int, bool]:
    """The firmest data comes first, and on it, what one of the paper's own exhibits shows."""
    in_paper, own_exhibit = finding["paper"] in PAPERS, exhibit_title(finding["shown_in"])
    return in_paper, _FIRMEST_FIRST.index(finding["data"]), not own_exhibit


def _literal(text: str) -> str:
    return "".join(f"\\{c}" if c in "\\`*_[]$" else c for c in escape(text, quote=False))
