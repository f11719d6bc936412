"""The ``anomalybook`` command. Heavy imports wait inside each command, to keep --help quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from helpers.analysis.command import DetectCommand, detect
from helpers.book import BuildError

app = typer.Typer(
    help="Test published anomaly detectors, and run them on your own data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data = typer.Typer(
    help="See and fetch the book's data sets.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(data, name="data")
app.command(cls=DetectCommand)(detect)


@contextmanager
def _reporting(*expected: type[Exception]) -> Iterator[None]:
    """End the command with the error's message and no traceback."""
    try:
        yield
    except expected as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@app.command()
def build(
    chapters: Annotated[
        list[str] | None, typer.Argument(metavar="[CHAPTER]...", help="Default: all of them.")
    ] = None,
    profile: Annotated[
        Literal["quick", "standard", "paper"],
        typer.Option(help="quick tests no claim; paper repeats as often as the papers do."),
    ] = "standard",
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="[CHAPTER.]NAME=VALUE", help="Set a parameter."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the book and its results.")] = Path(
        "build"
    ),
    require_real: Annotated[
        bool, typer.Option("--require-real", help="Fail instead of using simulated data.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run experiments on this Dask cluster.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="Build a copy that `anomalybook copy` made.")
    ] = None,
) -> None:
    """Run the notebooks and render the book."""
    from helpers.book.build import Build
    from helpers.book.sources import own_sources

    work = Build(source or own_sources(), out, profile, require_real, scheduler)
    with _reporting(BuildError, OSError):
        typer.echo(work.run(chapters or (), parameter or ()))


@app.command()
def copy(folder: Annotated[Path, typer.Argument(help="Where to put the copy.")]) -> None:
    """Write editable copies of the notebooks and the prose."""
    from helpers.book.sources import copy_sources, own_sources

    with _reporting(BuildError, OSError):
        copy_sources(own_sources(), folder)
    typer.echo(f"The notebooks are in {folder / 'notebooks'}.")
    typer.echo(f"Build your copy with: anomalybook build --source {folder}")


@data.command("list")
def list_data() -> None:
    """Show each data set's status, and how to get what is not official."""
    from helpers.data import data_folder, inventory

    rows = [("Name", "Status", "Size", "To get it"), *inventory.list_data()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    typer.echo(f"Data folder: {data_folder()}\n")
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@data.command()
def get(
    name: Annotated[
        str,
        typer.Argument(
            help="beth, kdd99, kdd99-full, nsl-kdd, adbench, macrodata, logs or kitsune."
        ),
    ],
    capture: Annotated[
        str | None, typer.Option(metavar="NAME", help="One Kitsune capture, such as mirai.")
    ] = None,
) -> None:
    """Download a data set's official files."""
    from helpers.data import DataError
    from helpers.data.download import get_data

    with _reporting(DataError):
        for path in get_data(name, capture):
            typer.echo(path)
