"""A row's way from the user's file to the report, in four steps.

`source`
    A parser for each format (`helpers.data.tables`) reads each file or pipe once, into batches of
    text cells, and settles what points and commas mean in that file. A seeded sample of the rows
    is drawn: from ``--train``, or else from the files to score. Files of different `kinds` take
    the first three steps apart.
1. `columns`
    The sample decides each column's role and notation. The log's first rows show which columns are
    its time and its parties. With those a row is also an *event*, and incidents are made of events.
2. `fitting`
    A detector is fitted to the sample, and sets its one threshold. With the columns it is the
    model, which `archive` saves. ``--model`` loads one in place of steps 1 and 2.
3. `scoring`
    Each batch becomes typed features, and each row gets a score, a flag and, if flagged, a reason.
    A row whose label was learnt is scored by a fold that lacks it. The rows go to ``scores.csv``,
    and their results and events to a Parquet part. A `stream` runs this step alone, and the
    `executors` spread it over threads or a cluster.
4. `results`
    DuckDB queries over the parts give the alerts and the top rows, and the incidents.
    Then the report is written, and all files replace those of an earlier run together.

A step imports only from those before it, and none sees the `Options`: this module hands them out.
"""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helpers.analysis import DetectError, NothingToLearnError, outputs
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.columns.clock import Clock
from helpers.analysis.columns.column import Column, Role
from helpers.analysis.columns.evidence import Evidence, find_evidence
from helpers.analysis.columns.features import check_columns
from helpers.analysis.columns.glance import Glance, first_rows
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.parties import Parties, find_parties, named_parties
from helpers.analysis.columns.roles import Overrides, decide_columns
from helpers.analysis.columns.sampling import Sample, draw_sample
from helpers.analysis.executors import Executor, executor_for
from helpers.analysis.fitting.drift import drift_from
from helpers.analysis.fitting.methods import learns_rules, new_detector
from helpers.analysis.fitting.model import Model, Past
from helpers.analysis.fitting.training import Request, fit_model, rows_for_rate
from helpers.analysis.journal import Journal, some_of
from helpers.analysis.kinds import Log, by_kind
from helpers.analysis.options import Options
from helpers.analysis.outputs import OutputFolder, output_folder
from helpers.analysis.results.export import export_sql
from helpers.analysis.results.findings import Findings, LogFindings
from helpers.analysis.results.incidents.finding import find_incidents, learn_past
from helpers.analysis.results.queries import scored_table
from helpers.analysis.results.report import render_report
from helpers.analysis.scoring.allow import AllowList, read_allow_list
from helpers.analysis.scoring.csv_text import csv_table
from helpers.analysis.scoring.events import EventReader
from helpers.analysis.scoring.parts import Parts, Scorer, write_events
from helpers.analysis.source import Source, list_files
from helpers.data.tables import open_table, quoted
from helpers.data.tables.names import distinct_names
from helpers.detectors.core.sampling import SampledFitWarning
from helpers.detectors.rulebook.sql_cells import DIALECTS


def detect_files(options: Options, *, show_progress: bool = False) -> Findings:
    """Do the work of ``anomalybook detect``, and return what was found.

    Raises
    ------
    DetectError, TableError
        If the options or the files do not allow it. Nothing is written then.
    """
    options = _checked(options)
    inputs = [*options.files, *options.train, *filter(None, [options.model, options.allow])]
    with (
        output_folder(options.out, inputs) as folder,
        executor_for(options.scheduler, folder.scratch) as executor,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", SampledFitWarning)  # The model's history tells it.
        run = _Run(options, folder, Journal(show_progress), executor)
        if run.saved:
            plans = run.apply(run.saved.at_rate(options.alert_rate))
        else:
            plans = run.for_each_kind(lambda log: run.fit(log, *run.decide_columns(log)))
        parts = run.score(plans)
        findings = run.query(plans, parts)
        run.write(findings)
    return replace(findings, written=folder.names)


def _checked(options: Options) -> Options:
    """Refuse wrong names before any work, and list the files of each folder and pattern."""
    if options.method:
        new_detector(options.method)
    if options.sql_dialect not in DIALECTS:
        known = ", ".join(DIALECTS)
        raise DetectError(
            f"There is no --sql-dialect {options.sql_dialect!r}. Choose from {known}."
        )
    files, train = list_files(options.files, options.train)
    return replace(options, files=files, train=train)


class _Plan(NamedTuple):
    """One kind of log, with its model and its clock."""

    log: Log
    model: Model
    clock: Clock

    def reader(self, allow: AllowList | None = None) -> EventReader | None:
        parties, evidence = self.model.parties, self.model.evidence
        return EventReader(parties, evidence, self.clock, allow) if evidence else None


class _Run:
    """Reads the files, and hands each step the options that concern it."""

    def __init__(
        self, options: Options, folder: OutputFolder, journal: Journal, executor: Executor
    ) -> None:
        self.options, self.folder, self.journal, self.executor = options, folder, journal, executor
        folder.claim(outputs.SCORES, outputs.ALERTS, *[outputs.REPORT] * options.report)
        folder.claim(*[outputs.MODEL] * (options.model is None))
        self.saved = load_model(options.model) if options.model else None
        opener = partial(
            open_table,
            encoding=options.encoding,
            decimal=options.decimal_mark,
            expects_table=self.saved is not None and self.saved.is_headerless,
        )
        with journal.stage("Reading") as advance:
            self.source, self.baseline = (
                Source.read(paths, opener, folder.scratch, advance, executor)
                for paths in (options.files, options.train)
            )
        self.logs, self.both = by_kind(self.source, self.baseline), self.source + self.baseline
        self.past: Past | None = None
        for name in filter(None, [options.group_by]):
            self.source.spelling("--group-by", name)
        for option in ("ignore", "categorical", "numeric", "label", "time"):
            given = getattr(options, option) or []
            for name in [given] if isinstance(given, str) else given:
                self.both.spelling(f"--{option}", name)

    def for_each_kind(self, plan: Callable[[Log], _Plan]) -> list[_Plan]:
        """Make the plans, passing over a kind of log that allows none, unless all are such."""
        plans, refusals = [], []
        for log in sorted(self.logs, key=lambda log: self._label_in(log) is None):
            try:
                plans.append(plan(log))
            except NothingToLearnError as error:
                refusals.append(error)
                self.journal.headlines.append(f"Not scored: {log.name}. {error}")
        if not plans:
            raise refusals[0]
        return plans

    def apply(self, saved: Model) -> list[_Plan]:
        self.past, path = saved.past, self.options.model

        def plan(log: Log) -> _Plan:
            if (model := saved.part_for(log.source.names)) is None:
                raise NothingToLearnError(f"{path} knows no log with the columns of {log.name}.")
            check_columns(log.source.layouts, model.columns)
            self.journal.notes += model.notes_on(log.source)
            if self._label_in(log) or not self.options.label:
                model = model.labelled(log.source, self.options.label, self.options.normal)
            self.journal.headlines += drift_from(model, log.source)
            parties, evidence, clock = self._parties(log, model.columns, model)
            return _Plan(log, replace(model, parties=parties, evidence=evidence), clock)

        return self.for_each_kind(plan)

    def decide_columns(self, log: Log) -> tuple[Sample, tuple[Column, ...], Labelling | None]:
        options, method, label = self.options, self.options.method, self._label_in(log)
        has_baseline = log.baseline.size or (options.train and len(self.logs) == 1)
        if options.train and not has_baseline:
            self.journal.notes.append(
                f"The baseline has no log like {log.name}, so that is judged by itself."
            )
        trained = log.baseline if has_baseline else log.source
        sample = draw_sample(
            trained, options.max_train_rows, label, rows_for_rate(options.alert_rate)
        )
        # Rules name single columns, and classes can hinge on a rare one.
        singly = label is not None or bool(method and learns_rules(new_detector(method)))
        roles = options.ignore, options.categorical, options.numeric
        return sample, *decide_columns(
            sample, log.source, Overrides(label, options.normal, *roles, singly)
        )

    def fit(
        self, log: Log, sample: Sample, columns: tuple[Column, ...], labelling: Labelling | None
    ) -> _Plan:
        parties, evidence, clock = self._parties(log, columns)
        request = Request(self.options.method, self.options.alert_rate, clock)
        model = fit_model(sample, log.source, columns, labelling, request, self.journal)
        return _Plan(log, replace(model, parties=parties, evidence=evidence), clock)

    def _label_in(self, log: Log) -> str | None:
        label = self.options.label
        return (
            label
            if label and (len(self.logs) == 1 or (log.source + log.baseline).has_any([label]))
            else None
        )

    def _parties(
        self, log: Log, columns: Sequence[Column], saved: Model | None = None
    ) -> tuple[Parties, Evidence | None, Clock]:
        """Take the user's time and parties, else the model's or, failing those, the log's own."""
        options, both, seen = self.options, log.source + log.baseline, first_rows(*log)
        parties, evidence = (saved.parties, saved.evidence) if saved else (Parties(), None)
        if not seen:
            return parties, evidence, Clock()
        time = (
            both.spelling("--time", options.time)
            if options.time and both.has_any([options.time])
            else None
        )
        by = named_parties(options.by, self.both, both)
        glance = Glance(seen, columns, self._label_in(log))
        if time or by or not (parties.key and both.has_any(parties.columns_of(parties.key[0]))):
            parties, evidence = find_parties(glance, time, by), None
        clock = Clock.of(parties.time, both, seen, options.dates)
        self.journal.notes += [clock.note] * bool(clock.note and parties.key)
        if parties.key and not parties.time:
            self.journal.notes.append("No time was found, so incidents have none. See --time.")
        return parties, (evidence or find_evidence(glance, parties)) if parties.key else None, clock

    def score(self, plans: Sequence[_Plan]) -> list[Parts]:
        options, allow = self.options, None
        key = [name for plan in plans for name in plan.model.parties.key]
        if options.allow and key:
            allow = read_allow_list(options.allow, [*self.source.names, *key], options.encoding)
        elif options.allow and self.source.size:
            raise DetectError("--allow hides incidents, but this log has no actor. Name one: --by.")
        names = distinct_names(name for plan in plans for name in plan.log.source.names)
        scorer = Scorer(
            names or [column.name for column in plans[0].model.columns],
            options.group_by,
            self.folder.scratch,
            self.journal,
            tells_kinds=any(plan.model.tells_kinds for plan in plans),
        )
        self._path_of(outputs.ALERTS).write_bytes(scorer.alerts_header)
        parts = [
            scorer.score(plan.log.source, plan.model, plan.reader(allow), self.executor)
            for plan in plans
        ]
        if allow and (idle := [*map(quoted, allow.unmatched)]):
            self.journal.headlines.append(f"In {options.allow}, no row matches {some_of(idle)}.")
        return parts

    def query(self, plans: Sequence[_Plan], parts: Sequence[Parts]) -> Findings:
        options, incidents, past = self.options, None, None
        with ExitStack() as stack, self._path_of(outputs.ALERTS).open("ab") as alerts:
            tables = [stack.enter_context(scored_table(each)) for each in parts]
            logs = []
            for (log, model, clock), table in zip(plans, tables, strict=True):
                logs.append(LogFindings.of(log, model, clock, table, options.group_by))
                if options.group_by is None:
                    table.write_alerts(alerts)
            if with_events := [table for table in tables if table.parts.reader]:
                with self.journal.stage("Finding incidents"):
                    earlier = self._past_of_baseline(plans) or self.past
                    incidents, past = find_incidents(with_events, earlier)
                    past = earlier or past
        first, *others = (plan.model for plan in plans)
        numeric = {
            c.name: c.notation for p in plans for c in p.model.columns if c.role is Role.NUMBER
        }
        model = replace(first, past=past, others=tuple(others))
        sql = export_sql(model, plans[0].log.source + plans[0].log.baseline, options.sql_dialect)
        notes = self.both.notes(numeric) + self.journal.notes + sql.notes
        return Findings(
            logs, model, incidents, self.journal.headlines, notes, options.out, sql.files
        )

    def _past_of_baseline(self, plans: Sequence[_Plan]) -> Past | None:
        events = [
            write_events(plan.log.baseline, reader, self.folder.scratch, self.executor)
            for plan in plans
            if (reader := plan.reader()) and plan.log.baseline.size
        ]
        with ExitStack() as stack:
            return (
                learn_past([stack.enter_context(scored_table(each)) for each in events])
                if events
                else None
            )

    def write(self, findings: Findings) -> None:
        options, model = self.options, findings.model
        if findings.groups is not None:
            self._path_of(outputs.ALERTS).write_bytes(csv_table(findings.groups))
        if findings.incidents is not None:
            self._path_of(outputs.INCIDENTS).write_bytes(csv_table(findings.incidents.table))
        for name, sql in findings.sql.items():
            self._path_of(name).write_text(f"{outputs.SQL_MARK}\n{sql}\n", "utf-8")
        if not options.model:
            save_model(model, self._path_of(outputs.MODEL))
        if options.report:
            page = render_report(findings, options.model)
            self._path_of(outputs.REPORT).write_text(page, "utf-8", "backslashreplace")

    def _path_of(self, name: str) -> Path:
        self.folder.claim(name)
        return self.folder.scratch / name
