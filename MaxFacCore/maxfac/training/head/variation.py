"""Differences between patients and between scanners, drawn afresh for each patch."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.simulation.canvas import Canvas, points_of, transform


def random_points(
    grid: Grid,
    centre: np.ndarray,
    rng: np.random.Generator,
    degrees: tuple[float, ...],
    scale: float,
    bend_mm: float,
    mirror: bool = True,
) -> torch.Tensor:
    """Where a patch's voxels fall in a scan. `degrees` are the deviations of the turns about x, y and z."""
    turn = Rotation.from_rotvec(rng.normal(0, degrees), degrees=True).as_matrix()
    stretch = scale * np.exp(rng.normal(0, 0.04, 3)) * (int(rng.choice([-1, 1])) if mirror else 1, 1, 1)
    points = transform(points_of(grid), turn * stretch, centre)
    canvas = Canvas(grid, rng)
    return points + bend_mm * torch.stack([canvas.noise(25) for _ in range(3)])


def miscalibrated(hu: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """As another tube voltage, or a cone beam calibrated from its own histogram, would show the same head."""
    spread = 1.0 if rng.random() < 0.6 else 0.25
    hu = hu + (np.exp(rng.normal(0, 0.2 * spread)) - 1) * (hu - 80).clamp(min=0)
    hu = (hu + 1000) * np.exp(rng.normal(0, 0.06 * spread)) - 1000 + abs(rng.normal(0, 25 * spread))
    return hu.clamp_(-1024, 3071 if rng.random() < 0.85 else rng.uniform(1700, 3000))
