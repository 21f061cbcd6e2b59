"""What a scanner does to the truth: blur, sampling, noise, artefacts and faults."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import Canvas, along_axes


def regrid(volume: torch.Tensor, source: Grid, target: Grid) -> torch.Tensor:
    """Interpolate linearly between two grids with the same axes."""
    return along_axes(volume, _interpolation(source, target))


def _interpolation(source: Grid, target: Grid) -> list[np.ndarray]:
    starts, strides = source.indices(target.origin), target.spacing / source.spacing
    return [
        np.maximum(0, 1 - np.abs(np.clip(start + stride * np.arange(new), 0, old - 1)[:, None] - np.arange(old)))
        for start, stride, old, new in zip(starts, strides, source.size, target.size, strict=True)
    ]


def blur_matrix(count: int, sigma_voxels: float) -> np.ndarray:
    offsets = np.arange(count)[:, None] - np.arange(count)
    if sigma_voxels < 0.7:  # a sampled Gaussian this narrow would blur too little
        weights = (offsets == 0) * (1 - sigma_voxels**2) + (np.abs(offsets) == 1) * sigma_voxels**2 / 2
    else:
        weights = np.exp(-0.5 * (offsets / sigma_voxels) ** 2) * (np.abs(offsets) < 4 * sigma_voxels)
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Scanner:
    pixel_mm: float = 0.8
    slice_mm: float = 1.0
    blur_mm: float = 0.5
    """Sigma of the point spread within a slice."""
    noise_hu: float = 15.0
    sharpening: float = 0.0
    """A bone kernel's overshoot, which darkens the tissue next to cortex."""
    shading_hu: float = 0.0
    """A cone beam's slow drift in grey value."""
    blank_slices: int = 0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Scanner:
        """Drawn from ranges wider than clinical scans show."""
        pixel = rng.uniform(0.3, 1.25)
        return cls(
            pixel_mm=pixel,
            slice_mm=rng.choice([0.6, 1.0, 1.0, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 3.3, 5.0]),
            blur_mm=max(0.3, pixel * rng.uniform(0.4, 0.9)),
            noise_hu=np.exp(rng.uniform(np.log(3), np.log(70))),
            sharpening=rng.uniform(0, 0.6) * (rng.random() < 0.3),
            shading_hu=rng.uniform(0, 130) * (rng.random() < 0.2),
            blank_slices=int(rng.choice([0, 1, 2], p=[0.88, 0.09, 0.03])),
        )

    def acquire(self, canvas: Canvas) -> tuple[torch.Tensor, Grid]:
        """The canvas as this scanner sees it, and that scan's grid, which is never finer than the canvas's."""
        rng, source = canvas.rng, canvas.grid
        strides = np.maximum(np.array([self.pixel_mm, self.pixel_mm, self.slice_mm]) / source.spacing, 1)
        grid = Grid.centred(source.corners.mean(axis=0), source.steps * strides, np.ceil(source.size / strides))
        blur_mm = np.array([self.blur_mm, self.blur_mm, 0.42 * self.slice_mm])
        sigmas = np.sqrt(np.maximum(blur_mm**2 - canvas.edge_mm**2, 0)) / source.spacing
        maps = [
            picks @ blur_matrix(count, sigma)
            for picks, count, sigma in zip(_interpolation(source, grid), source.size, sigmas, strict=True)
        ]
        scan = Canvas(grid, rng)
        hu = along_axes(canvas.hu, maps)
        if self.sharpening:
            widths = np.array([1.0, 1.0, 0.0]) / grid.spacing
            hu += self.sharpening * (
                hu - along_axes(hu, [blur_matrix(*pair) for pair in zip(grid.size, widths, strict=True)])
            )
        averaging = min(1.0, 1.2 / grid.spacing[0])
        hu += self.noise_hu * averaging * scan.noise([rng.uniform(0.5, 1.5), rng.uniform(0.5, 1.2), 0.5])
        if self.shading_hu:
            hu += self.shading_hu * scan.noise(rng.uniform(25, 70))
        if self.blank_slices:
            first = rng.integers(grid.size[2])
            hu[first : first + min(self.blank_slices, max(1, int(4 / grid.spacing[2])))] = float(
                rng.choice([-1024.0, -1024.0, 0.0])
            )
        return hu.clamp_(-1024, 3071), grid


def add_streaks(canvas: Canvas, metal: torch.Tensor) -> None:
    """Bright and dark rays from the metal in each slice. `metal` is the share of each voxel that it fills."""
    rng, (dx, dy, _) = canvas.rng, canvas.grid.spacing
    area = metal.sum(dim=(1, 2), keepdim=True) + 1e-3
    y, x = torch.arange(metal.shape[1])[:, None] * dy, torch.arange(metal.shape[2]) * dx
    y, x = (axis - (metal * axis).sum(dim=(1, 2), keepdim=True) / area for axis in (y, x))
    angle = torch.atan2(y, x)
    rays = torch.zeros_like(angle)
    for count in (2, *(2 * rng.integers(2, 14, 3))):
        drift = to_tensor(rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.25, len(metal))))
        rays += torch.cos(int(count) * angle + drift[:, None, None])
    strength = (area * dx * dy / 25).clamp(max=2) * rng.uniform(10, 130)
    canvas.hu += rays * strength * 12 / (8 + torch.hypot(y, x))
