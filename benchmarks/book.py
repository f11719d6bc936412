"""Time a build into an empty folder, and record the peak memory of all its processes together.

`python book.py --profile standard` passes its arguments on to `anomalybook build`.
"""

import resource
import sys
import tempfile
import time
from contextlib import suppress

import psutil


def memory_of(process: psutil.Process) -> int:
    """Return the bytes that a process and its descendants hold, with shared pages counted once."""
    total = 0
    with suppress(psutil.Error):
        for each in process, *process.children(recursive=True):
            with suppress(psutil.Error):
                usage = each.memory_full_info()
                total += getattr(usage, "pss", usage.rss)
    return total


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = "from helpers.cli import app; app()"
        command = [sys.executable, "-c", program, "build", "--out", folder, *sys.argv[1:]]
        start, peak, build = time.perf_counter(), 0, psutil.Popen(command)
        while build.poll() is None:
            peak = max(peak, memory_of(build))
            time.sleep(2)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    minutes, cpu = (time.perf_counter() - start) / 60, (usage.ru_utime + usage.ru_stime) / 60
    print(f"{minutes:.1f} minutes, {cpu:.1f} CPU minutes, {peak / 1e9:.1f} GB at the peak")
    sys.exit(build.returncode)


if __name__ == "__main__":
    main()
