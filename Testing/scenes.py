"""What a user would do to a Slicer scene, and look at in it."""

import numpy as np
import slicer
import vtk
from scipy.spatial.transform import Rotation
from vtk.util.numpy_support import vtk_to_numpy

from scans import enclosed_mm3


def mask(segmentation, segment, volume):
    return slicer.util.arrayFromSegmentBinaryLabelmap(segmentation, segment, volume) > 0


def volume_mm3(model):
    surface = model.GetPolyData()
    if not surface.GetNumberOfPoints():
        return 0
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return enclosed_mm3(vtk_to_numpy(surface.GetPoints().GetData())[triangles])


def world_centre(node):
    bounds = [0.0] * 6
    node.GetRASBounds(bounds)
    return np.reshape(bounds, (3, 2)).mean(axis=1)


def transform(degrees=0, shift=(0, 0, 0), scale=(1, 1, 1)):
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_euler("z", degrees, degrees=True).as_matrix() * scale, shift]
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(node, matrix)
    return node


def erase_lower_half(segmentation, segment, volume):
    """Edit through the Segment Editor's own logic, which is returned for undoing."""
    editor = slicer.vtkSlicerSegmentEditorLogic()
    editor.SetMRMLScene(slicer.mrmlScene)
    editor.SetSegmentEditorNode(slicer.util.getModuleWidget("SegmentEditor").editor.mrmlSegmentEditorNode())
    editor.SetSegmentationHistory(slicer.vtkSegmentationHistory())
    editor.SetSegmentationNode(segmentation)
    editor.SetSourceVolumeNode(volume)
    brush, matrix = slicer.vtkOrientedImageData(), vtk.vtkMatrix4x4()
    columns, rows, slices = volume.GetImageData().GetDimensions()
    volume.GetIJKToRASMatrix(matrix)
    brush.SetImageToWorldMatrix(matrix)
    brush.SetDimensions(columns, rows, slices // 2)
    brush.AllocateScalars(vtk.VTK_UNSIGNED_CHAR, 1)
    brush.GetPointData().GetScalars().Fill(1)
    editor.SaveStateForUndo()
    editor.ModifySegmentByLabelmap(segmentation, segment, brush, editor.ModificationModeRemove, False, False)
    return editor
