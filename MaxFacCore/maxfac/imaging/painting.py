"""From a network's smooth output on its own grid to labels on the scan's."""

import numpy as np

from maxfac.imaging.grid import Grid, resample

LEVELS_PER_LOGIT = 12
"""For logits that are held in single bytes."""
_VOXELS_AT_ONCE = 16_000_000


def paint(labels: np.ndarray, scanned: Grid, logits: np.ndarray, grid: Grid, value: int) -> None:
    """Set the voxels of the scan's grid at which the interpolated logits are positive."""
    image = grid.image(logits)
    levels, *within = scanned.box_around(grid.corners, 1)
    count = max(1, _VOXELS_AT_ONCE // (scanned.size[0] * scanned.size[1]))
    for first in range(levels.start, levels.stop, count):
        box = (slice(first, min(first + count, levels.stop)), *within)
        np.copyto(labels[box], value, where=resample(image, scanned.part(box), -1.0) > 0)
