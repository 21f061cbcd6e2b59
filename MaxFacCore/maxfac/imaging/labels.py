"""A job's result: a label image that carries how it was made."""

from __future__ import annotations

import json
import logging
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from maxfac.imaging.grid import Box, Grid, bounding_box
from maxfac.structures import STRUCTURES, Structure

if TYPE_CHECKING:
    import SimpleITK as sitk

_KEY = "MaxFac"


@dataclass(frozen=True)
class Record:
    job: str
    version: str
    model: str
    device: str
    options: dict[str, str]
    notices: list[str]
    """What the user should know before trusting the result. They hold no patient identifiers."""
    figures: dict[str, Any] = field(default_factory=dict)
    """What the job measured that the labels do not show."""

    def attach(self, labels: sitk.Image) -> sitk.Image:
        labels.SetMetaData(_KEY, json.dumps(asdict(self)))
        self.warn()
        return labels

    def warn(self) -> None:
        for notice in self.notices:
            logging.getLogger("maxfac").warning(notice)

    @classmethod
    def of(cls, labels: sitk.Image) -> Record:
        return cls(**json.loads(labels.GetMetaData(_KEY)))

    def segment_tags(self) -> dict[str, str]:
        """Tags outlive a `.seg.nrrd` file, which drops a node's attributes. Slicer cuts a value at the first `|`."""
        tags = {
            "MaxFac.model": self.model,
            "MaxFac.options": json.dumps(self.options),
            "DICOM.SegmentAlgorithmType": "AUTOMATIC",
            "DICOM.SegmentAlgorithmName": f"MaxFac {self.version}",
        }
        return {key: value.replace("|", "/") for key, value in tags.items()}


def embedded(part: np.ndarray, box: Box, grid: Grid) -> sitk.Image:
    """An image on the grid, with [z, y, x] or [z, y, x, channel] values in one box and zero elsewhere."""
    import SimpleITK as sitk

    piece = sitk.GetImageFromArray(part, isVector=part.ndim == 4)
    whole = sitk.Image(grid.size, piece.GetPixelID(), piece.GetNumberOfComponentsPerPixel())
    whole[box[::-1]] = piece
    return grid.place(whole)


def masks_of(labels: sitk.Image) -> tuple[Grid, dict[Structure, np.ndarray]]:
    """The structures that a result holds, on the smallest part of its grid that holds them all."""
    import SimpleITK as sitk

    voxels = sitk.GetArrayViewFromImage(labels)
    box = bounding_box(voxels) if voxels.any() else (slice(0, 1),) * 3
    structures = STRUCTURES[Record.of(labels).job]
    return Grid.of(labels).part(box), {s: mask for s in structures if (mask := voxels[box] == s.value).any()}
