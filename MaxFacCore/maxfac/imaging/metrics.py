"""Dice and surface distances, as MONAI defines them."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from maxfac.errors import MaxFacError
from maxfac.imaging.files import image_of
from maxfac.imaging.grid import Grid, bounding_box, long_axis


@dataclass(frozen=True)
class Scores:
    """Distances are None where either mask is empty."""

    dice: float
    asd_mm: float | None
    """The mean distance from each mask's border voxels to the other's."""
    hd95_mm: float | None
    """The larger of the two directions' 95th percentiles."""


def score(
    mask: np.ndarray, reference: np.ndarray, grid: Grid, *, ends_mm: float = 0.0, ignored: np.ndarray | None = None
) -> Scores:
    """Score a mask, leaving out `ignored` voxels and `ends_mm` at each end of the reference's long axis.

    Borders are found before anything is left out, so the cuts add no surfaces that agree for free.
    """
    if not mask.any() or not reference.any():
        return Scores(float(mask.any() == reference.any()), None, None)
    box = bounding_box(mask | reference, 1)
    mask, reference, grid = mask[box], reference[box], grid.part(box)
    counted = (mask | reference) if ignored is None else (mask | reference) & ~ignored[box]
    if ends_mm:
        points = grid.points_of(reference)
        axis = long_axis(points)
        along = grid.points_of(counted) @ axis
        counted[counted.copy()] = (along >= (points @ axis).min() + ends_mm) & (
            along <= (points @ axis).max() - ends_mm
        )
        if not counted.any():
            raise MaxFacError(f"Nothing is left of the reference without {ends_mm:g} mm at each end.")
    dice = 2 * np.sum(mask & reference & counted) / max(1, np.sum(mask & counted) + np.sum(reference & counted))
    borders = [part & ~ndimage.binary_erosion(part) for part in (mask, reference)]
    ways = [
        KDTree(grid.points_of(to)).query(grid.points_of(start & counted))[0] for start, to in (borders, borders[::-1])
    ]
    if not all(len(way) for way in ways):
        return Scores(float(dice), None, None)
    return Scores(float(dice), float(np.concatenate(ways).mean()), float(max(np.percentile(way, 95) for way in ways)))


def compare(
    labels: sitk.Image | str | Path,
    reference: sitk.Image | str | Path,
    *,
    ends_mm: float = 0.0,
    ignore: int | None = None,
) -> dict[int, dict[str, float | None]]:
    """Scores by label value. Voxels where the reference is `ignore` are left out."""
    labels, reference = image_of(labels), image_of(reference)
    grid = Grid.of(reference)
    if labels.GetSize() != grid.size or not np.allclose(Grid.of(labels).corners, grid.corners, atol=0.01):
        labels = sitk.Resample(labels, reference, sitk.Transform(), sitk.sitkNearestNeighbor)
    ours, theirs = sitk.GetArrayViewFromImage(labels), sitk.GetArrayViewFromImage(reference)
    values = np.union1d(ours[ours != 0], theirs[theirs != 0])
    if len(values) > 255 or (values % 1).any():
        raise MaxFacError("One of the images is a scan, not a label image. Compare two label images.")
    ignored = None if ignore is None else theirs == ignore
    return {
        int(value): asdict(score(ours == value, theirs == value, grid, ends_mm=ends_mm, ignored=ignored))
        for value in values
        if value != ignore
    }
