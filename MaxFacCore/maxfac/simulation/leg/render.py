"""Paints a whole random leg."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from maxfac.simulation.canvas import Canvas
from maxfac.simulation.leg.bones import Heights, paint_bones, pose_bones
from maxfac.simulation.leg.shape import LegShape
from maxfac.simulation.leg.tissues import paint_metal, paint_soft_tissue, paint_vessels


@dataclass(frozen=True)
class Findings:
    """What is special about a leg. Heights are in the leg frame."""

    contrast: bool = False
    metal_at_mm: float | None = None
    gap_mm: tuple[float, float] | None = None
    """The fibula is missing between these heights: a fracture, or an earlier harvest."""

    @classmethod
    def random(cls, rng: np.random.Generator, near_mm: float) -> Findings:
        start = float(np.clip(near_mm + rng.uniform(-30, 30), 30, 290))
        length = rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(2), np.log(200)))
        end = float(np.clip(start + length, 25, 295))
        return cls(
            contrast=rng.random() < 0.55,
            metal_at_mm=near_mm + rng.uniform(-40, 40) if rng.random() < 0.2 else None,
            gap_mm=(min(start, end), max(start, end)) if rng.random() < 0.06 else None,
        )


def paint_leg(
    canvas: Canvas, shape: LegShape, points: torch.Tensor, findings: Findings, inset_mm: float = 0.0
) -> tuple[torch.Tensor, torch.Tensor]:
    """Paint a leg, given each voxel's position in the leg frame. Returns signed distances to its fibula and tibia.

    Dense bone starts `inset_mm` below the returned surfaces.
    """
    rng = canvas.rng
    wave, ripple = rng.uniform(0.5, 2.0), rng.uniform(0.1, 0.6)
    points = points + torch.stack(
        [wave * canvas.noise([30, 30, 50]) + ripple * canvas.noise([8, 8, 20]) for _ in range(3)]
    )
    points[1] -= (points[2] - shape.knee_mm - 20).clamp_(min=0) * rng.uniform(0, 0.4)  # the knee bends
    heights = Heights(points[2])
    bones = pose_bones(canvas, shape, points, heights)
    paint_soft_tissue(canvas, shape, points, heights, bones)
    paint_vessels(canvas, shape, points, heights, bones, contrast=findings.contrast)
    if findings.gap_mm:
        low, high = findings.gap_mm
        slanted = points[2] + rng.normal(0, 0.3) * (points[0] - 28)
        gap = canvas.cover((slanted - (low + high) / 2).abs() - (high - low) / 2) * canvas.cover(bones.fibula - 1.5)
        soft = canvas.hu.clone()
        paint_bones(canvas, shape, bones, heights, inset_mm)
        canvas.hu.lerp_(soft, gap)
        bones.fibula = torch.maximum(bones.fibula, (high - low) / 2 - (slanted - (low + high) / 2).abs())
    else:
        paint_bones(canvas, shape, bones, heights, inset_mm)
    if findings.metal_at_mm is not None:
        paint_metal(canvas, points, bones, findings.metal_at_mm)
    return bones.fibula, bones.tibia
