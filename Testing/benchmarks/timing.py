"""Timing whole commands."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(sys.executable).parent


class Timing(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak of the largest process."""
    output: str
    stopped: bool

    def __str__(self):
        return f"over {self.seconds:.0f} s" if self.stopped else f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command, limit=None):
    """A command that outlasts the limit is stopped."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0)
    timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
    timer.daemon = True
    timer.start()
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    seconds = time.perf_counter() - start
    stopped = limit is not None and seconds >= limit
    if status and not stopped:
        raise SystemExit(output)
    return Timing(seconds, usage.ru_maxrss * 1024 / 1e9, output, stopped)
