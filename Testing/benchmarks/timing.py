"""Timing whole commands."""

import os
import subprocess
import sys
import time
from pathlib import Path

TOOLS = Path(sys.executable).parent


def measure(*command):
    """Seconds, the largest process's peak memory in GB, and what it printed."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output


def median(rows):
    return sorted(rows)[len(rows) // 2]


def in_slicer(scan, module, *structure):
    *_, output = measure(sys.executable, "-m", "benchmarks.in_slicer", scan, module, *structure)
    return "panel {:.1f} s, console {:.1f} s, longest freeze {:.1f} s".format(*map(float, output.split()[-3:]))
