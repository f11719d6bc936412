"""What a notebook calls to add an exhibit, a claim or a sentence to the book."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data
from matplotlib.figure import Figure

from helpers.data import Source
from helpers.evaluation.origin import PROFILES, UNKNOWN, Origin, with_origin
from helpers.evaluation.own_code import follow_edits
from helpers.report import readings
from helpers.report.cells import as_claims, as_table, with_reported
from helpers.report.claim_text import claims_html
from helpers.report.claims import COLUMNS, across_readings, judge
from helpers.report.exhibits import Exhibit, caveat
from helpers.report.papers import reported_numbers, studies, study
from helpers.report.parameters import checked_values, given_by_papermill, remind_of_unread
from helpers.report.records import Record, read_records, write_claims
from helpers.report.sweeps import open_run_folder
from helpers.report.theme import apply_theme

Value = TypeVar("Value")


class Chapter:
    """The results of one notebook.

    In a build they go to the build's ``results`` folder. A notebook that is run alone writes
    to ``notebook-results`` in the current directory, or to a folder in it that is named by the
    parameters that papermill gave; see `gather`.

    The stamp of an exhibit and the verdict on a claim follow from what they were made from. A
    table of trials carries that, and pandas hands it on to most frames that are made from it. For
    any other frame, give it as ``data``: trials, their tables, loaded data sets, a list or dict of
    those, or None if no data was needed. Without ``data``, a doubt is settled for the worse: a
    frame that carries nothing counts as simulated, and no frame is more real than the least real
    data that the chapter has had so far.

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
        self.paper, specified = _paper_of(name)
        self._has_study = self.paper in studies()
        given = {key: specified.get(key) if v is None else v for key, v in settings.items()}
        self.origin = Origin(profile, specified | given, specified)
        self.settings = SimpleNamespace(**self.origin.settings)
        self.in_book = bool(os.environ.get("ANOMALYBOOK_RESULTS"))
        swept = given_by_papermill(getattr(get_ipython(), "user_ns", {}))
        folder = os.environ.get("ANOMALYBOOK_RESULTS") or open_run_folder(name, swept)
        self.results = Path(folder).resolve()
        self._record = self._open_record(json.loads(json.dumps(given, default=str)))
        self._last_exhibit = ""
        self._origins: dict[str, Origin | Source] = {}
        self._write()
        apply_theme()
        if profile == "quick":  # The fonts that publishers ask for take half of a PDF's time.
            plt.rcParams["pdf.fonttype"] = 3
        follow_edits()
        shown = {key: value for key, value in given.items() if value not in (None, [])}
        if self._has_study and shown:
            values = ", ".join(f"<code>{k}={escape(repr(v))}</code>" for k, v in shown.items())
            _show(f'<p class="exhibit-caption">Settings: {values}.</p>')
        if self._has_study and not self.as_specified:
            cause = escape(self.origin.departure)
            _show(f'<p class="stamp">Run with {cause}, so no claim is tested here.</p>')

    @classmethod
    def from_parameters(cls, name: str, namespace: dict[str, Any], **settings: Any) -> Self:
        """Make a chapter from its notebook's parameters cell: `namespace` is ``globals()``.

        That cell sets ``profile``. Each value is checked against its line, and is put back in
        its declared type. Those that the study names are its settings, with any further `settings`.
        """
        specified = _paper_of(name)[1]
        values = checked_values(namespace, specified)
        namespace.update(values)
        if shell := get_ipython():
            shell.events.register("pre_run_cell", _before_cell)
        given = {key: value for key, value in values.items() if key in specified}
        return cls(name, values.get("profile", "standard"), **given | settings)

    @property
    def as_specified(self) -> bool:
        """Whether this run is the experiment that the verdicts are about."""
        return not self.origin.departure

    @property
    def verdicts(self) -> pd.DataFrame:
        """The claims that this chapter has judged so far, by ``id``, as in ``claims.csv``."""
        claims = pd.DataFrame(self._record.claims.values(), columns=COLUMNS).set_index("id")
        return claims.astype(dict.fromkeys(["measured", "low", "high", "lowest", "highest"], float))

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
        data: Any = ...,
        shown_in: str | None = None,
        ours: bool = False,
    ) -> None:
        """Say a sentence or two that the scorecard and the front page repeat, under a `topic`.

        They link to the exhibit `shown_in`: by default, the last one shown. Its `data` is theirs,
        unless they have their own. A finding about one of the book's own methods is `ours`, and is
        not listed under the chapter's paper. The topic ``"Answer"`` opens the paper's account.
        """
        shown_in = shown_in or self._last_exhibit
        origin = self._origin(data, self._origins.get(shown_in, UNKNOWN))
        self._record.findings[topic] = {
            "paper": self.paper,
            "about": "ours" if ours or not self._has_study else self.paper,
            "text": markdown,
            "data": origin.status,
            "departure": origin.departure,
            "shown_in": shown_in,
        }
        self._write()
        self.say(caveat(origin) + markdown)

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        *,
        data: Any = ...,
        digits: int = 4,
        missing: str = "undefined",
        hidden: Sequence[str] = (),
    ) -> None:
        """Show a table, and write it as CSV and LaTeX.

        A column named ``data`` may give each row's own status. A column ``"X reported"`` is
        printed under the values of ``"X"``. `missing` is printed in place of NaN. The `hidden`
        columns are only in the CSV.
        """
        _show(self._exhibit(name, caption, data, frame).table(frame, digits, missing, hidden))

    def figure(
        self, name: str, figure: Figure, frame: pd.DataFrame, caption: str, *, data: Any = ...
    ) -> None:
        """Show a figure, and write it as PNG and PDF beside `frame`, the values that it plots."""
        _show(self._exhibit(name, caption, data, frame).figure(figure, frame))
        plt.close(figure)

    def reproduce(
        self, name: str, cells: pd.DataFrame, caption: str, *, data: Any = ..., digits: int = 4
    ) -> None:
        """Show one of the paper's tables, with its values under ours, and give them verdicts.

        `cells` are as for `claims`. Their index labels the table's lines, and stands for a ``row``
        that they lack. Of several readings, the table shows the first.
        """
        cells = self.beside(name, cells, data=data)
        first = cells[~cells.set_index("metric", append=True).index.duplicated()]
        self.table(name, as_table(first), caption, data=data, digits=digits)
        self.claims(name, cells, data=data)

    def beside(self, exhibit: str, cells: pd.DataFrame, *, data: Any = ...) -> pd.DataFrame:
        """Add the paper's ``reported`` value to each of `cells`, unless they are simulated."""
        origin = self._origin(data, cells)
        return with_origin(with_reported(cells, self.paper, exhibit, origin.status), origin)

    def reported(self, exhibit: str, *, data: Any) -> pd.DataFrame:
        """Return the paper's ``row``, ``metric`` and ``reported`` values, and each claim's ``id``.

        There are no rows for simulated data, whose numbers are never set beside the paper's.
        """
        numbers = reported_numbers(self.paper, exhibit).reset_index()
        numbers = numbers[["row", "metric", "reported", "id"]]
        return numbers.head(0) if self.origin.of(data).status == "simulated" else numbers

    def claims(
        self,
        exhibit: str,
        measured: pd.DataFrame | Mapping[str, Any],
        *,
        data: Any = ...,
        shown_in: str | None = None,
    ) -> None:
        """Record and show the verdicts on an exhibit's claims.

        Parameters
        ----------
        exhibit : str
            Where the paper makes them: ``"table_2"``, ``"abstract"``, ``"conclusion"``...
        measured : DataFrame or mapping
            Each claim's ``id``, or a table cell's ``row`` and ``metric``, and its ``measured``
            value; NaN if the metric is undefined. ``low`` and ``high`` are its interval: without
            these columns it is taken as exact. ``sd``, and each row's own ``source`` and
            ``shown_in``, are optional. Cells that the paper lacks are passed over. A mapping gives
            a number or an `Estimate` for each ``id``.

            A claim may have a row for each ``reading`` of an open ``choice``, the book's first. Its
            verdict then spans those that are ``sound``.
        data
            What they were measured from. For a mapping it is by default that of the evidence.
        shown_in : str, optional
            The exhibit with the evidence: by default `exhibit`, or else the last one shown.
        """
        own = exhibit if exhibit in study(self.paper).exhibits else self._last_exhibit
        evidence = shown_in or own
        if isinstance(measured, Mapping):
            measured = with_origin(as_claims(measured), self._origins.get(evidence, UNKNOWN))
        origin = self._origin(data, measured)
        if "id" not in measured:
            measured = with_reported(measured, self.paper, exhibit, origin.status)
        measured = measured.reset_index(drop=True).dropna(subset="id")
        if measured.empty:
            cells = reported_numbers(self.paper, exhibit)[["row", "metric"]].to_numpy().tolist()
            raise ValueError(f"The paper has no such cell in {exhibit!r}. It has {cells}.")
        claims = across_readings(judge(self.paper, measured, origin))
        places = claims.get("shown_in", evidence)
        kept = claims[COLUMNS].assign(chapter=self.name, shown_in=places).query("verdict != ''")
        for claim in json.loads(kept.to_json(orient="records", double_precision=15)):
            self._record.claims[claim["id"]] = claim
        self._write()
        _show(claims_html(exhibit, claims))

    def readings(
        self, measured: pd.DataFrame, caption: str, *, data: Any = ..., plotted: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Show claims under every reading, as a specification curve; return each one's verdict.

        `measured` is as for `claims`, with a row for each claim and reading. The CSV holds them
        all, and the figure those whose ``id`` is `plotted`, if any are named.
        """
        origin = self._origin(data, measured)
        judged = judge(self.paper, measured, origin)
        shown = pd.concat(judged[judged["id"] == name] for name in plotted or judged["id"].unique())
        figure = readings.specification_curve(shown)
        self.figure("readings", figure, judged[readings.COLUMNS], caption, data=origin)
        return judged[readings.COLUMNS]

    def _open_record(self, settings: dict[str, Any]) -> Record:
        """Go on with this run's record if the cell that makes the chapter is merely run again."""
        new = Record(self.name, self.profile, settings)
        earlier = [] if self.in_book else read_records(self.results)
        run = new.chapter, new.profile, new.settings
        return next((r for r in earlier if (r.chapter, r.profile, r.settings) == run), new)

    def _exhibit(self, name: str, caption: str, data: Any, frame: pd.DataFrame) -> Exhibit:
        origin = self._origin(data, frame)
        exhibit = Exhibit(self.results / self.paper, name, caption, origin, self.in_book)
        entry = {"paper": self.paper, "exhibit": name, "caption": caption, "data": origin.status}
        self._record.exhibits[name], self._last_exhibit = entry, name
        # An exhibit that needs no data says nothing of what a later claim is made from.
        self._origins[name] = origin if origin.sources else UNKNOWN
        self._record.write(self.results)
        return exhibit

    def _origin(self, data: Any, carrier: Any) -> Origin:
        """Return the origin of `data` or, without that, the worst that `carrier` allows."""
        origin = self.origin.at_worst(carrier) if data is ... else self.origin.of(data)
        self._record.sources |= {source.fingerprint: asdict(source) for source in origin.sources}
        return origin

    def _write(self) -> None:
        self._record.write(self.results)
        if not self.in_book:
            write_claims(self.results)


def _before_cell(info: Any) -> None:
    remind_of_unread(getattr(get_ipython(), "user_ns", {}).get("In", []), info.raw_cell)


def _paper_of(chapter: str) -> tuple[str, dict[str, Any]]:
    """Return the study that a chapter is named after, or else its own name, and the settings."""
    known = studies()
    paper = max((p for p in known if f"{chapter}_".startswith(f"{p}_")), key=len, default=chapter)
    return paper, dict(known[paper].settings) if paper in known else {}


def _show(html: str) -> None:
    publish_display_data({"text/html": html})
