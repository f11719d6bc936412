"""From files to results: read, train or load, score, report."""

import difflib
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from helpers.analysis import DetectError
from helpers.analysis.archive import load_model, save_model
from helpers.analysis.columns.features import check_columns, used_columns
from helpers.analysis.columns.labels import Labelling
from helpers.analysis.columns.roles import assign_roles
from helpers.analysis.fitting.methods import new_detector
from helpers.analysis.fitting.sampling import draw_sample
from helpers.analysis.fitting.training import Training, check_size, file_digest, train
from helpers.analysis.options import MIN_TRAINING_ROWS, Options
from helpers.analysis.progress import Progress
from helpers.analysis.results.findings import Findings
from helpers.analysis.results.outputs import ALERTS, MODEL, REPORT, SCORES, check_targets, staged
from helpers.analysis.results.report import is_report, render_report
from helpers.analysis.results.scoring import Scorer
from helpers.data.tables import Table, name_key, open_table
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
    progress = Progress(show_progress)
    written = [SCORES, ALERTS, *[REPORT] * options.report, *[MODEL] * (options.model is None)]
    inputs = [*options.files, *options.train, *filter(None, [options.model])]
    check_targets(options.out, written, inputs)
    if options.method:
        new_detector(options.method)
    tables = [open_table(path, options.encoding) for path in options.files]
    baseline = [open_table(path, options.encoding) for path in options.train]
    _check_names(options, tables, baseline)
    with staged(options.out) as folder:
        if options.model:
            (model, folds, notes), total = _load(options, tables, progress), None
        else:
            (model, folds, notes), total = _train(options, tables, baseline, progress)
            save_model(model, folder / MODEL)
        with progress.stage("Scoring", "rows", total) as advance:
            scored = Scorer(tables, model, folds, options.group_by).run(folder, advance)
        read = [f"{t.path.name}: {note}" for t in (*tables, *baseline) for note in t.notes]
        notes = list(dict.fromkeys(read + notes + scored.notes))
        findings = Findings(options, tables, model, scored, notes, written)
        if options.report:
            (folder / REPORT).write_text(render_report(findings), "utf-8", "backslashreplace")
    earlier = options.out / REPORT
    if not options.report and is_report(earlier) and not any(map(earlier.samefile, inputs)):
        earlier.unlink()  # It describes scores that have just been replaced.
    return findings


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
        if name is not None and all(table.position(name) is None for table in where):
            names = all_names(where)
            close = difflib.get_close_matches(name, names, 1)
            listed = ", ".join(map(quoted, names[:10])) + ", …" * (len(names) > 10)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {listed}."
            raise DetectError(f"{option}: {where[0].path} has no column {quoted(name)}. {hint}")


def _count_classes(tables: Sequence[Table], label: str, progress: Progress) -> Counter[str]:
    with progress.stage("Reading the labels", "rows") as advance:
        return draw_sample(tables, MIN_TRAINING_ROWS, label, advance).classes


def _train(
    options: Options, tables: Sequence[Table], baseline: Sequence[Table], progress: Progress
) -> tuple[Training, int | None]:
    """Return the training, and the number of rows to score if it came to light."""
    with progress.stage("Reading", "rows") as advance:
        sample = draw_sample(baseline or tables, options.max_train_rows, options.label, advance)
    check_size(sample.size)
    columns = assign_roles(sample, options)
    check_columns(tables, columns)
    labelling = None
    if options.label is not None:
        classes = sample.classes or _count_classes(tables, options.label, progress)
        labelling = Labelling.of(options.label, classes, options.normal)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SampledFitWarning)
        training = train(sample, tables, columns, labelling, options, progress)
    sampled = [str(w.message) for w in caught if issubclass(w.category, SampledFitWarning)]
    training.notes.extend(sampled[:1])
    return training, None if baseline else sample.total


def _load(options: Options, tables: Sequence[Table], progress: Progress) -> Training:
    assert options.model is not None
    model = load_model(options.model)
    check_columns(tables, model.columns)
    if options.alert_rate:
        model = replace(model, threshold=model.threshold.at_rate(options.alert_rate))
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
        if model.sources and file_digest(table.path) in model.sources
    ]
    return Training(model, None, notes)
