"""Whole simulated leg scans with their true labels, for the demo and for tests."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
import torch
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_array
from maxfac.simulation.canvas import Canvas, points_of, transform
from maxfac.simulation.leg.render import Findings, paint_leg
from maxfac.simulation.leg.shape import LegShape, procedural_leg
from maxfac.simulation.scanner import Scanner, regrid
from maxfac.structures import LEFT_FIBULA, RIGHT_FIBULA

_HALF_WIDTH_MM = 72


def simulate_legs(
    shape: LegShape | None = None,
    *,
    seed: int = 0,
    sides: Sequence[str] = ("left", "right"),
    heights_mm: tuple[float, float] = (-60, 410),
    roll_degrees: float = 0.0,
    scanner: Scanner = Scanner(pixel_mm=1.0, slice_mm=1.5),  # noqa: B008 - frozen
    findings: Findings = Findings(),  # noqa: B008
) -> tuple[sitk.Image, sitk.Image]:
    """A CT in HU and its labels, 1 for the left fibula and 2 for the right, with the true surface as their edge.

    `heights_mm` is the scanned range above the ankle joint. `roll_degrees` turns the toes outwards.
    """
    rng = np.random.default_rng(seed)
    spacing = np.array([scanner.pixel_mm, scanner.pixel_mm, min(scanner.slice_mm, 1.5 * scanner.pixel_mm)])
    size = np.array([2 * _HALF_WIDTH_MM, 2 * _HALF_WIDTH_MM + 16, np.ptp(heights_mm)]) // spacing
    grid = Grid.centred((0, 0, sum(heights_mm) / 2), np.diag(spacing), size)
    turn = Rotation.from_euler("z", -roll_degrees, degrees=True).as_matrix()
    images, masks = [], []
    for side in sorted(sides, reverse=True):  # x grows towards the patient's left
        canvas = Canvas(grid, rng)
        mirror = (1 if side == "left" else -1, 1, 1)
        fibula, _ = paint_leg(
            canvas, shape or procedural_leg(), transform(points_of(grid), turn * mirror, (5, 22, 0)), findings
        )
        hu, scanned = scanner.acquire(canvas)
        images.append(hu.round())
        masks.append((regrid(fibula, grid, scanned) < 0) * (LEFT_FIBULA if side == "left" else RIGHT_FIBULA).value)
    voxels, labels = (to_array(torch.cat(parts, dim=2)) for parts in (images, masks))
    both = Grid.centred((0, 0, sum(heights_mm) / 2), scanned.steps, voxels.shape[::-1])
    return both.image(voxels.astype(np.int16)), both.image(labels.astype(np.uint8))
