"""Masks that users bring, and shapes in millimetres."""

from collections.abc import Callable

import numpy as np
import SimpleITK as sitk

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Box, Grid, bounding_box, resample

_MOST_LABELS = 255


def mask_on(mask: sitk.Image, scanned: Grid, margin: int = 0) -> tuple[np.ndarray, Box]:
    """What is not zero in a label image of any geometry, in the box of a scan's grid that holds it."""
    voxels = sitk.GetArrayViewFromImage(mask)
    if not voxels.any():
        raise MaxFacError("The mask is empty. Choose the segment or the file that holds the tooth.")
    used = bounding_box(voxels, 1)
    if len(np.unique(voxels[used][::3, ::3, ::3])) > _MOST_LABELS:
        raise MaxFacError("The mask is a scan, not a label image. Choose the segment or the file that holds the tooth.")
    own = Grid.of(mask).part(used)
    box = scanned.box_around(own.corners, margin + 1)
    if min(scanned.part(box).size) > 0:
        inside = resample(own.image((voxels[used] != 0).astype(np.uint8)), scanned.part(box), 0.0) >= 0.5
        if inside.any():
            return inside, box
    raise MaxFacError("The mask lies outside the scan. Use one that was made on this scan.")


def distance_to(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """Millimetres to the centre of the nearest voxel of a mask; zero within it."""
    image = grid.image(mask.astype(np.uint8))
    signed = sitk.SignedMaurerDistanceMap(image, squaredDistance=False, useImageSpacing=True)
    return sitk.GetArrayFromImage(signed).clip(min=0)


def signed_distance(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """Millimetres to a mask's surface, negative inside."""
    half = grid.spacing.min() / 2
    return np.where(mask, half - distance_to(~mask, grid), distance_to(mask, grid) - half)


def drop_specks(
    logits: np.ndarray, least_voxels: float, unwanted: Callable[[np.ndarray, Box], np.ndarray] | None = None
) -> None:
    """Turn the smaller positive pieces negative, in place; and those that `unwanted` picks of the numbered rest."""
    box = bounding_box(logits > 0)
    pieces = sitk.ConnectedComponent(sitk.GetImageFromArray((logits[box] > 0).view(np.uint8)), True)
    kept = sitk.RelabelComponent(pieces, minimumObjectSize=int(least_voxels), sortByObjectSize=False)
    numbers = sitk.GetArrayViewFromImage(kept)
    dropped = [0, *(unwanted(numbers, box) if unwanted else ())]
    for layer, own in zip(logits[box], numbers, strict=True):
        inside = layer > 0
        layer[inside] *= np.where(np.isin(own[inside], dropped), -1, 1)
