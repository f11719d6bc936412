"""From files to results: read, train or load, score, report."""

import difflib
import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.columns.features import check_columns, used_columns
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.roles import assign_roles
from helpers.analysis.fitting.examples import check_size
from helpers.analysis.fitting.methods import new_detector
from helpers.analysis.fitting.model import Model
from helpers.analysis.fitting.sampling import draw_sample
from helpers.analysis.fitting.training import Training, rows_for_rate, train
from helpers.analysis.incidents import start_watch
from helpers.analysis.inputs import as_file, open_tables, short_names, with_files_listed
from helpers.analysis.options import DEFAULT_ALERT_RATE, MIN_TRAINING_ROWS, Options
from helpers.analysis.progress import Progress
from helpers.analysis.results.findings import Findings
from helpers.analysis.results.outputs import (
    ALERTS,
    ATTACK_RULES,
    INCIDENTS,
    MODEL,
    REPORT,
    RULES,
    SCORES,
    SQL_MARK,
    OutputFolder,
    output_folder,
)
from helpers.analysis.results.report import render_report
from helpers.analysis.results.scoring import Scorer
from helpers.data.tables import Table, name_key
from helpers.data.tables.frames import all_names
from helpers.data.tables.table import quoted
from helpers.detectors.core.sampling import SampledFitWarning


def detect_files(options: Options, *, show_progress: bool = False) -> Findings:
    """Do the work of ``anomalybook detect``, and return what was found.

    Raises
    ------
    DetectError, TableError
        If the options or the files do not allow it. Nothing is written then.
    """
    options = with_files_listed(options)
    if options.method:
        new_detector(options.method)
    if options.sql_dialect != Options.sql_dialect:
        _check_dialect(options.sql_dialect)
    inputs = [*options.files, *options.train, *filter(None, [options.model, options.allow])]
    with output_folder(options.out, inputs) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", SampledFitWarning)  # The model's history tells it.
        folder.claim(SCORES, ALERTS, *[REPORT] * options.report, *[MODEL] * (options.model is None))
        return _detect(options, folder, Progress(show_progress))


def _detect(options: Options, folder: OutputFolder, progress: Progress) -> Findings:
    tables = open_tables(options.files, options, folder.scratch)
    baseline = open_tables(options.train, options, folder.scratch)
    if options.allow:
        options = replace(options, allow=as_file(options.allow, folder.scratch))
    _check_names(options, tables, baseline)
    if options.model:
        (model, folds, notes), total = _load(options, tables, progress), None
    else:
        (model, folds, notes), total = _train(options, tables, baseline, progress)
    watch = start_watch(options, tables, model.columns, model.behaviour, baseline, folder.scratch)
    folder.claim(*[INCIDENTS] * (watch is not None))
    if model.rule_book is not None:
        _write_rules(model, options, folder)
    with progress.stage("Scoring", total) as advance:
        scorer = Scorer(tables, model, folds, options.group_by, watch)
        scored = scorer.run(folder.scratch, advance)
    notes, incidents = notes + scored.notes, None
    if watch:
        with progress.stage("Finding incidents"):
            incidents = watch.finish(folder.scratch / SCORES)
        model, notes = replace(model, behaviour=incidents.behaviour), notes + incidents.notes
    if not options.model:
        save_model(model, folder.scratch / MODEL)
    notes = [*dict.fromkeys(_reading_notes([*tables, *baseline]) + notes)]
    findings = Findings(options, tables, model, scored, notes, folder.names, incidents)
    if options.report:
        (folder.scratch / REPORT).write_text(render_report(findings), "utf-8", "backslashreplace")
    return findings


def _write_rules(model: Model, options: Options, folder: OutputFolder) -> None:
    """Write the rule book as SQL and, if it knows attacks, their rules alone as well."""
    for name in [RULES, *[ATTACK_RULES] * model.tells_kinds]:
        folder.claim(name)
        sql = model.rule_book.to_sql(
            "anomaly", dialect=options.sql_dialect, attacks_only=name == ATTACK_RULES
        )
        (folder.scratch / name).write_text(f"{SQL_MARK}\n{sql}\n", "utf-8")


def _check_dialect(name: str) -> None:
    from helpers.detectors.rulebook.sql import DIALECTS  # Only rules need sqlglot, a slow import.

    if name not in DIALECTS:
        raise DetectError(f"There is no --sql-dialect {name!r}. Choose from {', '.join(DIALECTS)}.")


def _check_names(options: Options, tables: Sequence[Table], baseline: Sequence[Table]) -> None:
    everywhere = [*tables, *baseline]
    named = [
        ("--label", options.label, everywhere),
        ("--group-by", options.group_by, tables),
        *(("--ignore", name, everywhere) for name in options.ignore),
        *(("--categorical", name, baseline or tables) for name in options.categorical),
        *(("--numeric", name, baseline or tables) for name in options.numeric),
    ]
    for option, name, where in named:
        names = all_names(where) if name is not None else []
        if name is not None and names and all(table.position(name) is None for table in where):
            close = difflib.get_close_matches(name, names, 1)
            listed = ", ".join(map(quoted, names[:10])) + ", …" * (len(names) > 10)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {listed}."
            raise DetectError(f"{option}: {where[0].path} has no column {quoted(name)}. {hint}")


def _reading_notes(tables: Sequence[Table]) -> list[str]:
    """Return each note once, with the files that it concerns."""
    files: dict[str, list[str]] = {}
    for name, table in zip(short_names(tables), tables, strict=True):
        for note in table.notes:
            files.setdefault(note, []).append(name)
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {note}"
        for note, names in files.items()
    ]


def _count_classes(tables: Sequence[Table], label: str, progress: Progress) -> Counter[str]:
    with progress.stage("Reading the labels") as advance:
        return draw_sample(tables, MIN_TRAINING_ROWS, label, advance).classes


def _train(
    options: Options, tables: Sequence[Table], baseline: Sequence[Table], progress: Progress
) -> tuple[Training, int | None]:
    """Return the training, and the number of rows to score if it came to light."""
    spare = rows_for_rate(options.alert_rate or DEFAULT_ALERT_RATE)
    with progress.stage("Reading") as advance:
        sources = baseline or tables
        sample = draw_sample(sources, options.max_train_rows, options.label, advance, spare)
    if sample.total == 0:
        raise DetectError(f"{sources[0].path}: it is empty, with no rows to learn from.")
    check_size(sample.size)
    columns = assign_roles(sample, options, tables)
    labelling = None
    if options.label is not None:
        classes = sample.classes or _count_classes(tables, options.label, progress)
        labelling = Labelling.of(options.label, classes, options.normal)
    training = train(sample, tables, columns, labelling, options, progress)
    return training, None if baseline else sample.total


def _load(options: Options, tables: Sequence[Table], progress: Progress) -> Training:
    assert options.model is not None
    model = load_model(options.model).at_rate(options.alert_rate)
    check_columns(tables, model.columns)
    known = model.labelling
    label = options.label or (known.column if known else None)
    if label is None and options.normal:
        raise DetectError("--normal needs --label, the column that holds that value.")
    if label and (options.normal or known is None or name_key(label) != name_key(known.column)):
        if name_key(label) in (name_key(column.name) for column in used_columns(model.columns)):
            raise DetectError(f"The model uses {quoted(label)} as a feature, so it is no label.")
        classes = _count_classes(tables, label, progress)
        model = replace(model, labelling=Labelling.of(label, classes, options.normal))
    notes = [
        f"The model learnt the labels of {table.path.name}, so its results there are too good. "
        "Run without --model to score that file out of fold."
        for table in tables
        if model.sources and table.path.is_file() and _digest(table.path) in model.sources
    ]
    return Training(model, None, notes)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
