"""Labelled heads on disk, from which patches are cut without reading the whole."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch

from maxfac.atomic import replacing
from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_tensor
from maxfac.simulation.fields import sample
from maxfac.simulation.head.scans import Head
from maxfac.training.losses import UNKNOWN

JAW, TEETH, BONE = 1, 2, 4
"""A label voxel is the sum of what it belongs to."""
UNSURE = 8
"""Times one of the above: whether the voxel belongs to that is not known."""


@dataclass(frozen=True)
class Volume:
    grid: Grid
    voxels: np.ndarray
    """[z, y, x], or [channel, z, y, x]."""

    @classmethod
    def of(cls, image: sitk.Image) -> Volume:
        return cls(Grid.of(image), sitk.GetArrayFromImage(image))

    @classmethod
    def open(cls, path: Path) -> Volume:
        origin, steps, size = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        return cls(Grid(np.array(origin), np.array(steps), tuple(size)), np.load(path, mmap_mode="r"))

    def save(self, path: Path) -> None:
        with replacing(path.with_suffix(".json")) as scratch:
            geometry = [self.grid.origin.tolist(), self.grid.steps.tolist(), self.grid.size]
            scratch.write_text(json.dumps(geometry), encoding="utf-8")
        with replacing(path) as scratch:
            np.save(scratch, self.voxels)

    def around(self, points: torch.Tensor) -> Volume:
        """The part that is needed to interpolate at points of shape (3, ...)."""
        low, high = torch.aminmax(points.flatten(1), dim=1)
        corners = Grid(np.array(low.tolist()), np.diag((high - low).tolist()), (2, 2, 2)).corners
        starts_and_stops = zip(self.grid.box_around(corners, 1), self.grid.shape, strict=True)
        box = tuple(slice(min(part.start, length - 2), max(part.stop, 2)) for part, length in starts_and_stops)
        return Volume(self.grid.part(box), self.voxels[..., box[0], box[1], box[2]])

    def at(self, points: torch.Tensor, outside: float = 0.0) -> torch.Tensor:
        """[channel, ...] values."""
        part = self.around(points)
        return sample(to_tensor(part.voxels).view(-1, *part.grid.shape) - outside, part.grid, points) + outside

    def targets_at(self, points: torch.Tensor, classes: tuple[int, ...]) -> torch.Tensor:
        """Each class's share of the voxel, for a volume of labels."""
        part = self.around(points)
        bits = [*classes, *(UNSURE * bit for bit in classes)] if part.voxels.max() >= UNSURE else classes
        values = sample(to_tensor(np.stack([part.voxels & bit > 0 for bit in bits])), part.grid, points)
        shares, unsure = values[: len(classes)], values[len(classes) :]
        return shares.masked_fill_(unsure > 0.5, UNKNOWN) if len(unsure) else shares


@dataclass(frozen=True)
class Case:
    folder: Path

    @cached_property
    def hu(self) -> Volume:
        return Volume.open(self.folder / "hu.npy")

    @cached_property
    def labels(self) -> Volume:
        return Volume.open(self.folder / "labels.npy")

    def save(self, scan: sitk.Image, labels: sitk.Image) -> None:
        Volume.of(labels).save(self.folder / "labels.npy")
        Volume.of(scan).save(self.folder / "hu.npy")

    def save_head(self, head: Head) -> None:
        labels = head.jaw * np.uint8(JAW) + head.teeth * np.uint8(TEETH) + head.bone * np.uint8(BONE)
        self.save(head.scan, head.grid.image(labels))

    @property
    def real(self) -> bool:
        return not self.folder.name.startswith("simulated")

    @property
    def complete(self) -> bool:
        return (self.folder / "hu.npy").exists()


def open_cases(folder: Path) -> list[Case]:
    return [Case(path.parent) for path in sorted(folder.glob("*/hu.npy"))]
