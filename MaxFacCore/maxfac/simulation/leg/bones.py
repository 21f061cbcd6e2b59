"""One random individual's bones, made from a leg shape, and how bone looks in CT."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import Canvas, ramp, transform
from maxfac.simulation.leg.shape import LegShape

_LOWEST_MM, _HIGHEST_MM = -200, 1000


class Heights:
    """Spreads a function of the height along the leg over all voxels."""

    levels = np.arange(_LOWEST_MM, _HIGHEST_MM, 0.5)

    def __init__(self, z: torch.Tensor) -> None:
        self.z = z
        self._index = ((z - _LOWEST_MM) * 2).round_().clamp_(0, len(self.levels) - 1).int().flatten()

    def spread(self, values: np.ndarray) -> torch.Tensor:
        """From one value for each of `levels`."""
        return to_tensor(values).index_select(0, self._index).view(self.z.shape)

    def curve(self, heights: ArrayLike, values: ArrayLike) -> torch.Tensor:
        return self.spread(np.interp(self.levels, np.asarray(heights), np.asarray(values)))


@dataclass
class Bones:
    """Signed distances. `around_fibula` is the angle about the fibula's centre line, with 0 lateral."""

    fibula: torch.Tensor
    tibia: torch.Tensor
    thigh: torch.Tensor
    foot: torch.Tensor
    around_fibula: torch.Tensor
    crests: torch.Tensor
    """How far the fibula's surface stands out from its smooth core."""

    def all(self) -> torch.Tensor:
        return torch.minimum(torch.minimum(self.fibula, self.tibia), torch.minimum(self.thigh, self.foot))


def pose_bones(canvas: Canvas, shape: LegShape, points: torch.Tensor, heights: Heights) -> Bones:
    rng, line = canvas.rng, shape.fibula_line
    bottom, top = line[[0, -1], 2]
    # The head moves, mostly towards the tibia, whose surface then carves the joint's facet into it.
    stops = [30, (bottom + top) / 2, top - 40]
    head_shift, bow = rng.normal([2, 2, 0], [2.5, 2.5, 3]), rng.normal(0, [3, 3, 0])
    moved = points + torch.stack([heights.curve(stops, [0, bow[n], head_shift[n]]) for n in range(3)])
    angle = torch.atan2(*(moved[n] - heights.curve(line[:, 2], line[:, n]) for n in (1, 0)))
    shaft = heights.curve([15, 55, top - 70, top - 25], [0, 1, 1, 0.25])
    crests = _crests(canvas, angle, heights) * shaft
    bumps = canvas.noise(5) * heights.curve([0, top - 60, top - 25], [0.15, 0.1, rng.uniform(0.2, 1.1)])
    girth = heights.curve(
        [20, 90, top - 55, top - 20], [0, *rng.uniform(-1.3, 1.0) + rng.normal(0, 0.3, 2), rng.uniform(-1, 2.5)]
    )

    joint = rng.uniform(0.8, 3.0)
    tibia = shape.tibia.at(points) + bumps
    fibula = torch.maximum(shape.fibula.at(moved) - crests - girth + bumps, joint - tibia)
    ankle = np.array([0, 0, -18.0])
    flexion = Rotation.from_euler("x", -rng.uniform(-10, 40), degrees=True).as_matrix()
    in_foot = transform(points, flexion, ankle - flexion @ ankle)
    talus = shape.talus.at(in_foot)
    foot = torch.minimum(talus, torch.maximum(shape.foot.at(in_foot) - rng.uniform(-0.3, 0.8), joint - talus))
    foot = torch.maximum(foot, joint - torch.minimum(fibula, tibia))
    thigh = torch.maximum(shape.thigh.at(points), 1.5 * joint - tibia)
    return Bones(fibula, tibia, thigh, foot, angle, crests)


def _crests(canvas: Canvas, angle: torch.Tensor, heights: Heights) -> torch.Tensor:
    """Three or four slowly twisting borders with flat or hollow faces between them, which the smooth meshes lack."""
    rng = canvas.rng
    turn, count = np.linspace(0, 2 * np.pi, 256, endpoint=False), rng.integers(3, 5)
    profiles = np.zeros((2, len(turn)))
    for bearing in 2 * np.pi * (np.arange(count) + rng.normal(0, 0.15, count)) / count:
        ridge = np.exp(-(np.abs(np.angle(np.exp(1j * (turn - bearing))) / rng.uniform(0.2, 0.55)) ** 1.5))
        profiles += rng.uniform(0.3, 4.2, (2, 1)) * ridge
    if canvas.chance(0.4):  # one face is a deep groove
        groove = np.angle(np.exp(1j * (turn - bearing + np.pi / count))) / rng.uniform(0.35, 0.7)
        profiles -= rng.uniform(0, 3, (2, 1)) * np.exp(-(groove**2))
    profiles = (profiles - profiles.mean(axis=1, keepdims=True)) * min(1.0, rng.uniform(0.1, 1.6))
    twisted = angle + rng.uniform(0, 7) + heights.z * rng.normal(0, 0.006)
    index = (twisted * (256 / (2 * np.pi))).int().bitwise_and_(255).flatten()
    first, second = (to_tensor(profile).index_select(0, index).view(angle.shape) for profile in profiles)
    return first.lerp_(second, heights.curve(np.linspace(0, 400, 7), rng.random(7)))


class BoneTissue:
    """One individual's cortex and marrow."""

    def __init__(self, canvas: Canvas, inset_mm: float) -> None:
        rng = canvas.rng
        self._canvas = canvas
        self._inset_mm = inset_mm
        patches, grain = canvas.noise([7, 7, 10]), canvas.noise(rng.uniform(0.8, 2.2))
        self._cortex_hu = rng.uniform(1050, 2000) * (1 + 0.04 * patches)
        self._uneven = torch.exp(canvas.noise([6, 6, 14]) * rng.uniform(0.1, 0.25))
        self._shell_mm = torch.exp(canvas.noise(6) * rng.uniform(0.2, 0.6)) * rng.uniform(0.2, 0.95)
        level = rng.uniform(20, 430)
        self._spongy_hu = level + (40 + level * rng.uniform(0.05, 0.3)) * patches + rng.uniform(10, 70) * grain
        self._marrow_hu = rng.uniform(-110, 130) + rng.uniform(5, 40) * grain
        self._lining_hu = rng.uniform(0, 220)

    def paint(self, distance: torch.Tensor, shaft: torch.Tensor, cortex_mm: torch.Tensor | float) -> None:
        """`shaft` runs from 0 in spongy bone under a thin shell to 1 where a thick cortex holds marrow."""
        canvas = self._canvas
        thickness = torch.lerp(self._shell_mm, (cortex_mm * self._uneven).clamp_(min=0.9), shaft)
        outer = distance + self._inset_mm
        inner = outer + thickness
        core = torch.lerp(self._spongy_hu, self._marrow_hu, ramp(shaft, 0.05, 0.6)) + self._lining_hu * ramp(
            inner, -3, 0
        )
        solid = canvas.cover(outer)
        canvas.hu += solid * (self._cortex_hu - canvas.hu) + canvas.cover(inner) * (core - self._cortex_hu)


def paint_bones(canvas: Canvas, shape: LegShape, bones: Bones, heights: Heights, inset_mm: float) -> None:
    rng, knee, top = canvas.rng, shape.knee_mm, shape.fibula_line[-1, 2]
    tissue = BoneTissue(canvas, inset_mm)
    cortex = rng.uniform(1.4, 4.2)
    others = torch.minimum(bones.tibia, torch.minimum(bones.thigh, bones.foot))
    levels = [-110, -70, -45, 8, 40, 100, knee - 130, knee - 60, knee - 25, knee + 45, knee + 130]
    tissue.paint(
        others, heights.curve(levels, [0.3, 0.1, 0, 0, 0.25, 1, 1, 0.3, 0, 0, 1]), cortex * rng.uniform(1.2, 1.9)
    )
    levels = [
        rng.uniform(-10, 15),
        rng.uniform(35, 80),
        top - rng.uniform(70, 120),
        top - 42,
        top - rng.uniform(18, 34),
    ]
    tissue.paint(bones.fibula, heights.curve(levels, [0, 1, 1, 0.4, 0]), cortex + rng.uniform(0.2, 0.8) * bones.crests)
