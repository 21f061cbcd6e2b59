"""The module's three jobs, with or without a panel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from ECRTextureLib import delivery
from ECRTextureLib.measures import gradedWith, lesionLabels, measuresOf
from maxfac.choices import check_choices
from maxfac.errors import MaxFacError
from maxfac.jobs.texture.features import FEATURES
from MaxFacSlicer.background.run import Run, unheard
from MaxFacSlicer.background.worker import Images
from MaxFacSlicer.logic import JobLogic, modelArgument
from MaxFacSlicer.scene import geometry
from MaxFacSlicer.scene.landmarks import pointOf
from MaxFacSlicer.scene.results import recordOf, volumeOf

type OnChange = Callable[[Run], None]


class LesionLogic(JobLogic):
    def _startOn(
        self,
        volume: slicer.vtkMRMLVolumeNode,
        onChange: OnChange,
        *,
        point: slicer.vtkMRMLMarkupsNode | Sequence[float] | None = None,
        tooth: slicer.vtkMRMLSegmentationNode | None = None,
        segment: str | None = None,
        model: str | Path | None = None,
        **options: Any,
    ) -> Run:
        """`point` is a point list, or world RAS coordinates. `segment` is an ID in `tooth`; by default, all of it."""
        if unknown := set(options) - {"method", "engine", "device", "precision"}:
            raise TypeError(f"The ecr job has no option {min(unknown)!r}.")
        check_choices(**options)
        if point is None or isinstance(point, slicer.vtkMRMLMarkupsNode):
            click = pointOf(point, volume)
        else:
            click = geometry.carried(np.array([point]) * geometry.FLIP, None, volume)[0].tolist()
        if click is None and tooth is None:
            raise MaxFacError("Click the tooth first, or choose its segment.")
        images = {"tooth": _solid(tooth, segment, volume)} if tooth else {}
        passed = {"point": click, "with_tooth": True, "model": modelArgument(model)}
        return Run("ecr", volume, options | passed, onChange, images, delivery.addLesion)

    measure = staticmethod(measuresOf)

    def measuredWith(self, segmentation: slicer.vtkMRMLSegmentationNode) -> dict[str, Any]:
        return gradedWith(segmentation)

    def startFollow(
        self,
        result: slicer.vtkMRMLSegmentationNode,
        earlier: slicer.vtkMRMLSegmentationNode,
        *,
        onChange: OnChange = unheard,
    ) -> Run:
        images: Images = {"labels": lesionLabels(result), "earlier_labels": lesionLabels(earlier)}
        if volumeOf(result) == volumeOf(earlier):
            raise MaxFacError("Both results are of the same scan. Choose one that was made on the earlier scan.")
        methods = {record.options["method"] for node in (result, earlier) if (record := recordOf(node))}
        if len(methods) > 1:
            raise MaxFacError("The two results were made by different methods. Apply the same one to both scans.")
        images["earlier_image"] = geometry.scanOf(volumeOf(earlier))
        options = {"method": methods.pop()} if methods else {}
        return Run("follow", volumeOf(result), options, onChange, images, delivery.addChanges)

    def follow(self, *results: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLSegmentationNode:
        """The changes from the second, earlier result to the first."""
        return self.startFollow(*results).wait()

    def startTexture(
        self,
        volume: slicer.vtkMRMLVolumeNode,
        mask: slicer.vtkMRMLSegmentationNode,
        *,
        segment: str | None = None,
        features: Sequence[str] = tuple(FEATURES),
        onChange: OnChange = unheard,
        **options: Any,
    ) -> Run:
        """The other options are those of `maxfac.texture`."""
        options |= {"features": list(features), "crop": True}
        return Run("texture", volume, options, onChange, {"mask": _solid(mask, segment, volume)}, delivery.addMaps)

    def texture(self, *nodes: slicer.vtkMRMLNode, **options: Any) -> dict[str, slicer.vtkMRMLScalarVolumeNode]:
        """One volume for each feature."""
        return self.startTexture(*nodes, **options).wait()


def _solid(segmentation: slicer.vtkMRMLSegmentationNode, segment: str | None, volume: slicer.vtkMRMLVolumeNode) -> Any:
    segments = [segment] if segment else segmentation.GetSegmentation().GetSegmentIDs()
    return geometry.labelsOf(segmentation, dict.fromkeys(segments, 1), volume)
