"""The few places in a result that are most worth a look."""

from typing import Any

import numpy as np

from maxfac.imaging.grid import Grid
from maxfac.imaging.scan import Scan

type Place = dict[str, Any]
"""`point`, in LPS millimetres, and `reason`."""

METAL_HU = 3050
_LEAST_METAL_MM3 = 30
_SURVEY_MM = 1.5
_UNSURE_LOGIT = 1.5
_SAMPLE_MM = 0.8


def places_among(points: np.ndarray, reason: str, count: int = 2, apart_mm: float = 24) -> list[Place]:
    """Where the points lie thickest."""
    found: list[Place] = []
    while len(points) and len(found) < count:
        _, cells, sizes = np.unique(points // (apart_mm / 4), axis=0, return_inverse=True, return_counts=True)
        own = points[cells.ravel() == sizes.argmax()]
        point = own[np.linalg.norm(own - own.mean(axis=0), axis=1).argmin()]
        found.append({"point": point.round(2).tolist(), "reason": reason})
        points = points[np.linalg.norm(points - point, axis=1) > apart_mm]
    return found


def places_in(mask: np.ndarray, grid: Grid, reason: str, count: int = 2, apart_mm: float = 24) -> list[Place]:
    return places_among(grid.points_of(mask)[:: np.count_nonzero(mask) // 50_000 + 1], reason, count, apart_mm)


def metal_in(mask: np.ndarray, grid: Grid, count: int = 2) -> list[Place]:
    return places_in(mask, grid, "Metal", count) if np.count_nonzero(mask) * grid.voxel_mm3 > _LEAST_METAL_MM3 else []


def metal_places(scan: Scan, within: Grid) -> list[Place]:
    grid = Grid.around(within.corners, [_SURVEY_MM] * 3)
    return metal_in(scan.hu_on(grid, 0.0) > METAL_HU, grid)


def doubts(logits: np.ndarray, grid: Grid, name: str, per_logit: float = 1, apart_mm: float = 24) -> list[Place]:
    """The network is unsure along every surface, so only where that band is thick counts."""
    x, y, z = strides = np.maximum(_SAMPLE_MM * apart_mm / 24 / grid.spacing, 1).round().astype(int)
    some = logits[::z, ::y, ::x]
    unsure = (some > -_UNSURE_LOGIT * per_logit) & (some < _UNSURE_LOGIT * per_logit)
    thick = unsure.copy()
    for axis in range(3):
        thick &= np.roll(unsure, 1, axis)
    sampled = Grid(grid.origin, grid.steps * strides, some.shape[::-1])
    return places_in(thick, sampled, f"The model is unsure of the {name}", 3, apart_mm)
