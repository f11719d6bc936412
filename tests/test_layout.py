import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import helpers

PACKAGE = Path(helpers.__file__).parent
LAYERS = [
    {"cli"},
    {"book", "studies"},
    {"bench"},
    {"analysis"},
    {"report"},
    {"evaluation"},
    {"detectors", "features"},
    {"search"},
    {"fuzzy"},
    {"arrays", "compiled", "staging"},
]
MAY_READ_DATA = {"cli", "book", "bench", "analysis", "studies", "report", "evaluation"}


def imported_parts(path, package="helpers."):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (
            name.removeprefix(package).split(".")[0] for name in names if name.startswith(package)
        )


@pytest.mark.parametrize("part", sorted(set().union(*LAYERS, {"data"})))
def test_imports_point_one_way(part):
    depth = next((n for n, layer in enumerate(LAYERS) if part in layer), len(LAYERS) - 2)
    allowed = {part}.union(*LAYERS[depth + 1 :], {"data"} if part in MAY_READ_DATA else ())
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert files
    for file in files:
        assert set(imported_parts(file)) <= allowed, file


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("helpers.cli", ["numpy", "pandas", "sklearn"]),
        ("helpers.detectors", ["torch", "matplotlib"]),
    ],
)
def test_heavy_libraries_load_only_when_needed(module, heavy):
    program = f"import sys, {module}; print(*sorted(sys.modules.keys() & {set(heavy)}))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize(
    "study", sorted(p.parent.name for p in PACKAGE.glob("studies/*/__init__.py"))
)
def test_no_study_imports_another(study):
    for file in PACKAGE.glob(f"studies/{study}/**/*.py"):
        assert set(re.findall(r"helpers\.studies\.(\w+)", file.read_text("utf-8"))) <= {study}, file


STEPS = [
    {"outputs", "journal", "executors"},
    {"source"},
    {"kinds"},
    {"columns"},
    {"fitting"},
    {"archive", "scoring"},
    {"results"},
    {"options", "example"},
    {"run", "stream"},
    {"command", "notebook"},
]


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("analysis/[!_]*")), ids=lambda path: path.stem)
def test_imports_in_detect_follow_its_steps(path):
    (depth,) = (n for n, step in enumerate(STEPS) if path.stem in step)
    later = set().union(*STEPS[depth:]) - {path.stem}
    for file in path.glob("**/*.py") if path.is_dir() else [path]:
        assert later.isdisjoint(imported_parts(file, "helpers.analysis.")), file
