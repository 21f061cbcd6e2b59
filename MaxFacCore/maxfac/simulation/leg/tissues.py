"""Everything in a leg that is not bone: fat, muscle, vessels, a cast, and surgical metal."""

import numpy as np
import torch

from maxfac.simulation.canvas import Canvas, ramp
from maxfac.simulation.leg.bones import Bones, Heights
from maxfac.simulation.leg.shape import LegShape
from maxfac.simulation.scanner import add_streaks

# The outline of the muscles by height, as a share of the knee's: centre x, centre y, radius x, radius y, fat share.
_OUTLINE = np.array(
    [
        (-0.22, 4, 20, -25, -25, 0.3),
        (-0.12, 4, 14, 22, 30, 0.3),
        (0.03, 4, 10, 27, 32, 0.3),
        (0.20, 6, 14, 27, 30, 0.5),
        (0.40, 6, 22, 38, 38, 0.8),
        (0.65, 5, 31, 50, 49, 1.0),
        (0.85, 5, 27, 47, 46, 1.0),
        (1.00, 0, 16, 43, 42, 1.1),
        (1.20, 0, 12, 50, 52, 1.3),
        (1.60, -4, 10, 68, 70, 1.5),
        (2.30, -6, 10, 80, 82, 1.5),
    ]
)


def paint_soft_tissue(canvas: Canvas, shape: LegShape, points: torch.Tensor, heights: Heights, bones: Bones) -> None:
    rng, knee = canvas.rng, shape.knee_mm
    bulk = rng.uniform(0.78, 1.25)
    outline = _OUTLINE[:, 1:] * [1, bulk, bulk, bulk, np.exp(rng.uniform(np.log(2), np.log(24)))]
    outline[:, :4] += rng.normal(0, 2, (len(outline), 4))
    cx, cy, rx, ry, fat = (heights.curve(_OUTLINE[:, 0] * knee, column) for column in outline.T)
    bulges = canvas.noise([14, 14, 40])
    muscle = (
        torch.hypot(points[0] - cx, (points[1] - cy) * (rx / ry).nan_to_num_(1).clamp_(0.7, 1.3)) - rx + 1.5 * bulges
    )
    bone = bones.all()
    # Fields level off far from their bone, so only their near part may shape the skin.
    wrap = torch.where(bone < 12, bone - heights.curve([-50, -20], [rng.uniform(5, 8), rng.uniform(0, 2)]), 99.0)
    skin = torch.minimum(muscle - fat, wrap - fat.clamp(2, 3.5)) - 1

    if canvas.chance(0.08):
        canvas.paint((skin - rng.uniform(6, 12)).abs() - rng.uniform(1, 3.5), rng.uniform(300, 1200))
    fat_hu = rng.uniform(-125, -70) if canvas.chance(0.85) else rng.uniform(-60, 20)  # swollen
    muscle_hu = rng.uniform(20, 80)
    canvas.paint(skin, rng.uniform(-20, 70))
    canvas.paint(skin + 1.2, fat_hu + 8 * bulges)
    strands = canvas.noise([rng.uniform(3, 7), rng.uniform(3, 7), rng.uniform(8, 30)])
    near_joint = heights.curve([0.05 * knee, 0.25 * knee, 0.85 * knee, knee], [1, 0, 0, 1])
    marbling = ramp(strands + near_joint * rng.uniform(0.5, 2), 1.2, 2.0) * rng.uniform(0.3, 1)
    septa = ramp(bulges.abs(), 0.15, 0.0) * rng.uniform(0, 0.6)
    tendons = ramp(strands, -1, -1.6) * near_joint * rng.uniform(20, 90)
    flesh = muscle_hu + tendons + (fat_hu - muscle_hu) * torch.maximum(marbling, septa)
    canvas.paint(torch.maximum(torch.minimum(muscle, wrap), skin + 1.5), flesh)


def paint_vessels(
    canvas: Canvas, shape: LegShape, points: torch.Tensor, heights: Heights, bones: Bones, *, contrast: bool
) -> None:
    """The peroneal artery, which runs along the fibula, both tibial arteries and a vein; some with calcified walls."""
    rng, knee, line = canvas.rng, shape.knee_mm, shape.fibula_line
    calcified = canvas.chance(0.4 if contrast else 0.1)
    if not contrast and not calcified:
        return
    levels = np.linspace(-40, knee + 440, 22)
    fibula = np.stack([np.interp(levels, line[:, 2], line[:, n]) for n in (0, 1)], axis=1)
    joined = np.clip((levels - knee + 95) / 60, 0, 1)[:, None]
    distance = torch.full_like(heights.z, 99.0)
    for offset in ((-10, 3), (-3, -14), (-32, 8), (-8, 11)):
        path = (
            (fibula + offset + rng.normal(0, 2, 2)) * (1 - joined) + joined * (2, 38) + rng.normal(0, 1.5, fibula.shape)
        )
        radius = heights.curve(levels, rng.uniform(0.9, 2.4) + 1.8 * joined[:, 0])
        away = torch.hypot(*(points[n] - heights.curve(levels, path[:, n]) for n in (0, 1)))
        distance = torch.minimum(distance, away - radius)
    distance = torch.maximum(distance, rng.uniform(0.2, 1.2) - bones.all())
    distance = torch.where(canvas.hu > -300, distance, 99.0)
    if contrast:
        canvas.paint(distance, rng.uniform(180, 750))
    if calcified:
        plaques = canvas.noise([3, 3, 6]) * 0.7 + rng.uniform(-0.4, 0.8)
        canvas.paint(torch.maximum(distance, -distance - plaques.clamp_(-1, 1.2)), rng.uniform(600, 1500))


def paint_metal(canvas: Canvas, points: torch.Tensor, bones: Bones, middle_mm: float) -> None:
    """A plate on the fibula with screws through it, or a nail in the tibia."""
    rng, (x, y, z) = canvas.rng, points
    if canvas.chance(0.8):
        bearing, half_length = rng.normal(0.2, 0.6), rng.uniform(25, 70)
        aside = (torch.remainder(bones.around_fibula - bearing + np.pi, 2 * np.pi) - np.pi) * 8
        thickness = rng.uniform(1.2, 3.5)
        plate = torch.maximum(
            (bones.fibula - thickness / 2 - 0.2).abs() - thickness / 2, aside.abs() - rng.uniform(4, 6)
        )
        pitch = rng.uniform(12, 22)
        across = torch.sin(bones.around_fibula - bearing) * (bones.fibula + 7).clamp(min=0)
        screws = torch.hypot(across, torch.remainder(z, pitch) - pitch / 2) - rng.uniform(1.2, 1.8)
        distance = torch.minimum(plate, torch.maximum(screws, bones.fibula - rng.uniform(0.5, 2.5)))
        distance = torch.maximum(distance, (z - middle_mm).abs() - half_length)
    else:
        distance = torch.maximum(torch.hypot(x, y) - rng.uniform(4, 5.5), bones.tibia + 2)
    canvas.paint(distance, rng.uniform(2800, 8000))
    add_streaks(canvas, canvas.cover(distance))
