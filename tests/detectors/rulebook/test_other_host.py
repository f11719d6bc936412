import pandas as pd
import pytest
from typer.testing import CliRunner

from helpers.cli import app


@pytest.mark.parametrize("hosts", [("008", "010"), ("010", "008")], ids="-".join)
def test_default_rules_from_one_real_host_serve_another(real_data, hosts, tmp_path):
    train, today = (real_data / "logs/stratosphere" / host / "conn.log.labeled" for host in hosts)
    if not (train.exists() and today.exists()):
        pytest.skip("The data folder lacks Stratosphere's logs")
    arguments = ["detect", today, "--train", train, "--label", "label", "--out", tmp_path]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    flagged = pd.read_csv(tmp_path / "scores.csv").groupby("label")["is_anomaly"].mean()
    assert flagged["Benign"] <= 0.03
    assert flagged["Malicious"] >= 0.95
