import gzip
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def model(run, make_flows):
    return run(make_flows(), "--no-report").model


def alerts_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def as_zeek(flows):
    names = "\t".join(flows)
    return f"#separator \\x09\n#fields\t{names}\n" + flows.to_csv(
        sep="\t", index=False, header=False
    )


def test_a_stream_of_any_format_gives_the_alerts_of_a_file(run, make_flows, model):
    flows = make_flows(3000, attacks=5, seed=1)
    expected = run(flows, "--model", model, "--no-report").text("alerts.csv")
    expected = expected.astype({"source_row": int}).sort_values("source_row")
    texts = flows.to_csv(index=False), flows.to_json(orient="records", lines=True), as_zeek(flows)
    for text in (*texts, flows.to_csv(index=False, header=False)):
        result, out, _ = run.invoke(["-", "--model", model], text)
        alerts = alerts_of(result)
        for name in ("source_row", "reason", "service"):
            assert [alert[name] for alert in alerts] == expected[name].tolist()
        scores = expected["anomaly_score"].astype(float).tolist()
        assert [alert["anomaly_score"] for alert in alerts] == pytest.approx(scores, rel=1e-9)
        assert f"{len(expected)} of 3,000 rows flagged" in result.stderr
        assert not out.exists()


def test_a_bad_line_is_reported_and_skipped(run, make_flows, model):
    first, *others = make_flows(3, attacks=3).to_json(orient="records", lines=True).splitlines()
    text = "\n".join([first, '{"service": "ht', *others])
    result, _, _ = run.invoke(["-", "--model", model], text)
    assert (result.exit_code, len(alerts_of(result))) == (0, 3)
    assert "Skipped line 2" in result.stderr


def test_a_run_of_bad_lines_is_counted_and_not_listed(run, make_flows, model):
    good = make_flows(3).to_json(orient="records", lines=True)
    result, _, _ = run.invoke(["-", "--model", model], good + '{"service": "ht\n' * 300 + good)
    assert result.stderr.count("Skipped") < 30
    assert "300 line(s) skipped" in result.stderr


def test_a_record_with_no_known_key_is_scored(run, model):
    result, _, _ = run.invoke(["-", "--model", model], '{"event": "heartbeat"}\n')
    assert result.exit_code == 0
    assert "none of the keys" in result.stderr
    assert "of 1 rows flagged" in result.stderr


@pytest.mark.parametrize(
    "packed", [lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")]
)
def test_a_stream_that_gives_no_row_fails(run, make_flows, model, packed):
    result, _, _ = run.invoke(["-", "--model", model], packed(make_flows().to_csv(index=False)))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "name /dev/stdin" in result.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_model_and_an_allow_list_may_be_pipes(run, make_flows, model, tmp_path):
    flows = make_flows(seed=1).assign(host=lambda rows: "pc-" + (rows.index % 9).astype(str))
    contents = {
        tmp_path / "model": model.read_bytes(),
        tmp_path / "allow": b"host,note\npc-1,ours\n",
    }
    with ThreadPoolExecutor() as pool:
        for pipe, content in contents.items():
            os.mkfifo(pipe)
            pool.submit(pipe.write_bytes, content)
        options = "--model", tmp_path / "model", "--allow", tmp_path / "allow", "--by", "host"
        scores = run(flows, *options).text("scores.csv")["anomaly_score"]
    assert scores.equals(run(flows, "--model", model).text("scores.csv")["anomaly_score"])


def test_what_a_stream_cannot_do_is_refused(run, make_flows, model):
    result, _, _ = run.invoke(["-", "--model", model], make_flows()[["service"]].to_csv())
    assert "lacks 'bytes'" in result.stderr
    assert "needs whole files" in run.fails("-", "--model", model, "--group-by", "service")
    assert "unknown encoding 'nope'" in run.fails("-", "--model", model, "--encoding", "nope")
    assert run.invoke(["-", "--model", model], "")[0].exit_code == 0


def test_an_alert_comes_before_the_stream_ends_and_a_closed_reader_ends_it(make_flows, model):
    header, line = make_flows(1, attacks=1).to_csv(index=False).encode().splitlines(keepends=True)
    command = [sys.executable, "-c", "from helpers.cli import app; app()", "detect", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--model", model], bufsize=0, **pipes) as process:
        process.stdin.write(header + line + line[:5])
        assert json.loads(process.stdout.readline())["reason"].startswith("bytes is")
        process.stdout.close()
        process.stdin.write(line[5:])
        assert process.stderr.read() == b"Reading standard input ...\n"
