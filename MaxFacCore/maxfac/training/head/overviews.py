"""Coarse 3D patches for the locator: radiotherapy scans, the cases, and legs as scans without a jaw."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage

from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.scan import BRIGHTEST_HU, DARKEST_HU
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.canvas import Canvas, points_of
from maxfac.training.head.cases import JAW, TEETH, UNSURE, Case, Volume
from maxfac.training.head.variation import miscalibrated, random_points
from maxfac.training.losses import UNKNOWN

SPACING_MM = 2.0
_SIZES = [(48, 48, 48), (64, 56, 32), (56, 48, 40), (40, 56, 48), (64, 48, 40)]


@dataclass(frozen=True)
class _Overview:
    volume: Volume
    """HU above air; the shares of jaw and teeth; and where each of those two is unknown."""
    jaw: np.ndarray
    bone: np.ndarray

    @classmethod
    def of(cls, image: sitk.Image, labels: Volume) -> _Overview:
        shrunk = sitk.BinShrink(image, [max(1, int(SPACING_MM / step + 0.01)) for step in image.GetSpacing()])
        hu = sitk.GetArrayFromImage(shrunk).clip(DARKEST_HU, BRIGHTEST_HU)
        box = bounding_box(hu > -900, 2)
        grid, hu = Grid.of(shrunk).part(box), hu[box]
        factors = np.maximum(grid.spacing / labels.grid.spacing + 0.01, 1).astype(int).tolist()
        layers = [hu + 1000]
        for bit in (JAW, TEETH, UNSURE * JAW, UNSURE * TEETH):
            share = sitk.BinShrink(labels.grid.image((labels.voxels & bit > 0) * np.uint8(255)), factors)
            layers.append(to_array(Volume.of(share).at(points_of(grid)))[0] / 255)
        volume = Volume(grid, np.stack(layers).astype(np.float16))
        return cls(volume, grid.points_of(layers[1] + layers[2] > 0.5), grid.points_of(hu > 250)[::7])


def _radiotherapy(path: Path) -> _Overview:
    """These labels leave out the crowns, so the teeth are unknown wherever they might stand."""
    image = sitk.ReadImage(path)
    labels = Volume.of(sitk.ReadImage(path.with_name(path.name.replace(".nii", "_label.nii"))))
    jaw = labels.voxels > 0
    near = ndimage.binary_dilation(jaw)
    for rise in range(1, int(18 / labels.grid.spacing[2])):
        near[rise:] |= ndimage.binary_dilation(jaw[:-rise]) if rise == 3 else jaw[:-rise]
    near &= sitk.GetArrayViewFromImage(image) > 300
    return _Overview.of(image, Volume(labels.grid, (JAW * jaw + UNSURE * TEETH * near).astype(np.uint8)))


def _leg(path: Path) -> _Overview:
    image = sitk.ReadImage(path)
    return _Overview.of(image, Volume(Grid.of(image), np.zeros(image.GetSize()[::-1], np.uint8)))


class OverviewBatches:
    def __init__(self, data: Path, cases: list[Case], batch: int, real_share: float) -> None:
        self._batch = batch
        self._real_share = real_share
        self._real = [_radiotherapy(path) for path in sorted(data.glob("head/train/openkbp/*[0-9].nii.gz"))]
        self._legs = [_leg(path) for path in sorted(data.glob("leg/train/*.nii.gz")) if "label" not in path.name]
        self._cases = [_Overview.of(case.hu.grid.image(case.hu.voxels), case.labels) for case in cases]

    def __call__(self, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        grid = Grid.centred((0, 0, 0), np.eye(3) * SPACING_MM, rng.choice(_SIZES))
        images, targets = zip(*(self._patch(grid, rng) for _ in range(self._batch)), strict=True)
        return torch.stack(images), torch.stack(targets)

    def _patch(self, grid: Grid, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        real = bool(self._real) and (rng.random() < self._real_share or not self._cases)
        group = self._legs if self._legs and rng.random() < 0.03 else self._real if real else self._cases
        overview = group[rng.integers(len(group))]
        places = overview.jaw if len(overview.jaw) and rng.random() < (0.8 if real else 0.93) else overview.bone
        centre = places[rng.integers(len(places))]
        if places is overview.jaw:
            centre = centre + rng.uniform(0, 0.8) * (places.mean(axis=0) - centre) + rng.normal((0, 0, 6), 8)
        scale = np.exp(rng.normal(0.02, 0.07))
        points = random_points(grid, centre, rng, (9, 4, 5), scale, rng.uniform(0, 1.2))
        values = overview.volume.at(points)
        hu, target = values[:1] - 1000, values[1:3].masked_fill(values[3:] > 0.2, UNKNOWN)
        canvas = Canvas(grid, rng)
        if group is self._cases and rng.random() < 0.15:
            hu = _coarsened(hu, rng)
            target[0].masked_fill_(_coarsened(target[:1].abs(), rng)[0] > 0.02, UNKNOWN)  # coarse labels are wider
        if not real or rng.random() < 0.5:
            hu = miscalibrated(hu + (hu > -500) * abs(rng.normal(0, 40)) * canvas.noise(rng.uniform(20, 60)), rng)
        if rng.random() < 0.15:
            x, y, z = points_of(grid) - to_tensor(rng.normal(0, 12, 3))[:, None, None, None]
            outside = (torch.hypot(x, y) > rng.uniform(25, 70)) | (z.abs() > rng.uniform(20, 50))
            hu[:, outside], target[:, outside] = -1000, 0
        return hu / 1000, target


def _coarsened(volume: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """As pixels of 3 to 5 mm would show it."""
    pixel = rng.uniform(3, 5)
    factors = (SPACING_MM / 2.5, SPACING_MM / pixel, SPACING_MM / pixel)
    small = torch.nn.functional.interpolate(volume[None], scale_factor=factors, mode="trilinear")
    return torch.nn.functional.interpolate(small, volume.shape[1:], mode="trilinear")[0]
