"""The second step for a scan that is too coarse for SASeg: the locator's mean answer over shifted grids."""

import numpy as np

from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.jobs.mandible.conventions import HU_PER_UNIT
from maxfac.jobs.mandible.locator import ABSENT, Located
from maxfac.jobs.mandible.outline import Outline
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

_SHIFTS_MM = (1, 3, 5, 7)
_CONTEXT_VOXELS = 12
_JAW_BIAS = 0.55
"""Outlines of such scans take in every voxel that bone touches. This matches those that the locator learned from."""


def rough_outline(scan: Scan, located: Located, runtime: Runtime, progress: Progress) -> Outline:
    box = bounding_box(located.logits.max(axis=0) > 0, _CONTEXT_VOXELS)
    seen = located.grid.part(box)
    grid = Grid.around(seen.corners, seen.spacing / 2)

    def enlarged(logits: np.ndarray, own: Grid) -> np.ndarray:
        return np.stack([resample(own.image(np.ascontiguousarray(layer)), grid, ABSENT) for layer in logits])

    first = enlarged(located.logits[:, *box], seen)
    total = 2 * first  # it is the mean of two answers already
    for n, shift in enumerate(_SHIFTS_MM):
        own, sense = Grid(seen.origin - shift, seen.steps, seen.size), (-1) ** n
        values = scan.hu_on(own, DARKEST_HU)[..., ::sense] / HU_PER_UNIT
        step = progress.part(n / len(_SHIFTS_MM), (n + 1) / len(_SHIFTS_MM))
        total += enlarged(runtime.logits("locator", values, step)[..., ::sense], own)
    logits = total / (2 + len(_SHIFTS_MM))
    logits[0] += _JAW_BIAS
    return Outline(grid, np.minimum(logits, first + 3), scan.hu_on(grid, DARKEST_HU))  # dropped pieces stay dropped
