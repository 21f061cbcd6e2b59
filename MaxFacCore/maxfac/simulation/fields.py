"""Shapes held as signed distance fields, and their making from meshes and masks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from scipy.spatial import KDTree
from torch.nn import functional
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import VTK_ID_TYPE, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkImagingStencil import vtkImageStencilToImage, vtkPolyDataToImageStencil
from vtkmodules.vtkIOPLY import vtkPLYReader

from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.masks import signed_distance
from maxfac.imaging.registration import Cloud
from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import transform

FAR_MM = 14.0
"""Fields are exact up to this distance outside their shape, and level beyond."""

_WITHIN_TRIANGLE = (np.array([(a, b, 3 - a - b) for a in range(4) for b in range(4 - a)]) + 1 / 3) / 4


def sample(volumes: torch.Tensor, grid: Grid, points: torch.Tensor) -> torch.Tensor:
    """Interpolate (channel, z, y, x) volumes at points of shape (3, ...). Outside the grid they are zero."""
    to_unit = 2 * np.linalg.inv(grid.steps) / (np.array(grid.size)[:, None] - 1)
    unit = transform(points.flatten(1), to_unit, -to_unit @ grid.origin - 1)
    inside = (unit.abs().amax(0) <= 1).nonzero()[:, 0]
    values = torch.zeros(len(volumes), unit.shape[1])
    if len(inside):
        where = unit.index_select(1, inside).T[None, None, None]
        values[:, inside] = functional.grid_sample(volumes[None], where, align_corners=True)[0, :, 0, 0]
    return values.unflatten(1, points.shape[1:])


@dataclass(frozen=True)
class Field:
    """Signed distance to a shape in millimetres, negative inside."""

    grid: Grid
    distance: np.ndarray

    @classmethod
    def of_mask(cls, mask: np.ndarray, grid: Grid, margin_mm: float = FAR_MM) -> Field:
        """Smoothed just enough to hide the voxels. A sheet that is one voxel thick survives."""
        box, margins = bounding_box(mask), np.ceil(margin_mm / grid.spacing).astype(int) + 2
        padded = np.pad(mask[box], [(margin, margin) for margin in margins[::-1]])
        grid = Grid(grid.part(box).points(-margins), grid.steps, padded.shape[::-1])
        return cls(grid, ndimage.gaussian_filter(signed_distance(padded, grid), 0.65).astype("f"))

    @property
    def inside(self) -> np.ndarray:
        """The centres of the voxels within the shape."""
        return self.grid.points_of(self.distance < 0)

    @property
    def cloud(self) -> Cloud:
        return Cloud.of_level(self.distance, self.grid)

    @cached_property
    def deepest(self) -> Field:
        """The least distance within a few millimetres: in a plate, minus half its thickness."""
        return Field(self.grid, ndimage.minimum_filter(self.distance, 2 * int(4 / self.grid.spacing.min()) + 1))

    def resampled(self, spacing_mm: float) -> Field:
        grid = Grid.around(self.grid.corners, [spacing_mm] * 3)
        return Field(grid, resample(self.grid.image(self.distance), grid, FAR_MM))

    def at(self, points: torch.Tensor) -> torch.Tensor:
        return FAR_MM + sample(self._closeness, self.grid, points)[0]

    @cached_property
    def _closeness(self) -> torch.Tensor:
        return to_tensor(np.minimum(self.distance - FAR_MM, 0))[None]

    def moved(self, matrix: np.ndarray, offset: np.ndarray) -> Field:
        """The same voxels after a rotation, a shift and a change of scale small enough to leave distances alone."""
        return Field(Grid(matrix @ self.grid.origin + offset, matrix @ self.grid.steps, self.grid.size), self.distance)


@dataclass(frozen=True)
class Mesh:
    """A closed triangle mesh whose vertices can be moved freely."""

    points: np.ndarray
    topology: vtkPolyData

    @classmethod
    def read(cls, path: Path) -> Mesh:
        reader = vtkPLYReader(file_name=str(path))
        reader.Update()
        return cls(vtk_to_numpy(reader.GetOutput().GetPoints().GetData()).astype(float), reader.GetOutput())

    @classmethod
    def of(cls, points: np.ndarray, triangles: np.ndarray) -> Mesh:
        cells = vtkCellArray()
        cells.SetData(3, numpy_to_vtk(triangles.ravel().astype(np.int64), deep=True, array_type=VTK_ID_TYPE))
        topology = vtkPolyData()
        topology.SetPoints(vtkPoints())
        topology.SetPolys(cells)
        return cls(points, topology)

    def at(self, points: np.ndarray) -> Mesh:
        return Mesh(points, self.topology)

    def distance_on(self, grid: Grid) -> np.ndarray:
        """Signed distance on an isotropic LPS grid: by voxel counting far away, to the surface itself nearby."""
        mesh = vtkPolyData()
        mesh.DeepCopy(self.topology)
        mesh.GetPoints().SetData(numpy_to_vtk(self.points, deep=True))
        stencil = vtkPolyDataToImageStencil(
            output_origin=grid.origin,
            output_spacing=grid.spacing,
            output_whole_extent=[limit for count in grid.size for limit in (0, count - 1)],
        )
        filled = (stencil >> vtkImageStencilToImage(inside_value=1, outside_value=0))(mesh)
        inside = vtk_to_numpy(filled.GetPointData().GetScalars()).reshape(grid.shape).astype(np.uint8)
        counted = sitk.SignedMaurerDistanceMap(grid.image(inside), squaredDistance=False, useImageSpacing=True)
        distance = sitk.GetArrayFromImage(counted) - 0.4 * grid.spacing[0]

        corners = self.points[vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        near = np.abs(distance) < 2.5 * grid.spacing[0]
        points = grid.points_of(near)
        face = KDTree((_WITHIN_TRIANGLE @ corners).reshape(-1, 3)).query(points)[1] // len(_WITHIN_TRIANGLE)
        exact = np.abs(np.einsum("ij,ij->i", points - corners[face, 0], normals[face]))
        distance[near] = np.where(inside[near], -exact, exact)
        return sitk.GetArrayFromImage(sitk.SmoothingRecursiveGaussian(grid.image(distance), 0.7 * grid.spacing[0]))


def field_of(meshes: list[Mesh], spacing_mm: float) -> Field:
    """The union of meshes. Where two touch, the distance still returns to zero, so joints stay visible."""
    grid = Grid.around(np.concatenate([mesh.points for mesh in meshes]), [spacing_mm] * 3, FAR_MM)
    distance = np.full(grid.shape, FAR_MM, np.float32)
    for mesh in meshes:
        box = grid.box_around(mesh.points, int(FAR_MM / spacing_mm))
        distance[box] = np.minimum(distance[box], mesh.distance_on(grid.part(box)))
    return Field(grid, distance)
