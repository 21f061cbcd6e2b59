"""Training patches from real scans: labelled legs, and scans that show no fibula."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import Canvas, points_of, transform
from maxfac.simulation.fields import sample
from maxfac.training.fibula.simulated import Patch, random_pose
from maxfac.training.losses import UNKNOWN

_LEFT, _RIGHT, _UNSCORED = 1, 2, 255


@dataclass(frozen=True)
class RealScan:
    grid: Grid
    volumes: torch.Tensor
    """HU above air, the fibula, and where the label is unknown."""
    bone: np.ndarray
    fibula: np.ndarray
    right: bool

    @classmethod
    def read(cls, path: Path, label: Path | None, spacing_mm: float) -> RealScan:
        """Without a label the scan is taken to show neither fibula nor tibia."""
        image = sitk.ReadImage(path, sitk.sitkFloat32)
        labels = sitk.GetArrayFromImage(sitk.ReadImage(label)) if label else np.zeros(image.GetSize()[::-1])
        grid, hu, fibula = Grid.of(image), sitk.GetArrayFromImage(image), np.isin(labels, (_LEFT, _RIGHT))
        if spacing_mm > 2 * grid.spacing[0]:
            hu = sitk.GetArrayFromImage(sitk.DiscreteGaussian(image, (0.3 * spacing_mm) ** 2))
        volumes = to_tensor(np.stack([hu + 1000, fibula, labels == _UNSCORED]))
        return cls(
            grid, volumes, grid.points_of(hu > 200)[::20], grid.points_of(fibula), bool((labels == _RIGHT).any())
        )

    def patch(self, grid: Grid, rng: np.random.Generator, mirrored: float, on_fibula: float) -> Patch:
        """`on_fibula` is the probability of centring on the fibula rather than on any bone."""
        places = self.fibula if len(self.fibula) and rng.random() < on_fibula else self.bone
        # Of all the bones in a head scan, the shoulder looks most like a knee; it is also the most lateral.
        picks = places[rng.integers(len(places), size=1 if len(self.fibula) else rng.choice([1, 25]))]
        centre = picks[np.argmax(picks[:, 0] * rng.choice([-1, 1]))] + rng.normal(0, 6 * grid.spacing)
        pose = random_pose(rng, 7, 25, 1 - mirrored if self.right else mirrored)
        hu, fibula, unknown = sample(self.volumes, self.grid, transform(points_of(grid), pose, centre))
        hu += rng.uniform(0, 20) * Canvas(grid, rng).noise(0.8) - 1000
        fibula[unknown > 0] = UNKNOWN
        tibia = torch.where(hu > -300, UNKNOWN, 0.0) if len(self.fibula) else torch.zeros_like(hu)
        return hu, torch.stack([fibula, tibia])


def read_legs(data: Path, spacing_mm: float) -> list[RealScan]:
    labels = sorted((data / "leg" / "train").glob("*_label.nii.gz"))
    return [RealScan.read(label.with_name(label.name.replace("_label", "")), label, spacing_mm) for label in labels]


def read_heads(data: Path, spacing_mm: float) -> list[RealScan]:
    """Real bone that is no fibula: skulls, spines, clavicles and ribs."""
    folder = data / "head" / "train"
    paths = [*sorted(folder.glob("*.nii.gz")) * 10, *sorted(folder.glob("openkbp/*[0-9].nii.gz"))[:60]]
    scans = {path: RealScan.read(path, None, spacing_mm) for path in set(paths)}
    return [scans[path] for path in paths]
