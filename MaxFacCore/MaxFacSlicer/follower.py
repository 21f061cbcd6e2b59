"""Keeps surface models in step with corrections to their segments, whichever module makes them."""

from __future__ import annotations

from functools import cache
from typing import Any

import qt
import slicer

from MaxFacSlicer.models import modelsOf, updateModels

_PAUSE_MS = 700
"""Models are rebuilt once the user has stopped editing for this long."""


def _withModels() -> list[slicer.vtkMRMLSegmentationNode]:
    return list(filter(modelsOf, slicer.util.getNodesByClass("vtkMRMLSegmentationNode")))


class _Follower(slicer.util.VTKObservationMixin):
    def __init__(self) -> None:
        super().__init__()
        self._stale: set[slicer.vtkMRMLSegmentationNode] = set()
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._update)

    def watchScene(self, *_: Any) -> None:
        scene = slicer.mrmlScene
        self.removeObservers()
        self.addObserver(scene, scene.EndCloseEvent, self.watchScene)
        self.addObserver(scene, scene.EndImportEvent, self._onImported)
        events = (
            slicer.vtkSegmentation.SourceRepresentationModified,
            slicer.vtkSegmentation.SegmentModified,  # undo and redo
            slicer.vtkSegmentation.SegmentAdded,
            slicer.vtkSegmentation.SegmentRemoved,
            slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
        )
        for segmentation in _withModels():
            for event in events:
                self.addObserver(segmentation, event, self._onChanged)

    def _onImported(self, *_: Any) -> None:
        """The scene may have been saved within the pause, or corrected where MaxFac is not installed."""
        self.watchScene()
        for segmentation in _withModels():
            if segmentation.GetSegmentation().GetNumberOfSegments():  # its file may be missing
                updateModels(segmentation)

    def _onChanged(self, segmentation: slicer.vtkMRMLSegmentationNode, *_: Any) -> None:
        self._stale.add(segmentation)
        self._timer.start(_PAUSE_MS)

    def _update(self) -> None:
        stale, self._stale = self._stale, set()
        for segmentation in filter(slicer.mrmlScene.IsNodePresent, stale):
            updateModels(segmentation)


_follower = cache(_Follower)


def followCorrections() -> None:
    """Follow every segmentation that has models now, and those of any scene that is opened later."""
    _follower().watchScene()
