"""One job in the child process: what it is sent, and what comes back."""

import json
import logging
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import vtk

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.grid import Grid
from maxfac.imaging.labels import Record
from MaxFacSlicer.background.child import REQUEST
from MaxFacSlicer.background.process import reserve
from MaxFacSlicer.scene.geometry import polyData

_BYTES_AT_ONCE = 48_000_000

type Images = dict[str, tuple[np.ndarray, Grid]]
"""A job's image arguments, by name."""


@dataclass(frozen=True)
class Part:
    """A segment's mask, or a texture map."""

    voxels: np.ndarray
    start: np.ndarray
    """The index (i, j, k) in the volume of the first voxel."""
    surface: vtk.vtkPolyData | None = None


@dataclass(frozen=True)
class Outcome:
    record: Record
    parts: dict[str, Part]
    """By segment ID or by feature."""


@dataclass(frozen=True)
class Answer:
    """Of a job that makes no image."""

    value: Any


class Worker:
    """The owner calls `poll` until it yields, and `close` in any case."""

    def __init__(self, job: str, images: Images, options: dict[str, Any]) -> None:
        self._heard: dict[str, Any] = {"share": 0.0, "text": "Starting"}
        self.process = reserve().take()
        grids = {name: (grid.origin.tolist(), grid.steps.tolist(), grid.size) for name, (_, grid) in images.items()}
        self._sending = self._send({"job": job, "options": options, "grids": grids}, images)
        try:
            next(self._sending, None)
        except Exception:
            self.close()
            raise

    def _send(self, request: dict[str, Any], images: Images) -> Generator[None, None, None]:
        """It pauses after each slab of a large scan, so that the window lives. The child loads torch meanwhile."""
        try:
            with replacing(self.process.folder / REQUEST) as scratch:
                scratch.write_text(json.dumps(request), encoding="utf-8")
            for name, (voxels, _) in images.items():
                with replacing(self.process.folder / f"{name}.npy") as scratch, scratch.open("wb") as file:
                    header = {"descr": voxels.dtype.str, "fortran_order": False, "shape": voxels.shape}
                    np.lib.format.write_array_header_1_0(file, header)
                    for n, slab in enumerate(np.array_split(voxels, voxels.nbytes // _BYTES_AT_ONCE + 1)):
                        if n:
                            yield
                        file.write(np.ascontiguousarray(slab).data)
        except OSError as error:
            raise MaxFacError("The scan does not fit in Slicer's temporary folder. Free some disk space.") from error

    @property
    def progress(self) -> tuple[float, str]:
        return self._heard["share"], self._heard["text"]

    def poll(self) -> Outcome | Answer | None:
        """None while the job runs. Raises if it failed."""
        ended = self.process.ended
        next(self._sending, None)
        self._heard |= self.process.news()
        if "error" in self._heard:
            if "trace" in self._heard:
                logging.error(self._heard["trace"])
            raise (NotFoundError if self._heard["notFound"] else MaxFacError)(self._heard["error"])
        if "record" in self._heard:
            return Outcome(Record(**self._heard["record"]), _parts(self.process.folder / "result.npz"))
        if "value" in self._heard:
            return Answer(self._heard["value"])
        if ended:
            raise MaxFacError(self.process.lastWords())
        return None

    def close(self) -> None:
        """A process is used again only if its job ended in good order, and left nothing behind."""
        self._sending.close()
        answered = self._heard.keys() & {"record", "value", "error"} and "trace" not in self._heard
        if answered and not self.process.ended and not any(self.process.folder.glob("*")):
            reserve().keep(self.process)
        else:
            self.process.close()


def _parts(file: Path) -> dict[str, Part]:
    fields: dict[str, dict[str, np.ndarray]] = {}
    with np.load(file) as saved:
        for name, values in saved.items():
            key, _, field = name.partition("/")
            fields.setdefault(key, {})[field] = values
    file.unlink()
    return {
        key: Part(own.pop("voxels"), own.pop("start"), polyData(**own) if own else None) for key, own in fields.items()
    }
