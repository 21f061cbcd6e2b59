"""Training patches from the simulator. Each is an image in HU and a (fibula, tibia) target."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.canvas import Canvas, points_of, transform
from maxfac.simulation.clutter import paint_forearm, paint_table, paint_trunk
from maxfac.simulation.leg.render import Findings, paint_leg
from maxfac.simulation.leg.shape import LegShape
from maxfac.simulation.scanner import Scanner, regrid

type Patch = tuple[torch.Tensor, torch.Tensor]


def random_pose(rng: np.random.Generator, tilt: float, turn: float, mirrored: float) -> np.ndarray:
    """A matrix from patch to anatomy. `tilt` and `turn` are deviations in degrees; `mirrored` is a probability."""
    angles = [*rng.normal(0, tilt, 2), rng.normal(0, turn) if rng.random() < 0.9 else rng.uniform(0, 360)]
    scale = rng.uniform(0.88, 1.15) if rng.random() < 0.88 else rng.uniform(1.15, 1.5)  # a child's bones look smaller
    mirror = (-1 if rng.random() < mirrored else 1, 1, 1)
    return Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * scale * rng.uniform(0.93, 1.07, 3) * mirror


def _scanned(canvas: Canvas, scanner: Scanner, distances: tuple[torch.Tensor, ...]) -> Patch:
    hu = regrid(*scanner.acquire(canvas), canvas.grid)
    return hu, torch.stack([canvas.cover(distance) for distance in distances])


def _inset_mm(scanner: Scanner) -> float:
    """How far labels lie outside dense bone: not at all in a sharp scan, else as in the real training scans."""
    return float(np.interp(scanner.blur_mm, [0.45, 0.75], [0.0, 0.35]))


def fine_patch(grid: Grid, legs: list[LegShape], rng: np.random.Generator, mirrored: float) -> Patch:
    """Close to a left fibula, and more often at its ends, which are the hard parts."""
    leg, canvas, scanner = legs[rng.integers(len(legs))], Canvas(grid, rng), Scanner.random(rng)
    bottom, top = leg.fibula_line[[0, -1], 2]
    beyond = rng.choice([bottom - rng.uniform(10, 50), top + rng.uniform(10, 60)], p=[0.7, 0.3])  # a grown crop
    places = [rng.uniform(bottom, top), rng.normal(bottom + 14, 16), rng.normal(top - 14, 15), beyond]
    z = rng.choice(places, p=[0.42, 0.24, 0.26, 0.08])
    centre = [*(np.interp(z, leg.fibula_line[:, 2], leg.fibula_line[:, n]) for n in (0, 1)), z]
    centre += rng.normal([-2, -1, 0], 5 if rng.random() < 0.85 else 15)
    points = transform(points_of(grid), random_pose(rng, 7, 25, mirrored), centre)
    return _scanned(canvas, scanner, paint_leg(canvas, leg, points, Findings.random(rng, z), _inset_mm(scanner)))


def coarse_patch(grid: Grid, legs: list[LegShape], rng: np.random.Generator, mirrored: float) -> Patch:
    """Anywhere from the hip to the toes, often with the other leg beside it."""
    leg, canvas = legs[rng.integers(len(legs))], Canvas(grid, rng)
    knee = leg.knee_mm
    z = rng.choice(
        [rng.uniform(0, knee), rng.normal(-25, 35), rng.normal(knee, 35), rng.uniform(knee, 800)],
        p=[0.4, 0.28, 0.22, 0.1],
    )
    centre = rng.normal([8, 14 + min(z + 10, 0) * 0.8, z], 18)
    pose = random_pose(rng, 11, 25, mirrored)
    if canvas.chance(0.04):
        pose = pose * (-1, 1, -1)  # upside down, so that such a scan is recognised and refused
    points = transform(points_of(grid), pose, centre)
    if canvas.chance(0.6):
        middle = -rng.uniform(40, 75) - rng.uniform(0, 0.06) * points[2]
        other = points[0] < middle
        points[0] = middle + (points[0] - middle).abs()
        points[2] += other * rng.normal(0, 8)
    distances = paint_leg(canvas, leg, points, Findings.random(rng, z))
    if canvas.chance(0.03):
        _mimic_mri(canvas)
        distances = (torch.full(grid.shape, 99.0),) * 2
    elif canvas.chance(0.4):
        paint_table(canvas, points_of(grid))
    return _scanned(canvas, _coarse_scanner(rng), distances)


def _mimic_mri(canvas: Canvas) -> None:
    """Dark cortex and bright fat, as calibration would leave them. The networks must find no bone in this."""
    rng = canvas.rng
    fat, muscle = (45, rng.uniform(-750, -200)) if canvas.chance(0.5) else (rng.uniform(200, 3000), 45)
    levels = [-1000, -500, -110, -60, 30, 150, 400]
    canvas.hu = to_tensor(np.interp(to_array(canvas.hu), levels, [-1000, -950, fat, fat, muscle, muscle, -920]))


def clutter_patch(grid: Grid, rng: np.random.Generator) -> Patch:
    canvas, points = Canvas(grid, rng), points_of(grid)
    (paint_trunk if canvas.chance(0.55) else paint_forearm)(canvas, points)
    return _scanned(canvas, _coarse_scanner(rng), (torch.full(grid.shape, 99.0),) * 2)


def _coarse_scanner(rng: np.random.Generator) -> Scanner:
    """The first step averages the scan down, which hides the kernel and adds blur of its own."""
    return replace(Scanner.random(rng), blur_mm=rng.uniform(0.9, 1.35), sharpening=0.0)
