"""What a job's first step found, to check the second step's pieces against."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from maxfac.imaging.grid import Grid


@dataclass(frozen=True)
class Seeds:
    points: np.ndarray
    each_mm3: float

    @classmethod
    def of(cls, mask: np.ndarray, grid: Grid) -> Seeds:
        return cls(grid.points_of(mask), grid.voxel_mm3)

    def within(self, pieces: np.ndarray, count: int, grid: Grid) -> np.ndarray:
        """The cubic millimetres of seed in each numbered piece, and at 0 in none."""
        indices = grid.indices(self.points).round().astype(int)
        x, y, z = indices[((indices >= 0) & (indices < grid.size)).all(axis=1)].T
        return np.bincount(pieces[z, y, x], minlength=count + 1) * self.each_mm3
