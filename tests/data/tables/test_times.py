import os
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from helpers.analysis.columns.clock import Clock
from helpers.analysis.source import Source
from helpers.data.tables import open_table
from helpers.data.tables.times import looks_like_a_time

START = datetime(2018, 3, 1, 0, 0, 7, tzinfo=UTC)
MOMENTS = [START + timedelta(hours=hours) for hours in (0, 12, 13.5, 47)]
EAST = timezone(timedelta(hours=5, minutes=30))
WEST = timezone(timedelta(hours=-7))
WRITERS = {
    "Unix": lambda t: f"{t.timestamp():.6f}",
    "milliseconds": lambda t: f"{t.timestamp():.0f}000",
    "nanoseconds": lambda t: f"{t.timestamp():.0f}000000000",
    "ISO": lambda t: t.astimezone(EAST).isoformat(),
    "Suricata": lambda t: f"{t.astimezone(WEST):%Y-%m-%dT%H:%M:%S.%f%z}",
    "Argus": lambda t: f"{t:%Y/%m/%d %H:%M:%S.%f}",
    "Apache": lambda t: f"{t.astimezone(WEST):%d/%b/%Y:%H:%M:%S %z}",
    "CICFlowMeter": lambda t: f"{t:%d/%m/%Y %H:%M:%S}",
    "American": lambda t: f"{t.month}/{t.day}/{t:%Y %I:%M:%S %p}",
    "German": lambda t: f"{t:%d.%m.%y %H:%M:%S}",
    "Kibana": lambda t: f"{t:%b} {t.day}, {t:%Y @ %H:%M:%S}.000",
    "Python's logging": lambda t: f"{t:%Y-%m-%d %H:%M:%S},000",
    "mail": lambda t: f"{t:%a, %d %b %Y %H:%M:%S} GMT",
    "ctime": lambda t: t.ctime(),
    "syslog": lambda t: f"{t:%b} {t.day:2} {t:%H:%M:%S}",
    "Chinese": lambda t: f"{t:%Y年%m月%d日 %H:%M:%S}",
    "Korean": lambda t: f"{t:%Y. %m. %d.} {'오전' if t.hour < 12 else '오후'} {t:%I:%M:%S}",
    "Spanish": lambda t: f"{t:%d/%m/%Y %I:%M:%S} {'a' if t.hour < 12 else 'p'}. m.",
    "French": lambda t: f"{t.day} mars {t:%Y à %H:%M:%S}",
    "German, in words": lambda t: f"{t.day}. Mär {t:%Y, %H:%M:%S} Uhr",
    "Finnish": lambda t: f"{t:%d.%m.%Y klo %H.%M.%S}",
    "PowerShell": lambda t: f"/Date({t.timestamp():.0f}000)/",
    "FILETIME": lambda t: str((t - datetime(1601, 1, 1, tzinfo=UTC)) // timedelta(0, 1) * 10**7),
    ".NET's ticks": lambda t: str((t - datetime(1, 1, 1, tzinfo=UTC)) // timedelta(0, 1) * 10**7),
    "packed": lambda t: f"{t:%Y%m%d%H%M%S}",
}
COUNTS = ("Unix", "milliseconds", "nanoseconds", "FILETIME", ".NET's ticks")


def times(write, cells, written):
    path = write("time\tn\n" + "".join(f"{cell}\t{n}\n" for n, cell in enumerate(cells)))
    os.utime(path, (written.timestamp(),) * 2)
    batches = list((table := open_table(path)).batches())
    return Clock.of(["time"], Source([table]), batches, None)(batches[0])


@pytest.mark.parametrize("style", WRITERS)
@pytest.mark.parametrize("gaps", [[], ["", "n/a"]])
def test_each_style_gives_unix_seconds(write, style, gaps):
    assert style in COUNTS or looks_like_a_time(WRITERS[style](START))
    found = times(write, [*map(WRITERS[style], MOMENTS), *gaps], MOMENTS[-1])
    np.testing.assert_array_equal(found, [t.timestamp() for t in MOMENTS] + [np.nan] * len(gaps))


def test_syslog_runs_on_over_the_new_year(write):
    found = times(write, ["Dec 31 23:59:59", "Jan  1 00:00:01"], datetime(2025, 1, 2, tzinfo=UTC))
    assert found.tolist() == [1_735_689_599, 1_735_689_601]


@pytest.mark.parametrize(
    "text", ["1.2.30", "10.0.0.1", "00:11:22:33:44:55", "may", "2024", "host-12"]
)
def test_what_is_no_time(text):
    assert not looks_like_a_time(text)
