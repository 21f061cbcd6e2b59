"""The first step: where the jaw and the lower teeth are, in coarse voxels, with the mean mandible posed on them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from maxfac.errors import NotFoundError
from maxfac.imaging.grid import Box, Grid, bounding_box
from maxfac.imaging.region import Region
from maxfac.imaging.registration import Cloud
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.jobs.mandible.conventions import HU_PER_UNIT
from maxfac.jobs.mandible.prior import Prior
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

NOT_FOUND = "No mandible was found. Check that this is a CT or cone-beam CT which shows the lower jaw, and is upright."
ABSENT = -8.0
"""The logit where a network has not looked, or has been overruled."""

_BONE_HU = 200
_AIR_MM = 8
_CONTEXT_MM = 24
_JAW_REACH_MM = 130
_LEAST_MM3 = 800
_STRAY_MM = 7.0
_TOUCHING = np.ones((3, 3, 3), bool)


@dataclass(frozen=True)
class Located:
    grid: Grid
    logits: np.ndarray
    """[channel, z, y, x]."""
    shape: np.ndarray
    """The share of each voxel that the posed mean fills."""
    mismatch_mm: float
    """How unlike the mean the jaw is."""

    @property
    def guide(self) -> np.ndarray:
        """What SASeg is told: the jaw's and the teeth's probabilities, and the mean shape."""
        return np.concatenate([expit(self.logits), self.shape[None]])

    @property
    def teeth_ceiling(self) -> np.ndarray:
        """Logits that fall off above the lower teeth. Only a view in 3D can tell where metal crowns meet."""
        beside = ndimage.maximum_filter(self.logits[1], (1, 3, 3))
        return np.maximum(np.maximum.accumulate(beside[::-1])[::-1], self.logits[0])


def locate(scan: Scan, roi: Region | None, runtime: Runtime, prior: Prior, progress: Progress) -> Located:
    grid = Grid.around(scan.grid.corners, runtime.spacing_mm("locator"), _AIR_MM)
    if roi:
        grid = roi.surroundings(grid, scan.grid, _JAW_REACH_MM)
    hu = scan.hu_on(grid, DARKEST_HU)
    if not (hu > _BONE_HU).any():
        raise NotFoundError(NOT_FOUND)
    margin = int(_CONTEXT_MM / grid.spacing[0])
    box = bounding_box(hu > _BONE_HU, margin)
    grid, values = grid.part(box), hu[box] / HU_PER_UNIT
    logits = runtime.logits("locator", values, progress.part(0, 0.7))

    # A second opinion on the mirror image, around the likeliest jaw only.
    box = _surroundings(logits[0], grid, margin)
    mirrored = runtime.logits("locator", values[box][..., ::-1], progress.part(0.7, 0.95))[..., ::-1]
    grid, logits = grid.part(box), (logits[:, *box] + mirrored) / 2

    parts, weights = _parts(logits[0], grid)
    main = (weights > 0.15 * weights.max())[parts]
    posed, mismatch = prior.posed(_surface(np.where(main | (parts == 0), logits[0], ABSENT), grid, scan))
    distance = posed.distance_on(grid)
    # A small piece is a fragment if it lies where a mandible would be, or is joined to the jaw by teeth.
    pieces, count = ndimage.label(logits.max(axis=0) > 0, _TOUCHING)
    kept = np.array(ndimage.median(distance, pieces, np.arange(count + 1))) < _STRAY_MM
    kept[pieces[main]] = True
    logits[:, (pieces > 0) & ~kept[pieces]] = ABSENT
    return Located(grid, logits, expit(-1.5 * distance), mismatch)


def _parts(logits: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The connected parts, and each one's volume as weighted by the network's confidence."""
    parts, _ = ndimage.label(logits > 0, _TOUCHING)
    weights = np.bincount(parts.ravel(), np.tanh(logits.clip(min=0) / 2).ravel()) * grid.voxel_mm3
    if weights.max() < _LEAST_MM3:
        raise NotFoundError(NOT_FOUND)
    return parts, weights


def _surroundings(logits: np.ndarray, grid: Grid, margin: int) -> Box:
    parts, weights = _parts(logits, grid)
    points = grid.points_of((weights > _LEAST_MM3 / 10)[parts])
    centre = grid.points_of(parts == weights.argmax()).mean(axis=0)
    return grid.box_around(points[np.linalg.norm(points - centre, axis=1) < _JAW_REACH_MM], margin)


def _surface(logits: np.ndarray, grid: Grid, scan: Scan) -> Cloud:
    """Less where the scan cuts the bone."""
    cloud = Cloud.of_level(-logits.clip(-4, 4), grid)
    depth = Region.covered_by(scan.grid).depth_mm(cloud.points)
    inside = depth >= min(grid.spacing[0], np.median(depth))
    return Cloud(cloud.points[inside], cloud.normals[inside])
