"""The ``detect`` command. Heavy imports wait inside it, to keep --help quick."""

import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from helpers.analysis import DetectError
from helpers.analysis.options import DECIMAL_MARKS, DEFAULT_OUT, Options


class DetectCommand(TyperCommand):
    """Gives ``--train`` all the files that a shell makes of a pattern, not just the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Repeat ``--train`` before each file in the run that follows it."""
        valued = {name for p in self.params if not getattr(p, "is_flag", True) for name in p.opts}
        files: list[int] = []
        trailing: list[int] = []
        in_run, skipped = False, None
        for position, word in enumerate(args):
            if position == skipped:
                continue
            if word == "--":
                files += range(position + 1, len(args))
                break
            if word.startswith("-") and word != "-":
                in_run = word.partition("=")[0] == "--train"
                skipped = position + 1 if word in valued else None
            else:
                (trailing if in_run and word != "-" else files).append(position)
        if not files and len(trailing) > 1:
            ctx.fail(
                "It is not clear where the --train files end. Name the files to score first, as "
                "in: detect today.csv --train week_*.csv"
            )
        words = [f"--train={w}" if files and n in trailing else w for n, w in enumerate(args)]
        return super().parse_args(ctx, words)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def detect(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Tables or logs (CSV, Parquet, Excel, JSON, Zeek and more), or folders of them. "
            "- is standard input; with --model, its alerts are printed as they come.",
        ),
    ],
    train: Annotated[
        list[Path] | None,
        _option("FILE...", "A baseline to learn from, as files or a folder. It may be all normal."),
    ] = None,
    label: Annotated[
        str | None, _option("COLUMN", "The known classes, to learn from and to measure against.")
    ] = None,
    normal: Annotated[
        list[str] | None, _option("VALUE", "The label that means normal, if it is not evident.")
    ] = None,
    method: Annotated[
        str | None,
        _option(
            "NAME",
            "ensemble, iforest, kmeans, gmm, spectral, ward, dbscan, vae-dose or cuckoo; with "
            "labels also fcbct and fcbct-plus; with labels or a baseline, rulebook and ifrscad.",
        ),
    ] = None,
    alert_rate: Annotated[
        float | None,
        _option(
            "SHARE",
            "The share of rows to flag or, with --train, the false-alarm rate on the baseline. "
            "Default: 0.01, or a supervised method's own decision.",
        ),
    ] = None,
    ignore: Annotated[list[str] | None, _option("COLUMN", "Set a column aside.")] = None,
    categorical: Annotated[
        list[str] | None, _option("COLUMN", "Use a column as categories, such as ports or codes.")
    ] = None,
    numeric: Annotated[list[str] | None, _option("COLUMN", "Use a column as numbers.")] = None,
    time: Annotated[
        str | None, _option("COLUMN", "The time of each row, if it is not found, for incidents.")
    ] = None,
    by: Annotated[
        list[str] | None,
        _option("COLUMN", "The actor in incidents, if it is not found. Repeat for its partner."),
    ] = None,
    allow: Annotated[
        Path | None, _option("FILE", "Parties known to be harmless, to leave out of the incidents.")
    ] = None,
    group_by: Annotated[
        str | None, _option("COLUMN", "Sum up alerts.csv by this column, such as host or user.")
    ] = None,
    max_train_rows: Annotated[
        int | None, _option("N", "Past this, train on a seeded sample. Default: up to 100000.")
    ] = None,
    model: Annotated[Path | None, _option("FILE", "Score with a saved model.zip.")] = None,
    out: Annotated[Path, _option("DIR", "The folder for the results.")] = DEFAULT_OUT,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.html.")] = False,
    encoding: Annotated[
        str, _option("NAME", "The encoding of text files, such as cp1252 or utf-16.")
    ] = Options.encoding,
    decimal: Annotated[
        str | None,
        _option("point|comma", "The decimal mark, where 1.234 could be read either way."),
    ] = None,
    sql_dialect: Annotated[
        str,
        _option(
            "NAME",
            "The database for rules.sql: duckdb, sqlite, postgres, mysql, spark, bigquery, "
            "snowflake or trino.",
        ),
    ] = Options.sql_dialect,
) -> None:
    """Find who and what is odd in your files, with reasons and a report."""
    _import_libraries()
    with _ending_cleanly():
        options = Options(
            files=files,
            train=train or (),
            label=label,
            normal=normal or (),
            method=method,
            alert_rate=alert_rate,
            ignore=ignore or (),
            categorical=categorical or (),
            numeric=numeric or (),
            group_by=group_by,
            max_train_rows=max_train_rows,
            model=model,
            out=out,
            report=not no_report,
            encoding=encoding,
            time=time,
            by=by or (),
            allow=allow,
            sql_dialect=sql_dialect,
            decimal=DECIMAL_MARKS.get(decimal, decimal),
        )
        (_stream if options.streams else _run)(options)


def _import_libraries() -> None:
    """Keep the collector from searching the libraries for garbage, which slows a small run."""
    if "sklearn" not in sys.modules:
        gc.disable()
        import_module("helpers.analysis.run")
        gc.freeze()
        gc.enable()


def _run(options: Options) -> None:
    from helpers.analysis.results.summary import summarise
    from helpers.analysis.run import detect_files

    summary = summarise(detect_files(options, show_progress=True))
    console = sys.stdout.encoding or "utf-8"
    typer.echo("\n" + summary.encode(console, "backslashreplace").decode(console))


def _stream(options: Options) -> None:
    from helpers.analysis.results.summary import visible
    from helpers.analysis.stream import detect_stream

    def tell(message: str) -> None:
        typer.echo(visible(message), err=True)

    detect_stream(options, sys.stdin.buffer, sys.stdout.buffer, tell)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """End with one line on a fault of the input, and tidy up when asked to terminate."""
    from helpers.analysis.results.summary import visible
    from helpers.data.tables import TableError

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except BrokenPipeError:  # The reader has had enough, and Typer ends quietly.
        raise
    except (DetectError, TableError, OSError, MemoryError) as error:
        cause = str(error)
        if isinstance(error, MemoryError):
            cause = "Memory ran out. Lower --max-train-rows, or --ignore some columns."
        typer.echo(f"Error: {visible(cause)}", err=True)
        raise typer.Exit(1) from None
