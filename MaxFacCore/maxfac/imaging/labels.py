"""A job's result: a label image that carries how it was made."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from maxfac.imaging.grid import Box, Grid, bounding_box
from maxfac.structures import STRUCTURES, TOOTH_JOBS, Structure, named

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
    names: dict[str, str] = field(default_factory=dict)
    """By label value, where the model decides what the labels are."""

    places: list[dict[str, Any]] = field(default_factory=list)
    """Where to look first: a `point` in LPS millimetres, and the `reason`."""

    @property
    def unit(self) -> tuple[str, int]:
        """Of volumes, and its cubic millimetres."""
        return ("mm3", 1) if self.job in TOOTH_JOBS else ("ml", 1000)

    @property
    def structures(self) -> Sequence[Structure]:
        return STRUCTURES.get(self.job) or named({int(value): name for value, name in self.names.items()})

    def attach(self, labels: sitk.Image) -> sitk.Image:
        """Store it, and log its notices."""
        self.warn()
        return self.store(labels)

    def store(self, labels: sitk.Image) -> sitk.Image:
        labels.SetMetaData(_KEY, json.dumps(asdict(self)))
        return labels

    def warn(self) -> None:
        for notice in self.notices:
            logging.getLogger("maxfac").warning(notice)

    @classmethod
    def of(cls, labels: sitk.Image) -> Record:
        return cls(**json.loads(labels.GetMetaData(_KEY)))

    @classmethod
    def in_header(cls, header: dict[str, str]) -> Record | None:
        return cls(**json.loads(header[_KEY])) if _KEY in header else None

    @classmethod
    def in_tags(cls, job: str, tags: dict[str, str]) -> Record:
        """As much as a segment's tags hold."""
        version = tags.get("DICOM.SegmentAlgorithmName", "").removeprefix("MaxFac ")
        options, notices = json.loads(tags.get("MaxFac.options", "{}")), json.loads(tags.get("MaxFac.notices", "[]"))
        return cls(job, version, tags.get("MaxFac.model", ""), "", options, notices)

    def segment_tags(self) -> dict[str, str]:
        """Tags outlive a `.seg.nrrd` file, which drops a node's attributes. Slicer cuts a value at the first `|`."""
        tags = {
            "MaxFac.model": self.model,
            "MaxFac.options": json.dumps(self.options),
            "MaxFac.notices": json.dumps(self.notices),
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


def masks_of(labels: sitk.Image) -> tuple[Grid, Iterator[tuple[Structure, np.ndarray]]]:
    """The structures that a result holds, one at a time, on the smallest part of its grid that holds them all."""
    import SimpleITK as sitk

    voxels = sitk.GetArrayViewFromImage(labels)
    box = bounding_box(voxels)
    held = voxels[box].copy()  # the view would not keep the image alive
    masks = ((structure, held == structure.value) for structure in Record.of(labels).structures)
    return Grid.of(labels).part(box), (pair for pair in masks if pair[1].any())
