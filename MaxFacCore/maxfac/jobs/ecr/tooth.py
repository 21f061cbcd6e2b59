"""A tooth as a solid: where it is, how it lies, and whether it is one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from maxfac.imaging.grid import Grid, bounding_box, resample

if TYPE_CHECKING:
    import SimpleITK as sitk

_STEP_MM = 0.25
_MOST_MM3 = 2600
_MOST_MM = (17, 20, 38)
"""Depth, width and length, above those of the largest teeth."""


@dataclass(frozen=True)
class Tooth:
    grid: Grid
    share: np.ndarray
    """Of each voxel, from 0 to 1."""

    @classmethod
    def of(cls, mask: sitk.Image) -> Tooth:
        """With fine voxels merged."""
        import SimpleITK as sitk

        factors = np.clip(_STEP_MM / np.array(mask.GetSpacing()), 1, mask.GetSize()).astype(int)
        merged = sitk.BinShrink(mask * 255, factors.tolist())
        return cls(Grid.of(merged), sitk.GetArrayFromImage(merged) / np.float32(255))

    @cached_property
    def points(self) -> np.ndarray:
        return self.grid.points_of(self.share > 0.5)

    @cached_property
    def axes(self) -> np.ndarray:
        return axes_of(self.points)

    @property
    def volume_mm3(self) -> float:
        return float(np.count_nonzero(self.share > 0.5) * self.grid.voxel_mm3)

    @property
    def single(self) -> bool:
        """Whether it is small enough to be one tooth."""
        return self.volume_mm3 < _MOST_MM3 and bool((np.ptp(self.points @ self.axes, axis=0) < _MOST_MM).all())

    def on(self, grid: Grid) -> np.ndarray:
        return resample(self.grid.image(self.share), grid, 0.0)


def axes_of(points: np.ndarray) -> np.ndarray:
    """Columns: the directions of least to greatest spread. Each points to the slimmer end, so the last to the apex."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    return axes * np.where(((centred @ axes) ** 3).sum(axis=0) < 0, -1, 1)


def is_cut(tooth: np.ndarray, grid: Grid, scanned: Grid) -> bool:
    """Whether the scan's edge cuts more than a square millimetre of a tooth, which is on part of the scan's grid."""
    box = bounding_box(tooth)
    first, last = scanned.indices(grid.part(box).corners[[0, -1]]).round()[:, ::-1]
    for axis, (length, step) in enumerate(zip(scanned.shape, scanned.spacing[::-1], strict=True)):
        for end, at_edge in ((0, first[axis] <= 0), (-1, last[axis] >= length - 1)):
            if at_edge and np.count_nonzero(tooth[box].take(end, axis)) * grid.voxel_mm3 / step > 1:
                return True
    return False
