"""Things that share a scan with the legs and must not be taken for a fibula: trunk, forearms and the table."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.simulation.canvas import Canvas, ramp, transform
from maxfac.simulation.leg.bones import BoneTissue


def paint_trunk(canvas: Canvas, points: torch.Tensor) -> None:
    """Not anatomy, only its ingredients: gas, bright organs and vessels, flat bones, blocks and curved rods."""
    rng = canvas.rng
    x, y, _ = points
    skin = torch.hypot(x - rng.uniform(-120, 120), 1.3 * (y - rng.uniform(-60, 60))) - rng.uniform(130, 200)
    organs, sheets, extent = canvas.noise(rng.uniform(10, 25)), canvas.noise(45), canvas.noise(35)
    canvas.paint(skin, rng.uniform(-120, -70))
    canvas.paint(torch.maximum(skin + rng.uniform(5, 30), 8 * organs - 4), rng.uniform(20, 80))
    canvas.paint(torch.maximum(skin + 45, 8 * organs + 11), rng.choice([-950, rng.uniform(120, 700)]))
    canvas.paint(torch.maximum(skin + 30, _rod(canvas, points, 0.2) - rng.uniform(3, 11)), rng.uniform(60, 600))
    bone = torch.maximum(30 * sheets.abs() - rng.uniform(2, 14), 20 * extent + rng.uniform(0, 25))
    for _ in range(3):
        bone = torch.minimum(bone, _rod(canvas, points, 1.0) - rng.uniform(4, 13))
    BoneTissue(canvas, 0.0).paint(torch.maximum(bone, skin + 12), ramp(extent, -1, 2), rng.uniform(1.5, 4))


def _rod(canvas: Canvas, points: torch.Tensor, tilt: float) -> torch.Tensor:
    """Distance to a bent line through the canvas."""
    rng = canvas.rng
    turn = Rotation.from_rotvec(rng.normal(0, tilt, 3)).as_matrix()
    u, v, w = transform(points, turn, rng.normal(0, 35, 3))
    return torch.hypot(u + w * w * rng.normal(0, 0.004), v)


def paint_forearm(canvas: Canvas, points: torch.Tensor) -> None:
    """Two slender bones of about one size, each much like a fibula."""
    rng = canvas.rng
    turn = Rotation.from_rotvec(rng.normal(0, [0.2, 0.2, 3])).as_matrix()
    x, y, z = transform(points, turn, rng.normal(0, [15, 15, 50]))
    x, y = x + canvas.noise(25), y + canvas.noise(25)
    half_length = rng.uniform(105, 135)
    along = (z / half_length).clamp(-1.3, 1.3)
    muscle = torch.hypot(x, 1.2 * y) - rng.uniform(28, 38) - 7 * along
    canvas.paint(muscle - rng.uniform(2, 12), rng.uniform(-120, -70))
    canvas.paint(muscle, rng.uniform(30, 70))
    apart, radius = rng.uniform(10, 15) - 3 * along**2, rng.uniform(5, 8)
    radial, ulnar = (
        torch.hypot(x + side * apart, y * rng.uniform(0.85, 1.2))
        - radius
        - rng.uniform(3, 7) * ramp(side * along, 0.6, 1)
        for side in (-1, 1)
    )
    ends = (z.abs() - half_length).abs()  # a joint space, with wrist or elbow beyond it
    bone = torch.maximum(torch.minimum(radial, ulnar), 1.5 - ends)
    BoneTissue(canvas, 0.0).paint(bone, ramp(ends, 15, 60), rng.uniform(2, 3.8))


def paint_table(canvas: Canvas, points: torch.Tensor) -> None:
    """A curved shell, in air only."""
    rng = canvas.rng
    x, y, _ = points
    depth = y + (x - rng.uniform(-100, 100)) ** 2 / rng.uniform(500, 3000) - rng.uniform(30, 90)
    shell = ((depth - 8).abs() - 8).abs() - rng.uniform(0.5, 2)
    canvas.paint(torch.where(canvas.hu < -900, shell, np.inf), rng.uniform(-300, 900))
