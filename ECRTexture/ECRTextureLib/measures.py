"""The table of a lesion's measures, which follows corrections and the two landmarks."""

from __future__ import annotations

from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid
from maxfac.jobs.ecr.measures import measure
from maxfac.structures import STRUCTURES
from MaxFacSlicer import follower
from MaxFacSlicer.geometry import labelsOf, scanOf
from MaxFacSlicer.landmarks import landmarksOf, pointOf
from MaxFacSlicer.results import recordOf, volumeOf
from MaxFacSlicer.tables import fillTable, tableOf

PULP_VERDICT = "MaxFac.pulp"
"""The attribute in which a result keeps the user's own word on the pulp."""
_VALUES = {structure.key: structure.value for structure in STRUCTURES["ecr"]}


def isLesionResult(segmentation: slicer.vtkMRMLSegmentationNode | None) -> bool:
    return segmentation is not None and any(segmentation.GetSegmentation().GetSegment(key) for key in _VALUES)


def lesionLabels(segmentation: slicer.vtkMRMLSegmentationNode) -> tuple[np.ndarray, Grid]:
    if not isLesionResult(segmentation):
        raise MaxFacError("Choose a result of ECR Texture.")
    if volumeOf(segmentation) is None:
        raise MaxFacError("The result's scan is not known. Choose it as the volume, and then this result.")
    return labelsOf(segmentation, _VALUES, volumeOf(segmentation))


def measuresOf(segmentation: slicer.vtkMRMLSegmentationNode) -> dict[str, Any]:
    labels, volume, landmarks = lesionLabels(segmentation), volumeOf(segmentation), landmarksOf(segmentation)
    junction, crest = (pointOf(landmarks.get(kind), volume) for kind in ("junction", "crest"))
    return measure(*labels, scanOf(volume)[1], junction, crest, segmentation.GetAttribute(PULP_VERDICT) or "auto")


def showMeasures(segmentation: slicer.vtkMRMLSegmentationNode) -> None:
    """Old figures never stay: where there are none, the table says why."""
    shown = {
        "lesion_mm3": (_("Lesion volume"), "{:.1f} mm³"),
        "tooth_share": (_("Share of the tooth"), "{:.1%}"),
        "calcified_share": (_("Calcified share"), "{:.0%}"),
        "height_mm": (_("Height"), "{:.1f} mm"),
        "angle_degrees": (_("Angle around the root"), "{:.0f}°"),
        "canal_distance_mm": (_("Distance to the canal"), "{:.2f} mm"),
        "patel_grade": (_("Suggested Patel grade"), "{}"),
    }
    try:
        found = measuresOf(segmentation)
        rows = [(name, "-" if found[key] is None else form.format(found[key])) for key, (name, form) in shown.items()]
    except MaxFacError as error:
        rows = [(_("Not measured"), str(error))]
    fillTable(segmentation, (_("Measure"), _("Value")), rows)


def _afterCorrection(segmentation: slicer.vtkMRMLSegmentationNode) -> None:
    record = recordOf(segmentation)
    if tableOf(segmentation) and (record.job == "ecr" if record else isLesionResult(segmentation)):
        showMeasures(segmentation)


follower.UPDATES.append(_afterCorrection)
