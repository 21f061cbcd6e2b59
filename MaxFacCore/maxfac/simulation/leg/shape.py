"""The bones of one left leg, and a procedural leg that needs no data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator

from maxfac.imaging.grid import Grid
from maxfac.simulation.fields import FAR_MM, Field


def centre_line(bone: Field) -> np.ndarray:
    """The centre of each axial section of an upright field, as rows of (x, y, z) from the bottom up."""
    inside = bone.distance < 0
    levels = np.flatnonzero(inside.any(axis=(1, 2)))
    return bone.grid.points([(*np.argwhere(inside[k]).mean(axis=0)[::-1], k) for k in levels])


@dataclass(frozen=True)
class LegShape:
    """All fields are in the leg frame. `thigh` holds femur and patella; `foot` the bones beyond the talus."""

    fibula: Field
    tibia: Field
    thigh: Field
    talus: Field
    foot: Field

    @cached_property
    def fibula_line(self) -> np.ndarray:
        return centre_line(self.fibula)

    @cached_property
    def tibia_line(self) -> np.ndarray:
        return centre_line(self.tibia)

    @property
    def knee_mm(self) -> float:
        return float(self.tibia_line[-1, 2])


Sections = Sequence[tuple[float, float, float, float, float]]
"""Elliptical sections from the bottom up: z, centre x, centre y, radius x, radius y."""

# fmt: off
_FIBULA: Sections = [
    (-24, 27, 13, 1, 2), (-19, 27, 12, 5, 8), (-7, 26, 11, 8, 12), (8, 24, 12, 8, 10), (35, 22, 14, 6, 7),
    (90, 24, 18, 5.5, 7), (180, 28, 24, 6, 7.5), (270, 31, 27, 5.5, 6.5), (305, 32, 28, 6, 6.5),
    (328, 32, 28, 12, 12), (340, 33, 29, 10, 10), (349, 35, 33, 1, 1),
]
_TIBIA: Sections = [
    (0, -2, 0, 14, 12), (2, -2, 0, 21, 17), (10, -2, 0, 23, 19), (35, -1, 0, 16, 15), (90, 0, 0, 11, 12),
    (180, 0, 0, 11.5, 14), (270, 0, 0, 14, 18), (315, 0, 1, 22, 22), (345, 1, 4, 35, 25), (360, 1, 4, 36, 25),
    (365, 1, 4, 26, 18),
]
_MALLEOLUS: Sections = [(-13, -22, -4, 1, 2), (-7, -21, -4, 5, 9), (5, -18, -3, 7, 12), (22, -10, -1, 4, 6)]
_FEMUR: Sections = [
    (369, 0, 6, 24, 12), (376, 0, 6, 35, 24), (395, 0, 6, 38, 29), (425, 0, 0, 26, 19), (480, 3, -3, 15, 15),
    (620, 14, -8, 13, 14), (760, 30, 0, 16, 16), (800, 20, 0, 30, 20), (815, 10, 0, 8, 8),
]
_PATELLA: Sections = [(385, 2, -36, 2, 1), (395, 2, -37, 17, 8), (412, 2, -36, 20, 9), (425, 2, -33, 3, 2)]
_TALUS: Sections = [(-34, 0, -8, 8, 12), (-26, 0, -8, 19, 28), (-12, 1, -3, 16, 22), (-3, 1, 0, 13, 9)]
_HEEL: Sections = [(-76, 6, 26, 5, 8), (-66, 6, 14, 16, 32), (-48, 7, 8, 18, 38), (-37, 5, 4, 9, 16)]
_MIDFOOT: Sections = [(-66, 6, -56, 10, 8), (-55, 4, -56, 26, 20), (-38, -2, -52, 19, 14), (-28, -4, -47, 6, 4)]
# fmt: on


def _stack(*bones: Sections, spacing_mm: float) -> Field:
    rows = np.concatenate([np.array(sections) for sections in bones])
    extremes = [np.c_[rows[:, 1:3] + sign * rows[:, 3:5], rows[:, 0]] for sign in (-1, 1)]
    grid = Grid.around(np.concatenate(extremes), [spacing_mm] * 3, FAR_MM)
    x, y, z = (grid.origin[n] + spacing_mm * np.arange(grid.size[n], dtype=np.float32) for n in range(3))
    distance = np.full(grid.shape, FAR_MM, np.float32)
    for sections in bones:
        table = np.array(sections)
        bottom, top = table[[0, -1], 0]
        cx, cy, rx, ry = PchipInterpolator(table[:, 0], table[:, 1:])(np.clip(z, bottom, top)).T[:, :, None, None]
        u, v = (x - cx) / rx + 1e-6, (y[:, None] - cy) / ry
        reach = np.hypot(u, v)
        side = (reach - 1) * reach / np.hypot(u / rx, v / ry)
        distance = np.minimum(distance, np.maximum(side, np.maximum(bottom - z, z - top)[:, None, None]))
    return Field(grid, distance.astype(np.float32))


@cache
def procedural_leg() -> LegShape:
    """A leg of stacked ellipses with an adult's proportions. The shipped models were not trained on it."""
    rays: list[Sections] = [
        [(-76, 1.5 * x, -132, 2, 8), (-69, 1.4 * x, -122, 5, 24), (-58, x, -98, 5, 20), (-48, x, -82, 2, 4)]
        for x in (-18, -6, 6, 18, 30)
    ]
    return LegShape(
        fibula=_stack(_FIBULA, spacing_mm=1.0),
        tibia=_stack(_TIBIA, _MALLEOLUS, spacing_mm=1.5),
        thigh=_stack(_FEMUR, _PATELLA, spacing_mm=2.0),
        talus=_stack(_TALUS, spacing_mm=1.5),
        foot=_stack(_HEEL, _MIDFOOT, *rays, spacing_mm=2.0),
    )
