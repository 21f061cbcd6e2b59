"""A box in the patient: a region of interest, or the space that a scan covers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.grid import Grid


@dataclass(frozen=True)
class Region:
    frame: Grid
    """Two points a side: the box's corners."""

    @classmethod
    def from_points(cls, points: ArrayLike) -> Region:
        """From two opposite LPS corners or, for a turned box, one corner and the three next to it."""
        given = np.asarray(points, dtype=float)
        if given.shape in ((2, 3), (4, 3)) and np.isfinite(given).all():
            edges = np.diag(given[1] - given[0]) if len(given) == 2 else (given[1:] - given[0]).T
            if abs(np.linalg.det(edges)) > 1e-6:
                return cls(Grid(given[0], edges, (2, 2, 2)))
        raise MaxFacError("The region of interest is not a box. Give two opposite corners in LPS millimetres.")

    @classmethod
    def covered_by(cls, grid: Grid) -> Region:
        return cls(Grid(grid.points([-0.5] * 3), grid.steps * grid.size, (2, 2, 2)))

    def depth_mm(self, points: np.ndarray) -> np.ndarray:
        """How far inside each point lies; negative outside."""
        shares = self.frame.indices(points)
        return (np.minimum(shares, 1 - shares) * self.frame.spacing).min(axis=1)

    def surroundings(self, grid: Grid, scanned: Grid, margin_mm: float) -> Grid:
        """The part of a grid around this box."""
        part = grid.part(grid.box_around(self.frame.corners, int(margin_mm / grid.spacing.min())))
        if min(part.size) == 0 or min(scanned.part(scanned.box_around(part.corners)).size) == 0:
            raise NotFoundError("The region of interest lies outside the scan. Move it onto the bone.")
        return part

    def cut(self, logits: np.ndarray, grid: Grid) -> np.ndarray:
        """Logits that are positive only within this box."""
        cut = logits.copy()
        for level, layer in enumerate(cut):
            y, x = np.nonzero(layer > 0)
            outside = self.depth_mm(grid.points(np.stack([x, y, np.full_like(x, level)], axis=1))) < 0
            layer[y[outside], x[outside]] *= -1
        return cut
