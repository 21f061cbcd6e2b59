"""Running a job on a volume in the scene, with or without a panel."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from maxfac.choices import check_choices
from maxfac.errors import MaxFacError
from maxfac.networks.published import is_name
from MaxFacSlicer import geometry, models
from MaxFacSlicer.follower import followCorrections
from MaxFacSlicer.packages import ensurePackages
from MaxFacSlicer.results import addSegmentation
from MaxFacSlicer.worker import Images, Outcome, Worker

_POLL_MS = 20


class Cancelled(MaxFacError):
    """The user stopped the job, or took its volume away."""


def segmentationWithModels(outcome: Outcome, volume: slicer.vtkMRMLVolumeNode) -> slicer.vtkMRMLSegmentationNode:
    segmentation = addSegmentation(outcome, volume)
    models.makeModels(segmentation, {key: part.surface for key, part in outcome.parts.items()})
    followCorrections()
    return segmentation


def modelArgument(model: str | Path | None) -> str | None:
    """A name stays one. A folder must mean the same in the child process."""
    return None if not model else str(model if is_name(model) else Path(model).absolute())


def _placeOf(volume: slicer.vtkMRMLVolumeNode) -> str:
    return slicer.vtkSegmentationConverter.SerializeImageGeometry(geometry.ijkToRas(volume), volume.GetImageData())


class Run(slicer.util.VTKObservationMixin):
    """A job under way. It ends with either `result` or `error`, and calls `onChange` until then and once more.

    `images` are what the job takes besides the volume, and `deliver` puts its outcome in the scene.
    """

    def __init__(
        self,
        job: str,
        volume: slicer.vtkMRMLVolumeNode | None,
        options: dict[str, Any],
        onChange: Callable[[Run], None],
        images: Images | None = None,
        deliver: Callable[[Any, slicer.vtkMRMLVolumeNode], Any] = segmentationWithModels,
    ) -> None:
        super().__init__()
        self.result: Any = None
        self.error: Exception | None = None
        self.running = True
        self._volume = volume
        self._onChange = onChange
        self._deliver = deliver
        self._worker = Worker(job, {"image": geometry.scanOf(volume), **(images or {})} if volume else {}, options)
        self._geometry = _placeOf(volume) if volume else None
        self._started = time.monotonic()
        self._estimate: tuple[float, float] = (0.0, 0.0)
        self._timer = qt.QTimer()
        self._timer.connect("timeout()", self._poll)
        self._timer.start(_POLL_MS)
        if volume:
            self.addObserver(slicer.mrmlScene, slicer.mrmlScene.StartCloseEvent, self.cancel)

    @property
    def progress(self) -> tuple[float, str]:
        """The share that is done, and what is going on."""
        return self._worker.progress

    @property
    def secondsLeft(self) -> float | None:
        """From the pace up to the last report; None until there is a pace to go by."""
        share, elapsed = self._estimate
        return None if share < 0.1 else max(0.0, self._started + elapsed / share - time.monotonic())

    def cancel(self, *_: Any) -> None:
        self._end(Cancelled("Cancelled."))

    def wait(self) -> Any:
        """The result, when it is there. Raises what went wrong."""
        try:
            while self.running:
                slicer.app.processEvents()
                time.sleep(0.01)
        finally:
            self.cancel()
        if self.error:
            raise self.error
        return self.result

    def _poll(self) -> None:
        try:
            outcome = self._worker.poll()
            self._checkVolume()
            if outcome:
                self._timer.stop()
                self.result = self._deliver(outcome, self._volume)
                if isinstance(outcome, Outcome):
                    outcome.record.warn()
        except Exception as error:  # a timer's callback has nobody to raise it to
            self._end(error)
            return
        if outcome:
            self._end(None)
            return
        if self.progress[0] != self._estimate[0]:
            self._estimate = (self.progress[0], time.monotonic() - self._started)
        self._onChange(self)

    def _checkVolume(self) -> None:
        if self._volume is None:
            return
        if not slicer.mrmlScene.IsNodePresent(self._volume) or self._volume.GetImageData() is None:
            raise Cancelled("The volume was removed, so the job was cancelled.")
        if _placeOf(self._volume) != self._geometry:
            raise Cancelled("The volume was moved or resampled while the job ran. Press Apply again.")

    def _end(self, error: Exception | None) -> None:
        if self.running:
            self.running, self.error = False, error
            self._timer.stop()
            self.removeObservers()
            self._worker.close()
            self._onChange(self)


class JobLogic(ScriptedLoadableModuleLogic):
    def jobFor(self, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The name of the `maxfac` function that these options ask for, and the options to pass to it."""
        raise NotImplementedError

    def start(
        self,
        volume: slicer.vtkMRMLVolumeNode,
        *,
        roi: slicer.vtkMRMLMarkupsROINode | None = None,
        model: str | Path | None = None,
        onChange: Callable[[Run], None] = lambda run: None,
        **options: str | float,
    ) -> Run:
        """Start the job in the background, after asking to install any missing package."""
        geometry.scanOf(volume)
        check_choices(**options)
        job, passed = self.jobFor(options)
        ensurePackages()
        corners = geometry.cornersOf(roi, volume) if roi else None
        return Run(job, volume, {**passed, "roi": corners, "model": modelArgument(model)}, onChange)

    def run(self, volume: slicer.vtkMRMLVolumeNode, **options: Any) -> slicer.vtkMRMLSegmentationNode:
        """Like `start`, but return the segmentation when it is there, or raise `maxfac.MaxFacError`."""
        return self.start(volume, **options).wait()

    @staticmethod
    def makeModels(segmentation: slicer.vtkMRMLSegmentationNode) -> list[slicer.vtkMRMLModelNode]:
        """Surface models of the segments, which from then on follow every correction."""
        made = models.makeModels(segmentation)
        followCorrections()
        return made

    exportSurfaces = staticmethod(models.exportSurfaces)
