"""A row's way from the user's file to the report, in four steps.

`source`
    A parser for each format (`helpers.data.tables`) reads each file or pipe once, into batches of
    text cells. A seeded sample of them is drawn: from ``--train``, or else from the files to score.
1. `columns`
    The sample decides each column's notation, its role, and its part as time or actor.
2. `fitting`
    A detector is fitted to the sample, and sets its one threshold. With the columns it is the
    model, which `archive` saves. ``--model`` loads one in place of steps 1 and 2.
3. `scoring`
    Each batch becomes typed features, and each row gets a score, a flag and, if flagged, a reason.
    The batch goes to ``scores.csv`` and to a Parquet part. A `stream` runs this step alone.
4. `results`
    DuckDB queries over the parts give the alerts, the top rows and the incidents, which the report
    and the terminal show. All files then replace those of an earlier run together.

A step imports only from those before it, and none sees the `Options`: this module hands them out.
"""

import warnings
from dataclasses import replace
from pathlib import Path

from helpers.analysis import DetectError, outputs
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.columns.column import Role
from helpers.analysis.columns.features import check_columns
from helpers.analysis.columns.parties import Clock, find_parties, first_rows
from helpers.analysis.columns.roles import Overrides, decide_columns
from helpers.analysis.columns.sampling import draw_sample
from helpers.analysis.fitting.methods import learns_rules, new_detector
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.training import fit_model, rows_for_rate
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
    options, journal = _checked(options), Journal(show_progress)
    inputs = [*options.files, *options.train, *filter(None, [options.model, options.allow])]
    with output_folder(options.out, inputs) as folder:
        source, baseline = _read(options, folder, journal)
        if options.model:
            model = _load(options.model, options, source, journal)
        else:
            model = _decide_columns_and_fit(options, source, baseline, journal)
        events = _event_reader(options, model, source, baseline)
        parts = score(source, model, events, options.group_by, folder.scratch, journal)
        findings = _query(options, parts, model, events, baseline, folder, journal)
        _write(options, findings, folder)
    return findings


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


def _read(options: Options, folder: OutputFolder, journal: Journal) -> tuple[Source, Source]:
    folder.claim(outputs.SCORES, outputs.ALERTS, *[outputs.REPORT] * options.report)
    folder.claim(*[outputs.MODEL] * (options.model is None))
    with journal.stage("Reading") as advance:
        source, baseline = (
            Source.read(paths, options.encoding, options.decimal_mark, folder.scratch, advance)
            for paths in (options.files, options.train)
        )
    if options.group_by is not None:
        source.spelling("--group-by", options.group_by)
    return source, baseline


def _decide_columns_and_fit(
    options: Options, source: Source, baseline: Source, journal: Journal
) -> Model:
    """Steps 1 and 2."""
    spare, label = rows_for_rate(options.alert_rate), options.label
    sample = draw_sample(
        baseline if options.train else source, options.max_train_rows, label, spare
    )
    # Rules name single columns, and classes can hinge on a rare one.
    singly = label is not None or bool(
        options.method and learns_rules(new_detector(options.method))
    )
    overrides = Overrides(
        label, options.normal, options.ignore, options.categorical, options.numeric, singly
    )
    columns, labelling = decide_columns(sample, source, overrides)
    with warnings.catch_warnings(
        action="ignore", category=SampledFitWarning
    ):  # The history tells it.
        return fit_model(
            sample,
            source,
            columns,
            labelling,
            journal,
            asked=options.method,
            rate=options.alert_rate,
            time=options.time,
        )


def _load(path: Path, options: Options, source: Source, journal: Journal) -> Model:
    model = load_model(path).at_rate(options.alert_rate)
    check_columns((table.layout for table in source.tables if table.size), model.columns)
    journal.notes += model.notes_on(source)
    return model.labelled(source, options.label, options.normal)


def _event_reader(
    options: Options, model: Model, source: Source, baseline: Source
) -> EventReader | None:
    """The rest of step 1: the model's time and parties or, failing those, the log's own."""
    seen, both = first_rows(source, baseline), source + baseline
    parties = model.behaviour and model.behaviour.parties
    if options.time or options.by or not (parties and source.has_any(parties.actor)):
        time = options.time and both.spelling("--time", options.time)
        names = (part for n in options.by for part in ([n] if both.has_any([n]) else n.split(",")))
        by = [*dict.fromkeys(both.spelling("--by", name) for name in names)]
        label = model.labelling.column if model.labelling else None
        parties = find_parties(seen, model.columns, time, by, label) if seen else None
    if not parties:
        if options.allow and seen:
            raise DetectError("--allow hides incidents, but this log has no actor. Name one: --by.")
        return None
    known = [*source.names, *parties.key]
    allow = read_allow_list(options.allow, known, options.encoding) if options.allow else None
    return EventReader(parties, Clock(parties.time, seen), allow)


def _query(
    options: Options,
    parts: Parts,
    model: Model,
    events: EventReader | None,
    baseline: Source,
    folder: OutputFolder,
    journal: Journal,
) -> Findings:
    """Step 4."""
    incidents, source = None, parts.source
    with scored_table(parts) as table:
        scored = Scored.of(table, model, options.group_by, allowing=bool(events))
        if scored.groups is None:
            table.write_alerts(folder.scratch / outputs.ALERTS, kinds=model.tells_kinds)
        if events:
            with journal.stage("Finding incidents"):
                learnt = model.behaviour
                if baseline.size:
                    unfiltered = replace(events, allow=None)
                    with scored_table(write_events(baseline, unfiltered, folder.scratch)) as before:
                        learnt = learn_behaviour(before, events.parties)
                same = learnt and learnt.parties == events.parties
                incidents = find_incidents(table, events, learnt if same else None, journal.notes)
            model = replace(model, behaviour=incidents.behaviour)
    numeric = {
        column.name: column.notation for column in model.columns if column.role is Role.NUMBER
    }
    notes = (source + baseline).notes(numeric) + journal.notes
    files = [(name, t.layout, t.size) for name, t in zip(source.files, source.tables, strict=True)]
    return Findings(files, model, scored, incidents, notes, options.out, folder.names)


def _write(options: Options, findings: Findings, folder: OutputFolder) -> None:
    def path_of(name: str) -> Path:
        folder.claim(name)
        return folder.scratch / name

    model = findings.model
    if findings.scored.groups is not None:
        path_of(outputs.ALERTS).write_bytes(csv_table(findings.scored.groups))
    if findings.incidents is not None:
        path_of(outputs.INCIDENTS).write_bytes(csv_table(findings.incidents.table))
    for name in [outputs.RULES, *[outputs.ATTACK_RULES] * model.tells_kinds] * bool(
        model.rule_book
    ):
        only = name == outputs.ATTACK_RULES
        sql = model.rule_book.to_sql("anomaly", dialect=options.sql_dialect, attacks_only=only)
        path_of(name).write_text(f"{outputs.SQL_MARK}\n{sql}\n", "utf-8")
    if not options.model:
        save_model(model, path_of(outputs.MODEL))
    if options.report:
        page = render_report(findings, options.model, options.sql_dialect)
        path_of(outputs.REPORT).write_text(page, "utf-8", "backslashreplace")
