"""The volume that a simulation paints on, and the random textures that it paints with."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_tensor


def along_axes(volume: torch.Tensor, matrices: Sequence[np.ndarray]) -> torch.Tensor:
    """Apply one linear map, of shape (new length, old length), along each of x, y and z."""
    x, y, z = (to_tensor(matrix) for matrix in matrices)
    volume = y @ (volume @ x.T)
    return (z @ volume.flatten(1)).unflatten(1, volume.shape[1:])


def transform(points: torch.Tensor, matrix: np.ndarray, offset: ArrayLike = (0, 0, 0)) -> torch.Tensor:
    """An affine map of points whose first dimension is (x, y, z)."""
    return torch.addmm(to_tensor(offset)[:, None], to_tensor(matrix), points.flatten(1)).view(points.shape)


def points_of(grid: Grid) -> torch.Tensor:
    """Every voxel's position, of shape (3, z, y, x)."""
    z, y, x = torch.meshgrid(*(torch.arange(n, dtype=torch.float32) for n in grid.shape), indexing="ij")
    return transform(torch.stack([x, y, z]), grid.steps, grid.origin)


def ramp(values: torch.Tensor, start: float, end: float) -> torch.Tensor:
    """0 at `start`, rising linearly to 1 at `end`, and level beyond them."""
    return ((values - start) / (end - start)).clamp_(0, 1)


def rounded(a: torch.Tensor, b: torch.Tensor, radius_mm: float) -> torch.Tensor:
    """The intersection of two shapes, with its edge rounded."""
    return torch.maximum(a, b) + (radius_mm - (a - b).abs()).relu() ** 2 / (4 * radius_mm)


def ellipsoid(points: torch.Tensor, centre: tuple[float, ...], radii: tuple[float, ...]) -> torch.Tensor:
    """Roughly the distance to an ellipsoid."""
    squares = [((axis - middle) / radius) ** 2 for axis, middle, radius in zip(points, centre, radii, strict=True)]
    return (torch.stack(squares).sum(0).sqrt() - 1) * min(radii)


def tube(points: torch.Tensor, course: ArrayLike) -> torch.Tensor:
    """Distance to the line through some corners."""
    distance = torch.full_like(points[0], np.inf)
    for start, end in itertools.pairwise(np.asarray(course, float)):
        offsets, way = transform(points, np.eye(3), -start).flatten(1), to_tensor(end - start)
        share = (way @ offsets / (way @ way)).clamp(0, 1)
        distance = torch.minimum(distance, (offsets - way[:, None] * share).square().sum(0).view(distance.shape))
    return distance.sqrt()


class Canvas:
    """Hounsfield units on a grid. Shapes are signed distances in millimetres, negative inside."""

    def __init__(self, grid: Grid, rng: np.random.Generator) -> None:
        self.grid = grid
        self.rng = rng
        self.hu = torch.full(grid.shape, -1000.0)
        self.edge_mm = 0.4 * float(grid.spacing.min())
        """Edges are painted with a Gaussian blur of this sigma, the least that the grid holds without aliasing."""

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def cover(self, distance: torch.Tensor) -> torch.Tensor:
        """The share of each voxel that a shape fills."""
        return (distance * (-1.7 / self.edge_mm)).clamp_(-20, 20).sigmoid_()  # the logistic twin of a Gaussian edge

    def paint(self, distance: torch.Tensor, hu: torch.Tensor | float) -> None:
        self.hu.lerp_(torch.as_tensor(hu, dtype=torch.float32), self.cover(distance))

    def noise(self, grain_mm: ArrayLike) -> torch.Tensor:
        """Smooth noise of unit variance, with a grain size for all axes or for each of x, y and z."""
        bases = []
        for count, step, grain in zip(self.grid.size, self.grid.spacing, np.broadcast_to(grain_mm, 3), strict=True):
            position = np.arange(count) * step / max(grain, step) + self.rng.random()
            basis = np.exp(-np.minimum((position[:, None] - np.arange(-1, position[-1] + 2)) ** 2, 20))
            bases.append(basis / np.linalg.norm(basis, axis=1, keepdims=True))
        knots = self.rng.standard_normal([basis.shape[1] for basis in reversed(bases)], dtype=np.float32)
        return along_axes(to_tensor(knots), bases)
