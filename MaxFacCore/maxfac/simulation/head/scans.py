"""Whole simulated head scans with their true labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
import torch

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_array
from maxfac.simulation.canvas import Canvas, points_of
from maxfac.simulation.head.anatomy import Anatomy
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.pose import Pose
from maxfac.simulation.head.skeleton import Skeleton
from maxfac.simulation.head.tissues import paint_tissues
from maxfac.simulation.scanner import Scanner, regrid
from maxfac.simulation.spots import Spots
from maxfac.simulation.xray import Beam

_COARSE_MM = 1.8
_NEAR_MM = 2.6


@dataclass(frozen=True)
class Protocol:
    """How a head is scanned. The mandible is near the origin."""

    scanner: Scanner = Scanner(pixel_mm=0.5, slice_mm=0.5, blur_mm=0.35, noise_hu=50, shading_hu=50)  # noqa: RUF009
    beam: Beam = Beam(scatter=0.2, truncation=0.5)  # noqa: RUF009
    width_mm: float = 160.0
    height_mm: float = 110.0
    centre: tuple[float, ...] = (0.0, 5.0, 8.0)
    tilt_degrees: tuple[float, ...] = (0.0, 0.0, 0.0)
    round_field: bool = True

    @classmethod
    def random(cls, rng: np.random.Generator) -> Protocol:
        """A cone-beam CT with a small, a medium or a large field, or a medical CT."""
        kind = rng.choice(4, p=[0.14, 0.22, 0.32, 0.32])
        cone = bool(kind < 3)
        pixel = rng.uniform(*[(0.27, 0.33), (0.38, 0.45), (0.48, 0.56), (0.62, 1.2)][kind])
        width = rng.uniform(*[(50, 70), (85, 115), (135, 160), (170, 200)][kind])
        height = rng.uniform(*[(40, 55), (55, 80), (85, 110), (125, 160)][kind])
        side = rng.choice([-1, 1])
        centres = [(side * 20, -22, 0), (side * 48, 35, 33)] if kind == 0 else [(0, -15, -2), (side * 28, 12, 18)]
        centre = centres[int(rng.random() < 0.3)] if kind < 2 else (0, 5, 9) if cone else (0, 25, 12)
        scanner = Scanner(
            pixel_mm=pixel,
            slice_mm=pixel if cone else rng.choice([pixel, pixel, 1.25, 1.5, 2.0, 2.5, 3.0]),
            blur_mm=rng.uniform(0.2, 0.55) if cone else pixel * rng.uniform(0.45, 0.9),
            noise_hu=np.exp(rng.uniform(*np.log((20, 140) if cone else (5, 50)))),
            sharpening=rng.uniform(0, 0.7) * (rng.random() < 0.3),
            shading_hu=rng.uniform(10, 110) * cone,
        )
        middle = tuple(rng.normal(np.array(centre), 5))
        return cls(scanner, Beam.random(rng, cone), width, height, middle, tuple(rng.normal(0, [9, 3, 4])), cone)

    @property
    def grid(self) -> Grid:
        """What the head is painted on."""
        step = self.scanner.pixel_mm
        size = np.array([self.width_mm, self.width_mm, self.height_mm]) // step
        return Grid.centred(self.centre, step * np.eye(3), size)

    def scan(self, canvas: Canvas, metal: torch.Tensor) -> sitk.Image:
        self.beam.expose(canvas, metal)
        canvas.hu.clamp_(-2500, 12000)
        hu, grid = self.scanner.acquire(canvas)
        hu[:, self.outside(grid)] = -1024
        return grid.image(to_array(hu.round()).astype(np.int16))

    def outside(self, grid: Grid) -> torch.Tensor:
        """The pixels of a slice that lie beyond the field."""
        y, x = ((torch.arange(count) - (count - 1) / 2) * grid.spacing[0] for count in grid.shape[1:])
        return (torch.hypot(y[:, None], x) > self.width_mm / 2) & self.round_field


@dataclass(frozen=True)
class Head:
    scan: sitk.Image
    grid: Grid
    """Of the true masks: the scan's own, unless that has thicker slices than pixels."""
    jaw: np.ndarray
    """The solid mandible, with the roots that stand in it."""
    teeth: np.ndarray
    """The lower teeth, with their fillings, crowns and implants."""
    bone: np.ndarray
    """All bones, solid, and all teeth. Brackets, wires and plates are not part of it."""

    @property
    def mandible_labels(self) -> sitk.Image:
        return self.grid.image(np.where(self.teeth, 2, self.jaw).astype(np.uint8))

    @property
    def bone_labels(self) -> sitk.Image:
        return self.grid.image(self.bone.astype(np.uint8))


def simulate_head(
    anatomy: Anatomy, findings: Findings, protocol: Protocol, rng: np.random.Generator, own_share: float = 1.0
) -> Head:
    """For `own_share`, see `Skeleton`."""
    canvas = Canvas(protocol.grid, rng)
    pose = Pose(canvas.grid, anatomy.jaw, findings, np.array(protocol.tilt_degrees), rng)
    skeleton = Skeleton(anatomy, findings, own_share, rng)

    coarse = Grid.around(canvas.grid.corners, [_COARSE_MM] * 3)
    places = pose.places(points_of(coarse))
    nearness = skeleton.nearness(places)
    paint_tissues(canvas, coarse, places, nearness, anatomy, findings)

    spots = Spots(canvas, regrid(nearness, coarse, canvas.grid) < _NEAR_MM + canvas.edge_mm)
    painted = skeleton.paint(spots, pose.places(spots.points))
    spots.spread(spots.hu, canvas.hu)
    seen = ~protocol.outside(canvas.grid)
    masks = (np.from_dlpack(spots.spread(mask) & seen) for mask in (painted.jaw, painted.teeth, painted.bone))
    return Head(protocol.scan(canvas, spots.spread(painted.metal)), canvas.grid, *masks)
