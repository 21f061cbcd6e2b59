"""A head rest or a table. In a slice it looks like thin bone, but it stands in air and is less dense than cortex."""

import numpy as np
from scipy import ndimage

from maxfac.imaging.grid import Grid
from maxfac.imaging.scan import Scan
from maxfac.jobs.seeds import Seeds

_STEP_MM = 2.0
_AROUND = 7
"""Steps a side."""
_SOLID_HU = -400
_LEAST_BODY_SHARE = 0.45
_DENSEST_HU = 900
_LEAST_MM3 = 100
"""A smaller piece in air may be part of the nasal septum."""


def supports(pieces: np.ndarray, grid: Grid, scan: Scan) -> np.ndarray:
    """The numbers of the pieces that are mostly so."""
    coarse = Grid.around(grid.corners, [_STEP_MM] * 3)
    hu = scan.hu_on(coarse, None)
    solid = hu > _SOLID_HU
    body = np.array([ndimage.binary_fill_holes(level) for level in solid], np.float32)  # with its sinuses
    apart = ndimage.uniform_filter(body, _AROUND) < _LEAST_BODY_SHARE
    apart &= ndimage.maximum_filter(hu, _AROUND) < _DENSEST_HU
    outside, within = (
        Seeds.of(solid & side, coarse).within(pieces, int(pieces.max()), grid) for side in (apart, ~apart)
    )
    return np.flatnonzero(outside > np.maximum(within, _LEAST_MM3))
