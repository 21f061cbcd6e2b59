"""The first step: where fibulas and tibias are, on a coarse LPS grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.region import Region
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.jobs.fibula.conventions import scale_hu
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

_BONE_HU = 150
_CONTEXT_MM = 60
"""How far the network looks beyond a region of interest, so that a box around a fibula need not hold its tibia."""
_MARGIN_MM = 20


@dataclass(frozen=True)
class Overview:
    grid: Grid
    hu: np.ndarray
    fibula: np.ndarray
    tibia: np.ndarray


def locate(scan: Scan, roi: Region | None, runtime: Runtime, approach: str, progress: Progress) -> Overview:
    grid = Grid.around(scan.grid.corners, runtime.spacing_mm(approach))
    if roi:
        grid = roi.surroundings(grid, scan.grid, _CONTEXT_MM)
    hu = scan.hu_on(grid, DARKEST_HU)
    masks = np.zeros((2, *hu.shape), bool)
    whole = [(np.ones((len(hu), 1, hu.shape[2]), bool), 1)]
    halves = _halves(hu, grid) if approach == "unilateral" else None
    parts = halves or whole
    for n, (own, direction) in enumerate(parts):
        bone = (hu > _BONE_HU) & own
        if not bone.any():
            continue
        box = bounding_box(bone, int(_MARGIN_MM / grid.spacing[0]))
        step = progress.part(n / len(parts), (n + 1) / len(parts))
        found = runtime.logits(approach, scale_hu(hu[box][..., ::direction]), step) > 0
        np.copyto(masks[:, *box], found[..., ::direction], where=own[box[0], :, box[2]])
    return Overview(grid, hu, masks[0], masks[1])


def body_cores(hu: np.ndarray, pixel_mm: float) -> tuple[np.ndarray, int]:
    """Label and count the body parts in a slice. Wearing away 15 mm parts legs that touch, and removes the table."""
    return ndimage.label(ndimage.distance_transform_edt(hu > -400) * pixel_mm > 15)


def _halves(hu: np.ndarray, grid: Grid) -> list[tuple[np.ndarray, int]] | None:
    """Split between two legs, wherever they lie: each one's [z, 1, x] mask, and -1 for the one to mirror.

    None if the scan shows no pair of limbs.
    """
    pixel_mm = float(grid.spacing[0])
    levels, splits = [], []
    for level in range(0, len(hu), 4):
        cores, count = body_cores(hu[level], pixel_mm)
        with_bone = np.unique(cores[(hu[level] > _BONE_HU) & (cores > 0)])
        if count >= 2 and len(with_bone) == 2:
            first, second = sorted((np.nonzero(cores == core)[1] for core in with_bone), key=np.mean)
            if first.max() < second.min():
                levels.append(level)
                splits.append((first.max() + second.min()) / 2)
    if len(levels) < 3:
        return None
    between = np.interp(np.arange(len(hu)), levels, ndimage.median_filter(splits, 9, mode="nearest"))
    left = np.arange(hu.shape[2]) >= between[:, None, None]
    return [(left, 1), (~left, -1)]
