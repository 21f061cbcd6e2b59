"""The second step with an nnU-Net in place of SASeg."""

import numpy as np
from scipy import ndimage

from maxfac.errors import NotFoundError
from maxfac.imaging.region import Region
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.jobs.mandible.locator import NOT_FOUND, Located
from maxfac.jobs.mandible.outline import Outline, cleaned
from maxfac.jobs.seeds import Seeds
from maxfac.jobs.verdict import bone_points, consult
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

BY_ITSELF = "With a region of interest around the jaw, the chosen model looks for it by itself."
_ROLES = ("mandible", "canal", "lower teeth")
_SMALL_FIELD_MM = 110


def needs_locating(scan: Scan, region: Region | None) -> bool:
    """The model learned from more patients than our locator, so it alone judges what is small enough to see whole."""
    return region is None and bool((scan.grid.spacing * scan.grid.size).max() > _SMALL_FIELD_MM)


def nnunet_outline(
    scan: Scan, located: Located | None, region: Region | None, runtime: Runtime[NnUNet], progress: Progress
) -> Outline:
    """The model is also shown where the posed mean lies, in case the locator missed a part."""
    if located:
        likely = (located.logits.max(axis=0) > 0) | (located.shape > 0.5)
        points = located.grid.points_of(ndimage.binary_dilation(likely, iterations=2))
    else:
        points = bone_points(scan, region)
    if not len(points):
        raise NotFoundError(NOT_FOUND)
    verdict = consult(scan, points, _ROLES, runtime, progress)
    logits = np.stack([verdict.logits(*_ROLES), verdict.logits("lower teeth")])
    raw = Outline(verdict.grid, logits, scan.hu_on(verdict.grid, DARKEST_HU))
    return cleaned(raw, Seeds.of(likely, located.grid) if located else None)
