"""The ``detect`` command. Heavy imports wait inside it, to keep --help quick."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from helpers.analysis import DetectError
from helpers.analysis.options import DEFAULT_OUT, Options


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def detect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV, TSV, Parquet, Excel, JSON Lines, ARFF, Zeek."),
    ],
    train: Annotated[
        list[Path] | None, _option("FILE", "A baseline to learn from; it may be wholly normal.")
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
            "labels also fcbct and fcbct-plus; with labels or a baseline, ifrscad (rules).",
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
) -> None:
    """Rank the rows of your files, with reasons and a report."""
    from helpers.analysis.results.summary import summarise, visible
    from helpers.analysis.run import detect_files
    from helpers.data.tables import TableError

    try:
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
        )
        summary = summarise(detect_files(options, show_progress=True))
    except (DetectError, TableError, OSError, MemoryError) as error:
        cause = str(error)
        if isinstance(error, MemoryError):
            cause = "Memory ran out. Lower --max-train-rows, or --ignore some columns."
        typer.echo(f"Error: {visible(cause)}", err=True)
        raise typer.Exit(1) from None
    console = sys.stdout.encoding or "utf-8"
    typer.echo("\n" + summary.encode(console, "backslashreplace").decode(console))
