"""A row's way from the user's file to the report, in four steps.

`source`
    A parser for each format (`helpers.data.tables`) reads each file or pipe once, into batches of
    text cells, and settles what points and commas mean in that file. A seeded sample of the rows
    is drawn: from ``--train``, or else from the files to score.
1. `columns`
    The sample decides each column's role and notation. The log's first rows show which columns are
    its time and its parties. With those a row is also an *event*, and incidents are made of events.
2. `fitting`
    A detector is fitted to the sample, and sets its one threshold. With the columns it is the
    model, which `archive` saves. ``--model`` loads one in place of steps 1 and 2.
3. `scoring`
    Each batch becomes typed features, and each row gets a score, a flag and, if flagged, a reason.
    A row whose label was learnt is scored by a fold that lacks it. The rows go to ``scores.csv``,
    and their results and events to a Parquet part. A `stream` runs this step alone.
4. `results`
    DuckDB queries over the parts give the alerts and the top rows, and feed the ranking of
    incidents. Then the report is written, and all files replace those of an earlier run together.

A step imports only from those before it, and none sees the `Options`: this module hands them out.
"""

import warnings
from dataclasses import replace
from pathlib import Path

from helpers.analysis import DetectError, outputs
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.columns.column import Column, Role
from helpers.analysis.columns.features import check_columns
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.parties import Clock, find_parties, first_rows
from helpers.analysis.columns.roles import Overrides, decide_columns
from helpers.analysis.columns.sampling import Sample, draw_sample
from helpers.analysis.fitting.behaviour import Behaviour
from helpers.analysis.fitting.methods import learns_rules, new_detector
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.training import Request, fit_model, rows_for_rate
from helpers.analysis.journal import Journal
from helpers.analysis.options import Options
from helpers.analysis.outputs import OutputFolder, output_folder
from helpers.analysis.results.findings import Findings, Scored
from helpers.analysis.results.incidents.finding import find_incidents, learn_behaviour
from helpers.analysis.results.queries import scored_table
from helpers.analysis.results.report import render_report
from helpers.analysis.scoring.allow import read_allow_list
from helpers.analysis.scoring.csv_text import csv_table
from helpers.analysis.scoring.events import EventReader
from helpers.analysis.scoring.parts import Parts, score, write_events
from helpers.analysis.source import Source, list_files
from helpers.detectors.core.sampling import SampledFitWarning


def detect_files(options: Options, *, show_progress: bool = False) -> Findings:
    """Do the work of ``anomalybook detect``, and return what was found.

    Raises
    ------
    DetectError, TableError
        If the options or the files do not allow it. Nothing is written then.
    """
    options = _checked(options)
    inputs = [*options.files, *options.train, *filter(None, [options.model, options.allow])]
    with output_folder(options.out, inputs) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", SampledFitWarning)  # The model's history tells it.
        run = _Run(options, folder, Journal(show_progress))
        if options.model:
            model = run.load(options.model)
        else:
            sample = run.draw_sample()
            columns, labelling = run.decide_columns(sample)
            model = run.fit(sample, columns, labelling)
        events = run.event_reader(model)
        parts = run.score(model, events)
        findings = run.query(parts, model, events)
        run.write(findings)
    return replace(findings, written=folder.names)


def _checked(options: Options) -> Options:
    """Refuse wrong names before any work, and list the files of each folder and pattern."""
    if options.method:
        new_detector(options.method)
    if options.sql_dialect != Options.sql_dialect:
        from helpers.detectors.rulebook.sql import DIALECTS  # sqlglot is slow to import.

        if options.sql_dialect not in DIALECTS:
            known = ", ".join(DIALECTS)
            raise DetectError(
                f"There is no --sql-dialect {options.sql_dialect!r}. Choose from {known}."
            )
    files, train = list_files(options.files, options.train)
    return replace(options, files=files, train=train)


class _Run:
    """Reads the files, and hands each step the options that concern it."""

    def __init__(self, options: Options, folder: OutputFolder, journal: Journal) -> None:
        self.options, self.folder, self.journal = options, folder, journal
        folder.claim(outputs.SCORES, outputs.ALERTS, *[outputs.REPORT] * options.report)
        folder.claim(*[outputs.MODEL] * (options.model is None))
        with journal.stage("Reading") as advance:
            self.source, self.baseline = (
                Source.read(paths, options.encoding, options.decimal_mark, folder.scratch, advance)
                for paths in (options.files, options.train)
            )
        if options.group_by is not None:
            self.source.spelling("--group-by", options.group_by)

    def load(self, path: Path) -> Model:
        model = load_model(path).at_rate(self.options.alert_rate)
        check_columns(self.source.layouts, model.columns)
        self.journal.notes += model.notes_on(self.source)
        return model.labelled(self.source, self.options.label, self.options.normal)

    def draw_sample(self) -> Sample:
        options, spare = self.options, rows_for_rate(self.options.alert_rate)
        trained = self.baseline if options.train else self.source
        return draw_sample(trained, options.max_train_rows, options.label, spare)

    def decide_columns(self, sample: Sample) -> tuple[tuple[Column, ...], Labelling | None]:
        options, method = self.options, self.options.method
        # Rules name single columns, and classes can hinge on a rare one.
        singly = options.label is not None or bool(method and learns_rules(new_detector(method)))
        roles = options.ignore, options.categorical, options.numeric
        overrides = Overrides(options.label, options.normal, *roles, singly)
        return decide_columns(sample, self.source, overrides)

    def fit(
        self, sample: Sample, columns: tuple[Column, ...], labelling: Labelling | None
    ) -> Model:
        request = Request(self.options.method, self.options.alert_rate, self.options.time)
        return fit_model(sample, self.source, columns, labelling, request, self.journal)

    def event_reader(self, model: Model) -> EventReader | None:
        """Take the model's time and parties or, failing those, the log's own."""
        options, both = self.options, self.source + self.baseline
        seen, parties = (
            first_rows(self.source, self.baseline),
            model.behaviour and model.behaviour.parties,
        )
        if options.time or options.by or not (parties and self.source.has_any(parties.actor)):
            time = options.time and both.spelling("--time", options.time)
            names = (
                part for n in options.by for part in ([n] if both.has_any([n]) else n.split(","))
            )
            by = [*dict.fromkeys(both.spelling("--by", name) for name in names)]
            label = model.labelling.column if model.labelling else None
            parties = find_parties(seen, model.columns, time, by, label) if seen else None
        if not parties:
            if options.allow and seen:
                raise DetectError(
                    "--allow hides incidents, but this log has no actor. Name one: --by."
                )
            return None
        known = [*self.source.names, *parties.key]
        allow = read_allow_list(options.allow, known, options.encoding) if options.allow else None
        return EventReader(parties, Clock(parties.time, seen), allow)

    def score(self, model: Model, events: EventReader | None) -> Parts:
        group_by, scratch = self.options.group_by, self.folder.scratch
        return score(self.source, model, events, group_by, scratch, self.journal)

    def query(self, parts: Parts, model: Model, events: EventReader | None) -> Findings:
        source, incidents = self.source, None
        with scored_table(parts) as table:
            scored = Scored.of(table, model, self.options.group_by, allowing=bool(events))
            if scored.groups is None:
                table.write_alerts(self._path_of(outputs.ALERTS))
            if events:
                with self.journal.stage("Finding incidents"):
                    usual = self._usual_behaviour(model, events)
                    incidents = find_incidents(table, events, usual, self.journal.notes)
                model = replace(model, behaviour=incidents.behaviour)
        numeric = {c.name: c.notation for c in model.columns if c.role is Role.NUMBER}
        notes = (source + self.baseline).notes(numeric) + self.journal.notes
        files = [(n, t.layout, t.size) for n, t in zip(source.files, source.tables, strict=True)]
        return Findings(files, model, scored, incidents, notes, self.options.out)

    def _usual_behaviour(self, model: Model, events: EventReader) -> Behaviour | None:
        if not self.baseline.size:
            return (
                model.behaviour
                if model.behaviour and model.behaviour.parties == events.parties
                else None
            )
        parts = write_events(self.baseline, replace(events, allow=None), self.folder.scratch)
        with scored_table(parts) as table:
            return learn_behaviour(table, events.parties)

    def write(self, findings: Findings) -> None:
        options, model = self.options, findings.model
        if findings.scored.groups is not None:
            self._path_of(outputs.ALERTS).write_bytes(csv_table(findings.scored.groups))
        if findings.incidents is not None:
            self._path_of(outputs.INCIDENTS).write_bytes(csv_table(findings.incidents.table))
        if model.rule_book is not None:
            for name in [outputs.RULES, *[outputs.ATTACK_RULES] * model.tells_kinds]:
                only = name == outputs.ATTACK_RULES
                sql = model.rule_book.to_sql(
                    "anomaly", dialect=options.sql_dialect, attacks_only=only
                )
                self._path_of(name).write_text(f"{outputs.SQL_MARK}\n{sql}\n", "utf-8")
        if not options.model:
            save_model(model, self._path_of(outputs.MODEL))
        if options.report:
            page = render_report(findings, options.model, options.sql_dialect)
            self._path_of(outputs.REPORT).write_text(page, "utf-8", "backslashreplace")

    def _path_of(self, name: str) -> Path:
        self.folder.claim(name)
        return self.folder.scratch / name
