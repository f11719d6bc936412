"""Put the results in place together, and never over an input."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from helpers.analysis import DetectError

SCORES, ALERTS, REPORT, MODEL = "scores.csv", "alerts.csv", "report.html", "model.zip"


def check_targets(out: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, a folder where the results could not or must not go."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise DetectError(f"--out needs a folder, but {nearest} is a file.")
    inputs = [path for path in inputs if path.exists()]
    for target in (out / name for name in names):
        if target.is_dir():
            raise DetectError(f"{target} is a folder. Choose another --out.")
        if target.exists() and any(map(target.samefile, inputs)):
            raise DetectError(f"{target} is an input, and would be replaced. Choose another --out.")


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files move to `out` only if all goes well."""
    created = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as scratch:
            yield Path(scratch)
            for path in list(Path(scratch).iterdir()):
                path.replace(out / path.name)
    finally:
        for folder in created:
            if folder.name != ".." and not any(folder.iterdir()):
                folder.rmdir()
