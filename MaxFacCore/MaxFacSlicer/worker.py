"""Slicer's side of the child process. It polls and never waits, since Python threads starve in Slicer's event loop."""

import contextlib
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import qt
import slicer

from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.grid import Grid
from maxfac.imaging.labels import Record
from MaxFacSlicer import child

SCRIPT = Path(child.__file__)
Images = dict[str, tuple[np.ndarray, Grid]]
"""A job's image arguments, by name."""


def pythonExecutable() -> str:
    return shutil.which("PythonSlicer") or sys.executable


@dataclass(frozen=True)
class Outcome:
    record: Record
    start: np.ndarray
    """The index (i, j, k) in the volume of the arrays' first voxel."""
    arrays: dict[str, np.ndarray]
    """Masks by segment ID, or texture maps by feature."""


class Worker:
    """One job in one process. The owner calls `poll` until it yields, and `close` in any case."""

    def __init__(self, job: str, images: Images, options: dict[str, Any]) -> None:
        self._heard: dict[str, Any] = {"share": 0.0, "text": "Starting"}
        self._unread = b""
        self._process = qt.QProcess()
        self._folder = Path(tempfile.mkdtemp(prefix="MaxFac-", dir=slicer.app.temporaryPath))
        grids = {name: (grid.origin.tolist(), grid.steps.tolist(), grid.size) for name, (_, grid) in images.items()}
        try:
            text = json.dumps({"job": job, "options": options, "grids": grids})
            (self._folder / "request.json").write_text(text, encoding="utf-8")
            for name, (voxels, _) in images.items():
                np.save(self._folder / f"{name}.npy", voxels)
        except Exception as error:
            self.close()
            if isinstance(error, OSError):
                raise MaxFacError(
                    "The scan does not fit in Slicer's temporary folder. Free some disk space."
                ) from error
            raise
        self._process.setProcessChannelMode(qt.QProcess.MergedChannels)
        self._process.start(pythonExecutable(), [str(SCRIPT), str(self._folder)])

    @property
    def progress(self) -> tuple[float, str]:
        return self._heard["share"], self._heard["text"]

    def poll(self) -> Outcome | None:
        """The outcome, or None while the job runs. Raises if it failed."""
        ended = self._process.state() == qt.QProcess.NotRunning
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        for line in lines:
            if line.startswith(child.MARKER.encode()):
                self._heard |= json.loads(line[len(child.MARKER) :])
        if ended:
            self._heard.pop("pid", None)
        if "error" in self._heard:
            if "trace" in self._heard:
                logging.error(self._heard["trace"])
            raise (NotFoundError if self._heard["notFound"] else MaxFacError)(self._heard["error"])
        if "record" in self._heard:
            with np.load(self._folder / "result.npz") as saved:
                arrays = dict(saved)
            return Outcome(Record(**self._heard["record"]), arrays.pop("start"), arrays)
        if ended:
            raise MaxFacError(self._lastWords())
        return None

    def _lastWords(self) -> str:
        if self._process.exitStatus() != qt.QProcess.NormalExit or self._process.exitCode():
            return (
                f"The job's process was stopped (code {self._process.exitCode()}), most often for lack of memory. "
                "Close other programs or crop the scan, and try again."
            )
        return "The job's process gave no result. Restart Slicer; if that does not help, reinstall MaxFac."

    def close(self) -> None:
        """End the process, and delete what it was given and what it wrote."""
        if self._process.state() != qt.QProcess.NotRunning:
            if "pid" in self._heard:
                with contextlib.suppress(OSError):
                    os.kill(self._heard["pid"], signal.SIGTERM)
            self._process.kill()
            self._process.waitForFinished(2000)
        shutil.rmtree(self._folder, ignore_errors=True)
