"""An anatomy that needs no data: the mean mandible, with teeth, a skull and a spine made of simple solids."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch

from maxfac.imaging.grid import Grid
from maxfac.imaging.registration import Warp
from maxfac.networks.tensors import to_array
from maxfac.simulation.canvas import ellipsoid, points_of, ramp, rounded, transform, tube
from maxfac.simulation.fields import Field
from maxfac.simulation.head.anatomy import Anatomy, Jaw, Tooth, body_around, mean_mandible

_ARCH = np.array([(0, -44.5, 5), (9, -42.5, 5), (15, -37, 5), (20, -25, 5.5), (27, 0, 9)])
"""The lower teeth's tips, on the left."""
# From the midline: width along the arch, depth across it, and length.
_TEETH_MM: dict[str, list[tuple[float, ...]]] = {
    "lower": [(5.3, 5.8, 21), (5.8, 6.2, 22), (6.8, 7.5, 25), (7, 7.5, 22), (7, 8, 22), (11, 10.5, 20), (10, 10, 19)],
    "upper": [(8.5, 7, 23), (6.5, 6, 22), (7.5, 8, 26), (7, 9, 21), (6.7, 9, 21), (10, 11, 20), (9, 11, 19)],
}


@cache
def procedural_head() -> Anatomy:
    mandible = mean_mandible()
    teeth = [tooth for jaw in _TEETH_MM for side in (1, -1) for tooth in _quadrant(jaw, side)]
    skull, spine = _field(_skull, (-90, -75, 0), (90, 160, 175), 1.2), _field(_spine, (-45, 25, -125), (45, 110, 50))
    hyoid = _field(
        lambda p: tube(p, [(0, -8, -38), (12, -2, -37), (19, 24, -30)]) - 2.2, (-35, -25, -55), (35, 40, -15)
    )
    course = [(23, -30, -17), (29, -16, -16), (38, 3, -8), (44, 16, 8)]
    canal = _field(lambda p: tube(p, course) - 1.4, (-55, -40, -28), (55, 26, 18))
    body = body_around([mandible, skull, hyoid, *(tooth.field for tooth in teeth)])
    return Anatomy(Jaw(mandible, Warp()), mandible, canal, skull, spine, hyoid, teeth, body)


def _field(
    shape: Callable[[torch.Tensor], torch.Tensor], low: tuple[int, ...], high: tuple[int, ...], step_mm: float = 1.0
) -> Field:
    """`shape` describes the left half."""
    grid = Grid.around(np.array([low, high]), [step_mm] * 3)
    points = points_of(grid)
    points[0].abs_()
    return Field(grid, to_array(shape(points)))


def _skull(points: torch.Tensor) -> torch.Tensor:
    _, _, z = points
    cranium = (ellipsoid(points, (0, 52, 98), (70, 90, 62)).clamp(min=-9) + 2.5).abs() - 2.5
    sinus = ellipsoid(points, (24, -17, 43), (17, 20, 19)).abs() - 0.8
    palate = torch.maximum(ellipsoid(points, (0, -17, 8), (26, 30, 19)).abs() - 1.6, 17 - z)
    arch = tube(points, [(38, -22, 48), (56, -8, 48), (63, 15, 48), (58, 38, 49)]) - 3
    base = tube(points, [(56, 30, 49), (50, 44, 51), (50, 64, 38), (14, 48, 48), (0, 34, 56)]) - 6
    orbit = tube(points, [(8, -40, 56), (40, -26, 54), (46, -18, 80), (12, -36, 88), (3, -44, 66)]) - 3.5
    return torch.stack([cranium, sinus, palate, arch, base, orbit]).amin(0)


def _spine(points: torch.Tensor) -> torch.Tensor:
    x, y, z = points
    level = (z % 17 - 8.5).abs()
    bodies = rounded(torch.hypot(x / 1.3, y - 50) - 8, level - 6.5, 3.0)
    arches = torch.hypot(torch.hypot(x / 1.2, y - 68) - 11, level / 1.6) - 2.8
    return torch.maximum(torch.minimum(bodies, arches), (z + 38).abs() - 72)


def _quadrant(jaw: str, side: int) -> list[Tooth]:
    lower = jaw == "lower"
    arch = _ARCH * (side, 1, 1) if lower else _ARCH * (1.07 * side, 1.05, 1) + (0, 0, -0.4)
    ways = np.r_[0, np.cumsum(np.linalg.norm(np.diff(arch, axis=0), axis=1))]
    teeth, way = [], 0.0
    for place, (width, depth, length) in enumerate(_TEETH_MM[jaw], 1):
        start, tip, end = np.stack([np.interp(way + width * np.array([0, 0.5, 1]), ways, axis) for axis in arch.T], 1)
        way += width
        along = (end - start) * (1, 1, 0) / np.linalg.norm((end - start)[:2])
        out = np.cross(along, (0, 0, side))
        lean = (0.25 if place > 5 else -0.15 * (place < 4)) if lower else -0.45 * (place < 4)
        axis = lean * out + (0, 0, -1 if lower else 1)
        axis /= np.linalg.norm(axis)
        axes = np.stack([along, out - (out @ axis) * axis, axis])
        grid = Grid.around(np.array([tip, tip + length * axis]), [0.5] * 3, 11)
        distance = _tooth(transform(points_of(grid), axes, -axes @ tip), width, depth, length, place)
        quadrant = (3 if side > 0 else 4) if lower else (2 if side > 0 else 1)
        teeth.append(Tooth(10 * quadrant + place, Field(grid, to_array(distance)), tip, axes, length))
    return teeth


def _tooth(points: torch.Tensor, width: float, depth: float, length: float, place: int) -> torch.Tensor:
    along, out, down = points
    taper = 1 - 0.22 * ramp(down, 4, 9) - 0.5 * ramp(down, 9, length) ** 2
    across = depth * (taper - 0.7 * ramp(down, 7, 0) * (place < 4))
    if place > 5:  # two roots
        fork = ramp(down, 9, 13)
        along, taper = along.abs() - 0.24 * width * fork, taper * (1 - 0.5 * fork)
    radius = torch.minimum(width * taper, across) / 2
    side = (torch.hypot(2 * along / (width * taper), 2 * out / across) - 1) * radius
    return rounded(side, (down - length / 2).abs() - length / 2, 2.0)
