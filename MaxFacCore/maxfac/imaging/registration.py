"""Laying one surface on another, by iterated closest points that must also face the same way."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from maxfac.imaging.grid import Grid

_FACING_MM = 4.0
"""What a unit of difference between normals counts for. It keeps the two faces of a thin bone apart."""


@dataclass(frozen=True)
class Warp:
    """An affine map, plus Gaussian bumps around some centres."""

    matrix: np.ndarray = field(default_factory=lambda: np.eye(3))
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    centres: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    moves: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    width_mm: float = 1.0

    def __call__(self, points: ArrayLike) -> np.ndarray:
        return np.asarray(points) @ self.matrix.T + self.offset + self._bumps(points) @ self.moves

    def _bumps(self, points: ArrayLike) -> np.ndarray:
        return np.exp(-0.5 * cdist(points, self.centres, "sqeuclidean") / self.width_mm**2)

    @classmethod
    def similar(cls, sources: np.ndarray, targets: np.ndarray) -> Warp:
        """The turn, shift and scale of ordinary Procrustes analysis."""
        a, b = sources - sources.mean(axis=0), targets - targets.mean(axis=0)
        left, _, right = np.linalg.svd(b.T @ a)
        matrix = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right * np.sqrt((b**2).sum() / (a**2).sum())
        return cls(matrix, targets.mean(axis=0) - matrix @ sources.mean(axis=0))

    @classmethod
    def affine(cls, sources: np.ndarray, targets: np.ndarray, stiffness_mm: float = 0.0) -> Warp:
        """Along directions in which the points spread less than `stiffness_mm`, the map tends to a similarity.

        Where they do so in all directions, its scale tends to 1.
        """
        a, b = sources - sources.mean(axis=0), targets - targets.mean(axis=0)
        turn = cls.similar(sources, targets).matrix
        pull = stiffness_mm**2 * len(a)
        turn /= np.cbrt(np.linalg.det(turn)) ** (pull / (pull + np.sum(a**2)))
        matrix = (b.T @ a + pull * turn) @ np.linalg.inv(a.T @ a + pull * np.eye(3))
        return cls(matrix, targets.mean(axis=0) - matrix @ sources.mean(axis=0))

    @classmethod
    def elastic(cls, sources: np.ndarray, targets: np.ndarray, width_mm: float, stiffness: float) -> Warp:
        cells = np.unique(np.round(sources / width_mm), axis=0, return_index=True)[1]
        warp = replace(
            cls.affine(sources, targets), centres=sources[cells], moves=0 * sources[cells], width_mm=width_mm
        )
        bumps = warp._bumps(sources)
        normal = bumps.T @ bumps + stiffness * len(sources) * np.eye(len(cells))
        return replace(warp, moves=np.linalg.solve(normal, bumps.T @ (targets - warp(sources))))


@dataclass(frozen=True)
class Cloud:
    """Points on a surface, with outward unit normals."""

    points: np.ndarray
    normals: np.ndarray

    @classmethod
    def of_level(cls, values: np.ndarray, grid: Grid) -> Cloud:
        """Where smooth values, negative inside, cross zero. The faces of the grid are not part of the surface."""
        inside = values < 0
        border = inside & ~ndimage.binary_erosion(inside, border_value=1)
        slopes = np.stack([slope[border] for slope in np.gradient(values)[::-1]], axis=1) @ np.linalg.inv(grid.steps)
        steepness = np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-9
        depth = np.minimum(-values[border][:, None] / steepness, grid.spacing.max())
        return cls(grid.points_of(border) + depth * slopes / steepness, slopes / steepness)

    def thinned(self, count: int) -> Cloud:
        picks = np.random.default_rng(0).permutation(len(self.points))[:count]
        return Cloud(self.points[picks], self.normals[picks])

    def warped(self, warp: Warp) -> Cloud:
        normals = self.normals @ np.linalg.inv(warp.matrix)
        return Cloud(warp(self.points), normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9))

    def match(self, other: Cloud) -> tuple[np.ndarray, np.ndarray]:
        """For each of the other cloud's points: how unlike this cloud's best match it is, in mm, and its index."""
        return self._tree.query(other._keys)

    @property
    def _keys(self) -> np.ndarray:
        return np.hstack([self.points, _FACING_MM * self.normals])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._keys)


def fit_part(part: Cloud, whole: Cloud, start: Warp, rounds: int) -> tuple[Warp, float]:
    """The nearly rigid map that lays a part of a shape on the whole, and the mean mismatch that is left."""
    warp = start
    for _ in range(rounds):
        mismatch, nearest = whole.match(part.warped(warp))
        warp = Warp.affine(part.points, whole.points[nearest], 8.0)
    return warp, float(mismatch.mean())


def fit_whole(moving: Cloud, fixed: Cloud, widths_mm: tuple[float, ...] = (25, 12), count: int = 1500) -> Warp:
    """The map between two upright examples of one shape: affine, then elastic at each width in turn."""
    some, others = moving.thinned(count), fixed.thinned(count)
    low, high, to_low, to_high = (np.quantile(c.points, q, axis=0) for c in (moving, fixed) for q in (0.02, 0.98))
    scales = (to_high - to_low) / (high - low)
    warp = Warp(np.diag(scales), to_low - scales * low)
    for width in [None] * 10 + [width for width in widths_mm for _ in range(4)]:
        moved = some.warped(warp)
        sources = np.vstack([some.points, some.points[moved.match(others)[1]]])
        targets = np.vstack([fixed.points[fixed.match(moved)[1]], others.points])
        warp = Warp.elastic(sources, targets, width, 2e-4) if width else Warp.affine(sources, targets)
    return warp
