import numpy as np
import pandas as pd
import pytest

SYLLABLES = ["ka", "lo", "min", "ter", "son", "ra", "net", "shop", "news", "el", "city", "pro"]


def queries(seed, tunnels=0):
    rng = np.random.default_rng(seed)
    names = [f"{rng.bytes(24).hex()}.t.example" for _ in range(tunnels)]
    names += ["".join(rng.choice(SYLLABLES, rng.integers(2, 6))) + ".com" for _ in range(1000)]
    return pd.DataFrame({"query": names, "rtt": rng.integers(10, 50, len(names))})


@pytest.mark.parametrize("columns", [["query"], ["query", "rtt"]])
@pytest.mark.parametrize("baseline", [False, True])
def test_tunnels_come_first_and_the_model_repeats_it(run, columns, baseline):
    today = queries(0, tunnels=10)[columns]
    result = run(today, *["--train", queries(1)[columns]] * baseline, "--no-report")
    scores = result.scores
    assert set(scores.nlargest(10, "anomaly_score").index) == set(range(10))
    assert scores["reason"][:10].str.startswith("query ").all()
    assert result.flags[10:].mean() < 0.025
    pd.testing.assert_frame_equal(run(today, "--model", result.model, "--no-report").scores, scores)


def requests(seed, new_share):
    rng = np.random.default_rng(seed)
    paths = rng.choice(["/", "/login", "/cart", "/img/a.png"], 1000).astype(object)
    new = rng.random(1000) < new_share
    paths[new] = [f"/p/{number}" for number in rng.integers(0, 900, new.sum())]
    return pd.DataFrame({"path": paths, "bytes": rng.lognormal(7, 1, 1000).round()})


@pytest.mark.parametrize(("new_share", "baseline"), [(0, False), (0.04, False), (0.04, True)])
def test_an_injection_among_short_repeated_paths_comes_first(run, new_share, baseline):
    today = requests(0, new_share)
    today.loc[5, "path"] = "/cart?id=1' OR '1'='1"
    result = run(today, *["--train", requests(1, new_share)] * baseline, "--no-report")
    assert result.scores["anomaly_score"].idxmax() == 5
    assert result.flags[5]
    assert result.scores.equals(run(today, "--model", result.model, "--no-report").scores)
