"""The second step: SASeg, upwards through the axial slices of a fine crop."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.jobs.mandible.conventions import HU_PER_UNIT, VIEWS
from maxfac.jobs.mandible.locator import ABSENT, Located
from maxfac.jobs.seeds import Seeds
from maxfac.networks.runtime import Runtime
from maxfac.networks.saseg import SASeg
from maxfac.progress import Progress

_MARGIN_MM = 9.0
_SLICES_AT_ONCE = 12
_POSSIBLE = 0.1
"""The locator's probability above which SASeg looks."""
_HEADROOM = 1.0
_LEAST_SUPPORT_MM3 = 15
_SPECK_MM3 = 60
_LEAST_TOOTH_MM3 = 12


@dataclass(frozen=True)
class Outline:
    grid: Grid
    logits: np.ndarray
    """[channel, z, y, x]: positive inside, and smooth across the surface."""
    hu: np.ndarray


def outline(scan: Scan, located: Located, runtime: Runtime, progress: Progress) -> Outline:
    architecture = runtime.model.entry("saseg")["architecture"]
    views, maps = np.array(VIEWS[architecture["views"]]), located.guide
    possible = ndimage.binary_dilation(located.logits.max(axis=0) > 0, iterations=4) & (maps[:2].max(0) > _POSSIBLE)
    grid = Grid.around(located.grid.points_of(possible), runtime.spacing_mm("saseg"), _MARGIN_MM)
    hu = scan.hu_on(grid, DARKEST_HU)
    images = [located.grid.image(layer) for layer in (*maps[: architecture["guides"]], maps[-1])]
    ceiling = located.grid.image(located.teeth_ceiling + _HEADROOM)
    points, margin = located.grid.points_of(possible), int(_MARGIN_MM / grid.spacing[0])
    z = grid.indices(points)[:, 2]

    logits = np.full((2, *grid.shape), ABSENT, np.float32)
    for first in range(0, len(hu), _SLICES_AT_ONCE):
        levels = np.arange(first, min(first + _SLICES_AT_ONCE, len(hu)))
        near = (z > first - margin) & (z < levels[-1] + margin)
        if not near.any():
            continue
        _, *within = grid.box_around(points[near], margin)
        box = (slice(first, first + len(levels)), *within)
        seen = hu[np.clip(levels + views[:, None], 0, len(hu) - 1), *within] / HU_PER_UNIT
        guide = np.stack([resample(image, grid.part(box), 0.0) for image in images])
        before = np.broadcast_to(expit(logits[:, first - 1, None, *within]), (2, *seen.shape[1:]))
        inputs = np.concatenate([seen, guide, before])
        inputs = np.pad(inputs, [(0, 0), (0, 0), *((0, -length % SASeg.stride) for length in seen.shape[2:])], "edge")
        logits[:, *box] = runtime.run("saseg", inputs)[..., : seen.shape[2], : seen.shape[3]]
        np.minimum(logits[1][box], resample(ceiling, grid.part(box), ABSENT), out=logits[1][box])
        progress((levels[-1] + 1) / len(hu))
    return cleaned(Outline(grid, logits, hu), Seeds.of(located.logits.max(axis=0) > 0, located.grid))


def cleaned(raw: Outline, seeds: Seeds | None) -> Outline:
    """Keep the pieces that the locator saw too, or without it all but specks, and make them solid."""
    found = raw.logits.max(axis=0) > 0
    if not found.any():
        return raw
    box = bounding_box(found, 4)
    logits, grid = raw.logits[:, *box].clip(ABSENT, -ABSENT), raw.grid.part(box)
    pieces, count = ndimage.label(found[box])
    if seeds:
        kept = seeds.within(pieces, count, grid) >= _LEAST_SUPPORT_MM3
    else:
        kept = np.bincount(pieces.ravel()) * grid.voxel_mm3 >= _SPECK_MM3
    kept[0] = False
    solid = kept[pieces]
    logits[:, (pieces > 0) & ~solid] = ABSENT

    hollows, _ = ndimage.label(~solid)
    logits[0, ~solid & (hollows != np.bincount(hollows[~solid]).argmax())] = -ABSENT
    teeth, _ = ndimage.label(logits[1] > 0)
    specks = (np.bincount(teeth.ravel()) * grid.voxel_mm3 < _LEAST_TOOTH_MM3)[teeth] & (teeth > 0)
    logits[1, specks] = ABSENT
    return Outline(grid, logits, raw.hu[box])
