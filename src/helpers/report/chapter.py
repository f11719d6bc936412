"""What a notebook calls to add an exhibit, a claim or a sentence to the book."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from html import escape
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from helpers.evaluation.origin import PROFILES, Origin
from helpers.evaluation.runner import STANDALONE_FOLDER
from helpers.report import readings
from helpers.report.claim_text import claims_html
from helpers.report.claims import COLUMNS, judge, one_verdict_a_fact
from helpers.report.exhibits import Exhibit, caveat
from helpers.report.papers import PAPER_EXHIBITS, PAPERS, reported_numbers, study_settings
from helpers.report.records import Record, read_records, write_claims
from helpers.report.theme import apply_theme

Value = TypeVar("Value")


class Chapter:
    """The results of one notebook.

    In a build they go to the build's ``results`` folder. A notebook that is run alone writes
    to ``notebook-results`` in the current directory.

    The ``data`` of an exhibit or a claim is what it was made from: trials, other results, loaded
    data sets, a list or dict of those, or None. Its stamp and its verdict follow from that.

    Parameters
    ----------
    name : str
        The notebook's name. Its first word names the paper, if it has one.
    profile : {"quick", "standard", "paper"}
        How much work to do. The quick profile tests no claim.
    **settings
        The method's parameters; None stands for the study's own. If one differs from the
        study's, the chapter no longer runs the paper's experiment, and tests no claim.

    Attributes
    ----------
    settings : namespace
        The study's settings, with those that were given.
    origin : Origin
        The profile and the settings, to be passed to `run_trials`.
    """

    def __init__(self, name: str, profile: str = "standard", **settings: Any) -> None:
        if profile not in PROFILES:
            raise ValueError(f"profile must be one of {', '.join(PROFILES)}, not {profile!r}.")
        self.name, self.profile = name, profile
        self.paper = next((paper for paper in PAPERS if name.startswith(f"{paper}_")), name)
        specified = study_settings(self.paper) if self.paper in PAPERS else {}
        given = {key: specified.get(key) if v is None else v for key, v in settings.items()}
        self.origin = Origin(profile, specified | given, specified)
        self.settings = SimpleNamespace(**self.origin.settings)
        self.in_book = bool(os.environ.get("ANOMALYBOOK_RESULTS"))
        self.results = Path(os.environ.get("ANOMALYBOOK_RESULTS") or STANDALONE_FOLDER).resolve()
        self._record = self._open_record(json.loads(json.dumps(given, default=str)))
        self._last_exhibit = ""
        self._write()
        apply_theme()
        shown = {key: value for key, value in given.items() if value not in (None, [])}
        if self.paper in PAPERS and shown:
            values = ", ".join(f"<code>{k}={escape(repr(v))}</code>" for k, v in shown.items())
            _show(f'<p class="exhibit-caption">Settings: {values}.</p>')
        if self.paper in PAPERS and not self.as_specified:
            cause = escape(self.origin.departure)
            _show(f'<p class="stamp">Run with {cause}, so no claim is tested here.</p>')

    @property
    def as_specified(self) -> bool:
        """Whether this run is the experiment that the verdicts are about."""
        return not self.origin.departure

    def by_profile(
        self, given: Value | None, *, quick: Value, standard: Value, paper: Value
    ) -> Value:
        """Return the reader's value if there is one, and otherwise the profile's."""
        defaults = {"quick": quick, "standard": standard, "paper": paper}
        return defaults[self.profile] if given is None else given

    def say(self, markdown: str) -> None:
        """Show prose whose numbers come from the run."""
        publish_display_data({"text/markdown": markdown, "text/plain": markdown})

    def finding(
        self,
        topic: str,
        markdown: str,
        *,
        data: Any,
        shown_in: str | None = None,
        ours: bool = False,
    ) -> None:
        """Say a sentence or two that the scorecard and the front page repeat, under a `topic`.

        They link to the exhibit `shown_in`: by default, the last one shown. A finding about one of
        the book's own methods is `ours`, and is not listed under the chapter's paper.
        """
        origin = self._noted(data)
        self._record.findings[topic] = {
            "paper": self.paper,
            "about": "ours" if ours or self.paper not in PAPERS else self.paper,
            "text": markdown,
            "data": origin.status,
            "departure": origin.departure,
            "shown_in": shown_in or self._last_exhibit,
        }
        self._write()
        self.say(caveat(origin) + markdown)

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        *,
        data: Any,
        digits: int = 4,
        missing: str = "undefined",
        hidden: Sequence[str] = (),
    ) -> None:
        """Show a table, and write it as CSV and LaTeX.

        A column named ``data`` may give each row's own status. A column ``"X reported"`` is
        printed under the values of ``"X"``. `missing` is printed in place of NaN. The `hidden`
        columns are only in the CSV.
        """
        _show(self._exhibit(name, caption, data).table(frame, digits, missing, hidden))

    def figure(
        self, name: str, figure: Figure, frame: pd.DataFrame, caption: str, *, data: Any
    ) -> None:
        """Show a figure, and write it as PNG and PDF beside `frame`, the values that it plots."""
        _show(self._exhibit(name, caption, data).figure(figure, frame))
        plt.close(figure)

    def reported(self, exhibit: str, *, data: Any) -> pd.DataFrame:
        """Return the paper's ``row``, ``metric`` and ``reported`` values, and each claim's ``id``.

        There are no rows for simulated data, whose numbers are never set beside the paper's.
        """
        numbers = reported_numbers(self.paper).query("exhibit == @exhibit")
        if numbers.empty:
            raise ValueError(f"The {PAPERS[self.paper]} paper reports no numbers in {exhibit!r}.")
        numbers = numbers[["row", "metric", "reported", "id"]].reset_index(drop=True)
        return numbers.head(0) if self.origin.of(data).status == "simulated" else numbers

    def claims(
        self, exhibit: str, measured: pd.DataFrame, *, data: Any, shown_in: str | None = None
    ) -> None:
        """Record and show the verdicts on an exhibit's claims.

        Parameters
        ----------
        exhibit : str
            Where the paper makes them: ``"table_2"``, ``"abstract"``, ``"conclusion"``...
        measured : DataFrame
            Each claim's ``id``, or a table cell's ``row`` and ``metric``, and its ``measured``
            value; NaN if the metric is undefined. ``low`` and ``high`` are its interval: without
            these columns it is taken as exact. ``sd``, and each row's own ``source`` and
            ``shown_in``, are optional.
        data
            What they were measured from.
        shown_in : str, optional
            The exhibit with the evidence: by default `exhibit`, or else the last one shown.
        """
        if "id" not in measured:
            measured = self._with_ids(exhibit, measured)
        claims = one_verdict_a_fact(judge(self.paper, measured, self._noted(data)))
        evidence = exhibit if exhibit in PAPER_EXHIBITS[self.paper] else self._last_exhibit
        places = claims.get("shown_in", shown_in or evidence)
        kept = claims[COLUMNS].assign(chapter=self.name, shown_in=places)
        for claim in json.loads(kept.to_json(orient="records", double_precision=15)):
            self._record.claims[claim["id"]] = claim
        self._write()
        _show(claims_html(exhibit, claims))

    def readings(self, measured: pd.DataFrame, caption: str, *, data: Any) -> pd.DataFrame:
        """Show headline claims under every reading, as a specification curve; return the verdicts.

        `measured` is as for `claims`, with a row for each claim and reading, and also has the
        open ``choice``, the ``reading`` of it, and whether that is ``sound``.
        """
        judged = judge(self.paper, measured, self.origin.of(data))
        figure = readings.specification_curve(judged)
        self.figure("readings", figure, judged[readings.COLUMNS], caption, data=data)
        self.say(readings.agreement(judged))
        return judged[readings.COLUMNS]

    def _with_ids(self, exhibit: str, measured: pd.DataFrame) -> pd.DataFrame:
        cells = reported_numbers(self.paper).query("exhibit == @exhibit")
        ids = cells.set_index(["row", "metric"])["id"].to_dict()
        keys = zip(measured["row"].astype(str), measured["metric"].astype(str), strict=True)
        return measured.assign(id=[ids.get(key, f"{exhibit}: {key}") for key in keys])

    def _open_record(self, settings: dict[str, Any]) -> Record:
        """Go on with this run's record if the cell that makes the chapter is merely run again."""
        new = Record(self.name, self.profile, settings)
        earlier = [] if self.in_book else read_records(self.results)
        run = new.chapter, new.profile, new.settings
        return next((r for r in earlier if (r.chapter, r.profile, r.settings) == run), new)

    def _exhibit(self, name: str, caption: str, data: Any) -> Exhibit:
        origin = self._noted(data)
        exhibit = Exhibit(self.results / self.paper, name, caption, origin, self.in_book)
        entry = {"paper": self.paper, "exhibit": name, "caption": caption, "data": origin.status}
        self._record.exhibits[name], self._last_exhibit = entry, name
        self._record.write(self.results)
        return exhibit

    def _noted(self, data: Any) -> Origin:
        origin = self.origin.of(data)
        self._record.sources |= {source.fingerprint: asdict(source) for source in origin.sources}
        return origin

    def _write(self) -> None:
        self._record.write(self.results)
        if not self.in_book:
            write_claims(self.results)


def _show(html: str) -> None:
    publish_display_data({"text/html": html})
