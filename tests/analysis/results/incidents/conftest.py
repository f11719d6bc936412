import numpy as np
import pandas as pd
import pytest

MIDNIGHT = 1_709_251_200  # 2024-03-01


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
