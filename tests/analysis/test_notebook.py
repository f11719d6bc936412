from pathlib import Path

from helpers.analysis.notebook import notebook_options
from helpers.analysis.options import Options


def test_parameters_as_papermill_passes_them():
    options = notebook_options(
        files="logs/a.csv", label="y", normal=0, ignore=["x", 7], alert_rate="1e-3", method=None
    )
    assert options.out.parent == Path("notebook-results/your_data")
    assert options.out.name.startswith("a.csv-")
    assert options == Options(
        [Path("logs/a.csv")],
        label="y",
        normal=["0"],
        ignore=["x", "7"],
        alert_rate=0.001,
        out=options.out,
    )


def test_files_of_one_name_get_folders_of_their_own():
    named = ["monday/conn.log", "tuesday/conn.log", ["monday/conn.log", "dns.log"], "logs/*"]
    assert len({notebook_options(files=files).out for files in named}) == len(named)
    assert notebook_options(files="./monday/conn.log").out == notebook_options(files=named[0]).out
