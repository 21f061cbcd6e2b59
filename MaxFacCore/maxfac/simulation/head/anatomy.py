"""The parts that a simulated head is made of."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import SimpleITK as sitk

from maxfac.imaging.grid import Grid
from maxfac.imaging.masks import distance_to
from maxfac.imaging.registration import Warp
from maxfac.networks.models import SHIPPED
from maxfac.simulation.fields import Field

CONDYLE = np.array([52.0, 41.0, 39.0])
"""The centre of the mean mandible's left condyle."""
ARCH_CENTRE_Y = -5.0
"""Angles along the jaws are taken about a vertical line through x = 0 and this y."""


@dataclass(frozen=True)
class Tooth:
    number: int
    """FDI: the quadrant, then the place counted from the midline."""
    field: Field
    tip: np.ndarray
    axes: np.ndarray
    """Rows: along the arch, towards the cheek, and from the tip towards the root."""
    length_mm: float

    @classmethod
    def of(cls, number: int, field: Field) -> Tooth:
        points = field.inside
        rootwards = points[:, 2] * (1 if number < 30 else -1)
        deep = rootwards > np.median(rootwards)
        axis = points[deep].mean(axis=0) - points[~deep].mean(axis=0)
        axis /= np.linalg.norm(axis)
        centre = points.mean(axis=0)
        along = np.cross(axis, (centre[0], 0.6 * min(centre[1] + 15, 0), 0))
        along /= np.linalg.norm(along)
        depths = (points - centre) @ axis
        axes = np.stack([along, np.cross(along, axis), axis])
        return cls(number, field, centre + depths.min() * axis, axes, float(np.ptp(depths)))

    @property
    def lower(self) -> bool:
        return self.number > 30

    @property
    def place(self) -> int:
        return self.number % 10

    @property
    def crown_mm(self) -> float:
        return min(9.5 if self.place < 4 else 7.8 if self.place < 6 else 7.0, 0.5 * self.length_mm)

    def moved(self, matrix: np.ndarray, shift: np.ndarray, number: int | None = None) -> Tooth:
        """Turned and scaled about its tip, then shifted."""
        scale = np.cbrt(np.linalg.det(matrix))
        field = self.field.moved(matrix, self.tip - matrix @ self.tip + shift)
        return Tooth(
            number or self.number, field, self.tip + shift, self.axes @ matrix.T / scale, self.length_mm * scale
        )


@dataclass(frozen=True)
class Jaw:
    """One person's mandible, laid rigidly on the mean, and the warp that completes the way there."""

    field: Field
    to_mean: Warp

    @property
    def whole(self) -> bool:
        """Half a mandible matches the mean only by a warp that would crush the head around it."""
        return bool(np.linalg.cond(self.to_mean.matrix) < 1.5)


@dataclass(frozen=True)
class Anatomy:
    jaw: Jaw
    """It gives the head its proportions, and the mandible its surface."""
    mandible: Field
    """A finer mandible, for the bone around the teeth and for detail that thick slices have lost."""
    canal: Field
    skull: Field
    spine: Field
    hyoid: Field
    teeth: list[Tooth]
    body: Field


@cache
def mean_mandible() -> Field:
    """The shipped prior, with its distances continued outwards."""
    image = sitk.ReadImage(SHIPPED / "mandible" / "prior.nrrd")
    grid, distance = Grid.of(image), sitk.GetArrayFromImage(image)
    return Field(grid, np.where(distance > 4, distance_to(distance < 0, grid) - 0.3, distance))


def body_around(bones: list[Field]) -> Field:
    """A lean person's skin: the bones, with the hollows between them filled, and a neck."""
    grid = Grid.around(np.array([(-130, -130, -170), (130, 220, 230)]), [3.0] * 3)
    solid = np.zeros(grid.shape, bool)
    for bone in bones:
        x, y, z = np.clip(grid.indices(bone.inside).round().astype(int), 0, np.array(grid.size) - 1).T
        solid[z, y, x] = True
    x, y, z = grid.points_of(np.ones(grid.shape, bool)).T.reshape(3, *grid.shape)
    solid |= (np.hypot(x, y - 55) < 46) & (z < 30) | (np.hypot(np.hypot(1.3 * x, y - 50), 1.2 * (z - 90)) < 85)
    closed = distance_to(distance_to(solid, grid) > 36, grid) > 30
    return Field.of_mask(closed, grid)
