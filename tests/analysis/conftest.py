from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from helpers.analysis.columns.features import Oddities, check_columns, read_features
from helpers.cli import app
from helpers.data.tables import open_table

MIDNIGHT = 1_709_251_200  # 2024-03-01


@dataclass
class Run:
    out: Path
    said: str

    def text(self, name="scores.csv"):
        return pd.read_csv(self.out / name, dtype=str, keep_default_na=False)

    @property
    def scores(self):
        return self.text().astype({"anomaly_score": float}).assign(is_anomaly=self.flags)

    @property
    def flags(self):
        return self.text()["is_anomaly"] == "True"

    @property
    def report(self):
        return (self.out / "report.html").read_text(encoding="utf-8")

    @property
    def model(self):
        return self.out / "model.zip"


class Command:
    """Runs `detect`; a frame among the arguments is written as a CSV file first."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, count()

    def invoke(self, arguments, stdin=None):
        words = []
        for argument in arguments:
            if isinstance(argument, pd.DataFrame):
                frame, argument = argument, self.folder / f"table{next(self._numbers)}.csv"
                frame.to_csv(argument, index=False)
            words.append(str(argument))
        if "--out" not in words:
            words += ["--out", str(self.folder / f"out{next(self._numbers)}")]
        out = Path(words[words.index("--out") + 1])
        existed = out.exists()
        return (
            CliRunner().invoke(app, ["detect", *words], stdin, catch_exceptions=False),
            out,
            existed,
        )

    def __call__(self, *arguments, stdin=None):
        result, out, _ = self.invoke(arguments, stdin)
        assert result.exit_code == 0, result.output
        return Run(out, result.stdout)

    def fails(self, *arguments):
        """Return the one line of the error, having checked that nothing was left behind."""
        result, out, existed = self.invoke(arguments)
        assert result.exit_code == 1, result.output
        assert out.exists() == existed
        (line,) = result.stderr.splitlines()
        return line


@pytest.fixture
def run(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def make_flows():
    def make_flows(rows=200, attacks=0, seed=0):
        """Ordinary flows; the last `attacks` of them send a hundred times more."""
        rng = np.random.default_rng(seed)
        attack = np.arange(rows) >= rows - attacks
        return pd.DataFrame(
            {
                "service": rng.choice(["http", "ftp"], rows),
                "bytes": (rng.normal(1000, 100, rows) * np.where(attack, 100, 1)).round(),
                "seconds": rng.normal(5, 1, rows).round(2),
                "label": np.where(attack, "attack", "normal"),
            }
        )

    return make_flows


@pytest.fixture
def features_of():
    def features_of(path, columns):
        """Return a file's typed columns, as a model with these columns reads them."""
        table = open_table(path)
        check_columns([table.layout], columns)
        return read_features(list(table.batches()), columns, Oddities())

    return features_of


@pytest.fixture
def make_log():
    def make_log(*culprits, rows=1500, seed=0):
        """A day of an office's flows, shuffled, with some of a beacon, a scan and an upload."""
        rng = np.random.default_rng(seed)

        def flows(size, **fixed):
            usual = {
                "ts": MIDNIGHT + rng.uniform(0, 86_400, size).round(3),
                "src_ip": [f"10.0.0.{n}" for n in rng.integers(1, 60, size)],
                "src_port": rng.integers(32_768, 61_000, size),
                "dst_ip": [f"198.51.100.{n}" for n in rng.integers(1, 20, size)],
                "dst_port": rng.choice([443, 80, 53], size),
                "bytes": rng.lognormal(7, 1, size).round().astype(int),
            }
            return pd.DataFrame(usual | fixed)

        beats = MIDNIGHT + rng.uniform(500, 900, 120).cumsum().round(3)
        planted = {
            "beacon": flows(120, ts=beats, src_ip="10.0.0.7", dst_ip="203.0.113.9", dst_port=443),
            "scan": flows(200, src_ip="10.0.0.66", dst_ip="10.0.0.1", dst_port=range(1, 201)),
            "upload": flows(3, src_ip="10.0.0.8", dst_ip="203.0.113.5", dst_port=80, bytes=10**9),
        }
        log = pd.concat([flows(rows), *(planted[name] for name in culprits)])
        return log.sample(frac=1, random_state=seed, ignore_index=True)

    return make_log
