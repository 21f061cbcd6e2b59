"""The second step: one fibula, on a fine crop along its own axis."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.region import Region
from maxfac.imaging.scan import Scan
from maxfac.jobs.fibula.conventions import scale_hu
from maxfac.jobs.fibula.legs import bone_axis
from maxfac.jobs.seeds import Seeds
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

_MARGIN_MM = (9.0, 9.0, 14.0)
_GROWTH_MM = np.array([14.0, 14.0, 60.0])
_LARGEST_CROP_MM = (220, 220, 700)
_LEAST_SUPPORT_MM3 = 100
_SURE = 6.0
_BRIGHTEST_EDGE_HU = 2400
_IN_SLICE = np.pad(np.ones((1, 3, 3), bool), [(1, 1), (0, 0), (0, 0)])


@dataclass(frozen=True)
class Fibula:
    grid: Grid
    logits: np.ndarray
    """Positive inside the bone, and smooth across its surface."""
    hu: np.ndarray
    pieces: int


def bone_frame(points: np.ndarray, side: str) -> np.ndarray:
    """Columns: lateral, behind and along. A right leg comes out mirrored."""
    along = bone_axis(points)
    behind = np.cross(along, (1, 0, 0) if abs(along[0]) < 0.9 else (0, 0, -1))
    behind /= np.linalg.norm(behind)
    return np.stack([np.cross(behind, along) * (1 if side == "left" else -1), behind, along], axis=1)


def refine(scan: Scan, seeds: Seeds, side: str, runtime: Runtime, progress: Progress) -> Fibula:
    """Segment the bone at the first step's points."""
    grid = Grid.around(seeds.points, runtime.spacing_mm("fine"), _MARGIN_MM, bone_frame(seeds.points, side))
    while True:
        hu = scan.hu_on(grid, None)
        logits = runtime.logits("fine", scale_hu(hu), progress)[0]
        mask, pieces = supported(logits > 0, grid, seeds)
        growth = _growth(mask, grid, Region.covered_by(scan.grid))
        if not growth.any():
            return filled(Fibula(grid, logits, hu, pieces), mask)
        grid = Grid(grid.points(-growth[0]), grid.steps, tuple((grid.size + growth.sum(axis=0)).tolist()))
        progress = Progress()
        if np.any(grid.spacing * grid.size > _LARGEST_CROP_MM):
            raise MaxFacError("The bone that was found is too large for a fibula. Check the scan's voxel size.")


def filled(raw: Fibula, mask: np.ndarray) -> Fibula:
    """Only what the mask holds, made solid."""
    box = bounding_box(mask, 3)
    mask, logits = mask[box], raw.logits[box].clip(-_SURE, _SURE)
    solid = _without_plate(_with_marrow(mask), raw.hu[box])
    logits[(logits > 0) & ~solid] = -_SURE
    logits[solid & ~mask] = _SURE
    return Fibula(raw.grid.part(box), logits, raw.hu[box], raw.pieces)


def supported(mask: np.ndarray, grid: Grid, seeds: Seeds) -> tuple[np.ndarray, int]:
    """The connected parts that the first step saw too, and their number."""
    labels, count = ndimage.label(mask)
    keep = seeds.within(labels, count, grid) >= _LEAST_SUPPORT_MM3
    keep[0] = False
    return keep[labels], int(keep.sum())


def _growth(mask: np.ndarray, grid: Grid, scanned: Region) -> np.ndarray:
    """Voxels to add before and after each of x, y and z: where the bone nears a face with more scan behind it."""
    points = grid.points_of(mask)
    indices = grid.indices(points[scanned.depth_mm(points) > 0])
    near = np.array([(indices < 4).any(axis=0), (indices > np.array(grid.size) - 5).any(axis=0)])
    return near * (_GROWTH_MM / grid.spacing).astype(int)


def _with_marrow(mask: np.ndarray) -> np.ndarray:
    """Slice by slice, since the marrow is open where the scan cuts the bone."""
    background, count = ndimage.label(~mask, _IN_SLICE)
    enclosed = np.ones(count + 1, bool)
    enclosed[background[:, [0, -1]]] = enclosed[background[:, :, [0, -1]]] = False
    return mask | enclosed[background]


def _without_plate(mask: np.ndarray, hu: np.ndarray) -> np.ndarray:
    """The network takes a thin plate for cortex, but bone is never this bright at its very edge."""
    return ndimage.binary_erosion(mask, _IN_SLICE, iterations=2, mask=hu > _BRIGHTEST_EDGE_HU)


def erode_and_smooth(fibula: Fibula) -> Fibula:
    """The paper's post-processing, which takes about one voxel off every side."""
    smooth = ndimage.gaussian_filter(ndimage.binary_erosion(fibula.logits > 0).astype(np.float32), 1.0)
    return Fibula(fibula.grid, (smooth - 0.5) * 2 * _SURE, fibula.hu, fibula.pieces)
