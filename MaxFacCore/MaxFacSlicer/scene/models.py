"""Surface models and files, always made from the segments as they are now."""

from __future__ import annotations

import itertools
import re
import zlib
from pathlib import Path

import numpy as np
import slicer
import vtk

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.surfaces import Surface, surface_of, write_surface
from MaxFacSlicer.scene.geometry import carried, maskOf, polyData

type Ready = dict[str, vtk.vtkPolyData | None]
"""Surfaces that were made of the segments as they are, by segment ID."""

_MODEL_ROLE = "MaxFacModel"
_TRANSFORM_ROLE = "MaxFacFollowedTransform"
_SEGMENT = "MaxFac.segment"
_DIGEST = "MaxFac.digest"


def placeBeside(node: slicer.vtkMRMLNode, sibling: slicer.vtkMRMLNode) -> None:
    """Put a node in the same study or folder as another."""
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item, siblingItem = hierarchy.GetItemByDataNode(node), hierarchy.GetItemByDataNode(sibling)
    if item and siblingItem:
        hierarchy.SetItemParent(item, hierarchy.GetItemParent(siblingItem))


def referredTo(owner: slicer.vtkMRMLNode, role: str, attribute: str) -> dict[str, slicer.vtkMRMLNode]:
    """The nodes that another refers to in a role, by their value of an attribute."""
    nodes = (owner.GetNthNodeReference(role, n) for n in range(owner.GetNumberOfNodeReferences(role)))
    return {node.GetAttribute(attribute): node for node in nodes if node}


def modelsOf(segmentation: slicer.vtkMRMLSegmentationNode) -> dict[str, slicer.vtkMRMLModelNode]:
    """The models that were made from a segmentation, by segment ID."""
    return referredTo(segmentation, _MODEL_ROLE, _SEGMENT)


def makeModels(
    segmentation: slicer.vtkMRMLSegmentationNode, ready: Ready | None = None
) -> list[slicer.vtkMRMLModelNode]:
    """One model for each segment that is not empty, shown in 3D in place of the segments."""
    existing = modelsOf(segmentation)
    for segmentId in segmentation.GetSegmentation().GetSegmentIDs():
        if segmentId not in existing and ((ready or {}).get(segmentId) or maskOf(segmentation, segmentId)):
            segment = segmentation.GetSegmentation().GetSegment(segmentId)
            name = f"{segmentation.GetName()} - {segment.GetName()}"
            model = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", name)
            model.SetAttribute(_SEGMENT, segmentId)
            model.CreateDefaultDisplayNodes()
            model.GetDisplayNode().SetColor(segment.GetColor())
            segmentation.AddNodeReferenceID(_MODEL_ROLE, model.GetID())
            placeBeside(model, segmentation)
    updateModels(segmentation, ready)
    showIn3D(segmentation, models=True)
    return list(modelsOf(segmentation).values())


def updateModels(segmentation: slicer.vtkMRMLSegmentationNode, ready: Ready | None = None) -> None:
    """Rebuild the models whose segment changed. A deleted segment leaves an empty model, which an undo refills."""
    for segmentId, model in modelsOf(segmentation).items():
        if model.GetTransformNodeID() == model.GetNodeReferenceID(_TRANSFORM_ROLE):  # unless the user moved the model
            model.SetAndObserveTransformNodeID(segmentation.GetTransformNodeID())
            model.SetNodeReferenceID(_TRANSFORM_ROLE, segmentation.GetTransformNodeID())
        found = maskOf(segmentation, segmentId)
        digest = _digest(*found) if found else "empty"
        if model.GetAttribute(_DIGEST) != digest:
            model.SetAndObservePolyData((ready or {}).get(segmentId) or _meshOf(found))
            model.SetAttribute(_DIGEST, digest)


def _meshOf(found: tuple[np.ndarray, Grid] | None) -> vtk.vtkPolyData:
    if found is None:
        return vtk.vtkPolyData()
    surface = surface_of(*found)
    return polyData(surface.points, surface.triangles, surface.normals)


def showIn3D(segmentation: slicer.vtkMRMLSegmentationNode, *, models: bool) -> None:
    """Show either the models or the segments: the two surfaces nearly coincide, and together they flicker."""
    segmentation.CreateDefaultDisplayNodes()
    segmentation.SetDisplayVisibility(True)
    segmentation.GetDisplayNode().SetVisibility3D(not models)
    if not models:
        segmentation.CreateClosedSurfaceRepresentation()
    for model in modelsOf(segmentation).values():
        model.SetDisplayVisibility(models)


def exportSurfaces(
    segmentation: slicer.vtkMRMLSegmentationNode, folder: str | Path, fileType: str = "stl"
) -> list[Path]:
    """Write each segment as STL or OBJ, in world LPS coordinates. Files that exist are kept, and new ones numbered."""
    if fileType not in ("stl", "obj"):
        raise MaxFacError(f"The file type is {fileType!r}, but must be stl or obj.")
    written = []
    for segmentId in segmentation.GetSegmentation().GetSegmentIDs():
        if found := maskOf(segmentation, segmentId):
            surface = surface_of(*found)
            name = (
                f"{segmentation.GetName()[:40]}_{segmentation.GetSegmentation().GetSegment(segmentId).GetName()[:24]}"
            )
            written.append(_unusedPath(Path(folder), name, fileType))
            write_surface(
                Surface(carried(surface.points, segmentation, None), surface.triangles).outward(), written[-1]
            )
    if not written:
        raise MaxFacError("The segmentation is empty, so there is nothing to export.")
    return written


def _unusedPath(folder: Path, name: str, ending: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", name)
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.{ending}" for n in itertools.count(1))
    return next(path for path in paths if not path.exists())


def _digest(mask: np.ndarray, grid: Grid) -> str:
    box = bounding_box(mask)
    place = grid.part(box).corners.round(2) + 0.0  # adding zero turns -0.0 into 0.0
    return f"{zlib.crc32(np.packbits(mask[box]).tobytes() + place.tobytes()):08x}"
