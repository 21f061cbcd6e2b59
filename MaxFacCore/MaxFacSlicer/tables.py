"""The table of figures that belongs to a segmentation."""

from __future__ import annotations

from collections.abc import Sequence

import slicer
import vtk

from MaxFacSlicer.models import placeBeside

_ROLE = "MaxFacTable"


def tableOf(segmentation: slicer.vtkMRMLSegmentationNode) -> slicer.vtkMRMLTableNode | None:
    return segmentation.GetNodeReference(_ROLE)


def fillTable(
    segmentation: slicer.vtkMRMLSegmentationNode, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    node = tableOf(segmentation)
    if node is None:
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", f"{segmentation.GetName()} measures")
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)
        segmentation.SetNodeReferenceID(_ROLE, node.GetID())
        placeBeside(node, segmentation)
    table = vtk.vtkTable()
    for name, *cells in zip(header, *rows, strict=True):
        column = vtk.vtkStringArray()
        column.SetName(name)
        for cell in cells:
            column.InsertNextValue(cell)
        table.AddColumn(column)
    node.SetAndObserveTable(table)
