"""Rigid registration of two scans on one tooth, wherever it lies in each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid
from maxfac.imaging.masks import signed_distance
from maxfac.imaging.registration import Warp
from maxfac.jobs.ecr.greys import Greys
from maxfac.jobs.ecr.tooth import Tooth
from maxfac.jobs.ecr.visit import Visit

_STEP_MM = 0.25
_MARGIN_MM = 3
_SPINS = 6
_LEAST_SHARED = 0.5
"""Of the later tooth, that the earlier scan must hold."""
_MISMATCH_MM = 0.2
"""The mean distance between the two surfaces, above which they are not of one tooth."""


@dataclass(frozen=True)
class View:
    """A tooth in one scan. The fields are its signed distance, and its grey with dentine at 1 and soft tissue at 0."""

    tooth: Tooth
    grid: Grid
    fields: np.ndarray
    scanned: np.ndarray

    @classmethod
    def of(cls, visit: Visit) -> View:
        tooth = Tooth.of(visit.grid.image((visit.labels > 0).view(np.uint8)))
        grid = Grid.around(tooth.points, [_STEP_MM] * 3, _MARGIN_MM)
        greys, solid = Greys.of(visit.image, grid), tooth.on(grid) > 0.5
        distance, grey = signed_distance(solid, grid), greys.scaled(greys.anchors_of(solid))
        soft = min(np.percentile(grey[solid], 1), 0.7)
        fields = ndimage.gaussian_filter(np.stack([distance, (grey - soft) / (1 - soft)], dtype=float), (0, 1, 1, 1))
        return cls(tooth, grid, fields, ndimage.binary_erosion(greys.scanned, iterations=3, border_value=1))

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fields, and whether the scan holds each point."""
        places = self.grid.indices(points)[:, ::-1].T
        values = [ndimage.map_coordinates(field, places, order=1, mode="nearest") for field in self.fields]
        return np.array(values), ndimage.map_coordinates(self.scanned, places, order=0, mode="nearest")


def align(later: View, earlier: View) -> tuple[Warp, float]:
    """The move from the later scan's places to the earlier's, and the mean distance left between the surfaces.

    Roots are nearly round, so the search starts from several turns about the long axis. Of two that fit alike,
    the smaller is taken.
    """
    rng = np.random.default_rng(0)
    points = rng.permutation(later.grid.points_of((later.fields[0] < 0.5) & later.scanned))[:8000]
    wanted, middle = later.at(points)[0], later.tooth.points.mean(axis=0)

    def moved(motion: np.ndarray) -> Warp:
        matrix = Rotation.from_rotvec(motion[:3]).as_matrix()
        return Warp(matrix, motion[3:] - matrix @ middle)

    def residuals(motion: np.ndarray, count: int, by_shape: float) -> np.ndarray:
        values, seen = earlier.at(moved(motion)(points[:count]))
        return np.where(seen, (values - wanted[:, :count]) * [[by_shape], [1]], 0).ravel()

    def fit(motion: np.ndarray, count: int, by_shape: float) -> tuple[float, np.ndarray]:
        best = least_squares(
            residuals,
            motion,
            loss="soft_l1",
            f_scale=0.1,
            x_scale=[0.1] * 3 + [1] * 3,
            max_nfev=25,
            args=(count, by_shape),
        )
        shared = earlier.at(moved(best.x)(points[:count]))[1].mean()
        return best.cost / shared**2 if shared > _LEAST_SHARED else np.inf, best.x

    ours, theirs = (view.tooth.axes * (np.linalg.det(view.tooth.axes), 1, 1) for view in (later, earlier))
    spins = [
        Rotation.from_euler("xz", (flip, spin))
        for flip in (0, np.pi)
        for spin in np.arange(_SPINS) * 2 * np.pi / _SPINS
    ]
    turns = [np.zeros(3), *(Rotation.from_matrix(theirs @ spin.as_matrix() @ ours.T).as_rotvec() for spin in spins)]
    starts = [np.r_[turn, earlier.tooth.points.mean(axis=0)] for turn in turns] + [np.r_[0, 0, 0, middle]]
    fits = [fit(start, 800, 0.5) for start in starts]
    rough = min(fits, key=lambda one: one[0] * (1 + 0.03 * Rotation.from_rotvec(one[1][:3]).magnitude()))[1]
    warp = moved(fit(rough, len(points), 0.15)[1])

    surface = later.grid.points_of((np.abs(later.fields[0]) < _STEP_MM / 2) & later.scanned)
    values, seen = earlier.at(warp(surface))
    mismatch = (
        float(np.abs(values[0] - later.at(surface)[0][0])[seen].mean()) if seen.mean() > _LEAST_SHARED else np.inf
    )
    if not mismatch < _MISMATCH_MM:
        raise MaxFacError(
            "The two teeth do not match. Check that both results are of the same tooth, and outline it whole."
        )
    return warp, mismatch
