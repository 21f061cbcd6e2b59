"""The default method: one network outlines the tooth, its pulp and the lesion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid
from maxfac.jobs.ecr.calcification import calcification
from maxfac.jobs.ecr.confirming import NO_TOOTH, confirm
from maxfac.jobs.ecr.conventions import STRIDE
from maxfac.jobs.ecr.greys import Greys
from maxfac.jobs.ecr.tooth import Tooth
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

_MARGIN_MM = 2.5
_MIRRORS = [(), (1, 2), (1, 3), (2, 3)]
_SURE = 1.5
_SURE_MM3 = 0.5
"""A lesion must exceed that logit within this volume."""
_LEAST_PULP_MM3 = 0.15
_METAL = 1.9
_FAINT = 0.6
"""Streaks and noise do not darken dentine further than this, on the way from it at 1 to soft tissue at 0."""
_HUGE, _LONG_MM, _DENSE = 0.15, 9, 0.5
"""A lesion that is this share of the tooth, this long and this dense is far more likely its dentine."""
_WHOLE_MM, _END_MM = 16, 5
"""In a tooth of at least that length, what keeps this near to the biting surface or the apex is not cervical."""


@dataclass(frozen=True)
class Outline:
    """Logits, on a grid along the tooth's axes."""

    grid: Grid
    tooth: np.ndarray
    pulp: np.ndarray
    lesion: np.ndarray
    calcified: np.ndarray
    doubtful_mm3: float
    """What looked like lesion, but was too small or too unsure to report."""
    metal: bool


def outline(image: sitk.Image, given: Tooth, runtime: Runtime, progress: Progress) -> Outline:
    around = Grid.around(given.points, runtime.spacing_mm("lesion"), _MARGIN_MM, given.axes)
    grid = Grid.anchored(given.points.mean(axis=0), STRIDE, around)
    greys = Greys.of(image, grid)
    hint = given.on(grid) * greys.scanned
    soft, dentine = greys.anchors_of(hint > 0.5)
    confirm(image, given, greys, (soft, dentine), runtime)
    scaled = greys.scaled((soft, dentine))
    logits = _averaged(np.stack([scaled, hint]), runtime, progress)
    taken = logits[2] > 0
    huge = taken.sum() > _HUGE * hint.sum() and taken.any(axis=(1, 2)).sum() * grid.spacing[2] > _LONG_MM
    if huge and np.median(scaled[taken]) > _DENSE:  # enamel or a filling set the scale
        scaled = greys.scaled((soft, np.median(greys.voxels[taken & greys.scanned])))
        logits = _averaged(np.stack([scaled, hint]), runtime, Progress())
    logits[:, ~ndimage.binary_dilation(greys.scanned)] = -5
    tooth, pulp, lesion = logits

    parts, _ = ndimage.label((tooth > 0) | (lesion > 0) | (pulp > 0))
    ours = np.bincount(parts.ravel(), hint.ravel()) > 0.5 * np.bincount(parts.ravel())
    solid = ndimage.binary_fill_holes(ours[parts] & (parts > 0))
    if not solid.any():
        raise MaxFacError(NO_TOOTH)
    tooth = np.where(solid == (tooth > 0), tooth, -tooth)
    pulp, lesion = np.minimum(pulp, pulp - lesion), np.minimum(lesion, lesion - pulp)
    _keep(pulp, solid, pulp > 0, _LEAST_PULP_MM3 / grid.voxel_mm3)
    shadowed = ndimage.binary_dilation(scaled > _METAL, iterations=3)  # metal darkens the dentine next to it
    sure, levels = (lesion > _SURE) & ~shadowed, np.flatnonzero(solid.any(axis=(1, 2)))
    if len(levels) * grid.spacing[2] > _WHOLE_MM:
        end = round(_END_MM / grid.spacing[2])
        sure[: levels[end]] = sure[levels[-end] :] = False
    doubtful = _keep(lesion, solid, sure, _SURE_MM3 / grid.voxel_mm3)
    if (lesion > 0).any() and np.percentile(ndimage.gaussian_filter(scaled, 1)[lesion > 0], 10) > _FAINT:
        doubtful = int(np.count_nonzero(lesion > 0))
        lesion[lesion > 0] = -1  # unsure, and so among the places to check
    metal = np.count_nonzero(scaled[solid] > _METAL) * grid.voxel_mm3 > 3
    calcified = np.minimum(calcification(scaled, lesion > 0), lesion)
    return Outline(grid, tooth, pulp, lesion, calcified, doubtful * grid.voxel_mm3, bool(metal))


def _averaged(inputs: np.ndarray, runtime: Runtime, progress: Progress) -> np.ndarray:
    steps = np.linspace(0, 1, len(_MIRRORS) + 1)
    mirrored = (
        np.flip(runtime.logits("lesion", np.flip(inputs, axes), progress.part(*steps[n : n + 2])), axes)
        for n, axes in enumerate(_MIRRORS)
    )
    return np.mean(list(mirrored), axis=0)


def _keep(logits: np.ndarray, solid: np.ndarray, sure: np.ndarray, least: float) -> int:
    """Drop, in place, the parts with too few sure voxels in the tooth. Returns the size of the largest such part."""
    parts, _ = ndimage.label((logits > 0) & solid, np.ones((3, 3, 3)))
    kept = np.bincount(parts.ravel(), sure.ravel()) >= least
    kept[0] = False
    logits[(logits > 0) & ~kept[parts]] *= -1
    return int(np.bincount(parts.ravel())[1:][~kept[1:]].max(initial=0))
