"""The ``detect`` command. Heavy imports wait inside it, to keep --help quick."""

import errno
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, Field, fields
from importlib import import_module
from inspect import Parameter, Signature
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

import typer
from typer.core import TyperCommand

from helpers.analysis import DetectError
from helpers.analysis.options import Options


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


def detect(**given: Any) -> None:
    """Find who and what is odd in your files, with reasons and a report."""
    _import_libraries()
    with _ending_cleanly():
        options = Options(**{name: value for name, value in given.items() if value is not None})
        (_stream if options.streams else _run)(options)


def _parameter(option: Field[Any]) -> Parameter:
    """Describe one of the `Options` to Typer."""
    kind, default = option.type, option.default
    if get_origin(kind) is Sequence:
        kind, default = GenericAlias(list, get_args(kind)), None
    if option.default is MISSING:
        about, default = typer.Argument(**option.metadata), Parameter.empty
    elif default is True:
        about = typer.Option(f"--no-{option.name}", callback=lambda off: not off, **option.metadata)
        default = False
    else:
        about = typer.Option(**option.metadata)
    annotation = Annotated[kind, about]  # type: ignore[valid-type]
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


detect.__signature__ = Signature([*map(_parameter, fields(Options))])  # type: ignore[attr-defined]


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
        if sys.stdout is None:
            raise DetectError("The standard output is closed. Send it to /dev/null instead.")
        yield
    except BrokenPipeError:  # The reader has had enough, and Typer ends quietly.
        raise
    except (DetectError, TableError, OSError, MemoryError) as error:
        typer.echo(f"Error: {visible(_cause(error))}", err=True)
        raise typer.Exit(1) from None


def _cause(error: Exception) -> str:
    try:
        print(end="", flush=True)
    except OSError as refusal:
        # Python would try again at exit, and complain at length.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return f"The standard output cannot be written: {refusal.strerror}."
    if isinstance(error, MemoryError):
        return "Memory ran out. Lower --max-train-rows, or --ignore some columns."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "No space left on the disk, so nothing was written. Free some, or change --out."
    return str(error)
