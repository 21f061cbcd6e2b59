"""Closed, smooth, outward-facing surfaces that keep a mask's volume, and their files."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkWindowedSincPolyDataFilter

from maxfac.atomic import replacing
from maxfac.imaging.grid import Grid, bounding_box

_LEASH_VOXELS = 0.6
"""Smoothing moves no vertex further than this along any axis, so that thin bone and small corrections survive."""


@dataclass(frozen=True)
class Surface:
    points: np.ndarray
    """LPS millimetres."""
    triangles: np.ndarray
    """Indices into the points, anticlockwise seen from outside."""

    @property
    def area_vectors(self) -> np.ndarray:
        a, b, c = self.points[self.triangles.T]
        return np.cross(b - a, c - a) / 2

    @property
    def volume_mm3(self) -> float:
        """Negative if the surface is inside out."""
        corners = self.points[self.triangles[:, 0]] - self.points.mean(axis=0)
        return float(np.einsum("ij,ij->", corners, self.area_vectors) / 3)

    @property
    def normals(self) -> np.ndarray:
        """One for each point."""
        corners = self.triangles.ravel()
        return _unit(np.stack([np.bincount(corners, np.repeat(axis, 3)) for axis in self.area_vectors.T], axis=1))

    def outward(self) -> Surface:
        """A mirroring map, such as a left-handed grid, turns a surface inside out."""
        return self if self.volume_mm3 > 0 else Surface(self.points, self.triangles[:, ::-1])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def surface_of(mask: np.ndarray, grid: Grid) -> Surface:
    """The surface of a mask that is not empty. Where the mask reaches the grid's edge it is capped there."""
    box = bounding_box(mask)
    padded = np.pad(mask[box].astype(np.uint8), 1)
    image = vtkImageData()
    image.SetDimensions(*padded.shape[::-1])
    image.SetOrigin(-1, -1, -1)
    image.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    # Smoothing in voxel units treats the steps between thick slices like those within a slice.
    smoother = vtkWindowedSincPolyDataFilter()
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.SetPassBand(0.01)
    smoother.SetNumberOfIterations(50)
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    stepped, smooth = (vtk_to_numpy(step.GetOutput().GetPoints().GetData()) for step in (contour, smoother))
    triangles = vtk_to_numpy(contour.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3).copy()
    indices = stepped + np.clip(smooth - stepped, -_LEASH_VOXELS, _LEASH_VOXELS).astype(float)

    in_voxels = Surface(indices, triangles).outward()
    area = np.linalg.norm(in_voxels.area_vectors, axis=1).sum()
    lost = np.clip((np.count_nonzero(padded) - in_voxels.volume_mm3) / max(area, 1e-9), -0.5, 0.5)
    return Surface(grid.part(box).points(indices + lost * in_voxels.normals), in_voxels.triangles).outward()


def write_surface(surface: Surface, path: Path) -> None:
    """Write binary STL or OBJ, in LPS and marked as such, which is how Slicer writes and reads them."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        if path.suffix == ".obj":
            file.write(b"# MaxFac output. SPACE=LPS\n")
            np.savetxt(file, surface.points, "v %.4f %.4f %.4f")
            np.savetxt(file, surface.triangles + 1, "f %d %d %d")
        else:
            facets = np.zeros(len(surface.triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
            facets["normal"], facets["corners"] = _unit(surface.area_vectors), surface.points[surface.triangles]
            file.write(b"MaxFac output. SPACE=LPS".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())
