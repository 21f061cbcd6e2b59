"""The tooth at a click, apart from bone and from its neighbours."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.masks import distance_to
from maxfac.imaging.region import Region
from maxfac.jobs.ecr.conventions import LOCATED_BLUR_MM, STRIDE
from maxfac.jobs.ecr.greys import Greys
from maxfac.jobs.ecr.published import teeth_near
from maxfac.jobs.ecr.tooth import Tooth
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

_LOOKS = 3
_OUTWARDS = np.array([[-1], [1]])
_FIRST_MM = 15
_AROUND_MM = 6
_EDGE_MM = 2.5
_NEAR_MM = 7
_MISS_MM = 1.2
"""How far beside the tooth a click may fall."""
_CORE_LOGIT = 0.5
_SEED_MM3 = 15
_NECK_MM = 1.3
_LUMP_MM3 = 2
_LEAST_MM3 = 40
_SHORTEST_MM = 11


def locate(image: sitk.Image, point: np.ndarray, runtime: Runtime, trained: NnUNet | None, progress: Progress) -> Tooth:
    """The first look is around the click. The next is around what that found, with the tooth's own grey scale.

    With an nnU-Net, that says what is tooth, and our network only parts the teeth.
    """
    scanned = Grid.of(image)
    if Region.covered_by(scanned).depth_mm(point[None])[0] < 0:
        raise MaxFacError("The point lies outside the scan. Give it in LPS millimetres: Slicer's R and A change sign.")
    teeth = None
    limits = np.stack([scanned.corners.min(axis=0) - 1, scanned.corners.max(axis=0) + 1])
    bounds, anchors = point + _FIRST_MM * _OUTWARDS, None
    for n in range(_LOOKS):
        bounds = bounds.clip(*limits)
        grid = Grid.anchored(point, STRIDE, Grid.around(bounds, runtime.spacing_mm("locator")))
        greys, away = Greys.of(image, grid), _away_from(point, grid)
        scale = anchors or greys.anchors_near(away < _NEAR_MM)
        if trained and teeth is None:
            teeth, progress = teeth_near(image, point, scale, runtime.beside(trained), progress), Progress()
        mask = _tooth_at(away, greys, scale, runtime, teeth)
        progress((n + 1) / _LOOKS)
        if np.count_nonzero(mask) * grid.voxel_mm3 < _LEAST_MM3:
            raise NotFoundError("No tooth was found at the point. Put it in the tooth's dentine, near the neck.")
        found = grid.part(bounding_box(mask)).corners[[0, -1]]
        goes_on = (np.abs(found - bounds) < _EDGE_MM) & (bounds != limits)
        if anchors and not goes_on.any():
            break
        bounds, anchors = found + np.where(goes_on, _FIRST_MM, _AROUND_MM) * _OUTWARDS, greys.anchors_of(mask)
    box = bounding_box(mask, 3)
    sigma = 0.9 * LOCATED_BLUR_MM / grid.spacing[0]  # resampling adds the rest
    tooth = Tooth(grid.part(box), ndimage.gaussian_filter(mask[box].astype(np.float32), sigma))
    if not tooth.single:
        raise MaxFacError(
            "The tooth could not be told from its neighbours or the bone. "
            "Check that the scan is a cone-beam CT, or give the tooth as a segment."
        )
    at_edge = Region.covered_by(scanned).depth_mm(tooth.points).min() < _EDGE_MM
    if np.ptp(tooth.points @ tooth.axes[:, 2]) < _SHORTEST_MM and not at_edge:
        raise MaxFacError("Only part of the tooth was found. Click in its root, or give it as a segment.")
    return tooth


def _away_from(point: np.ndarray, grid: Grid) -> np.ndarray:
    z, y, x = np.ogrid[*(slice(length) for length in grid.shape)]
    i, j, k = grid.indices(point)
    return np.sqrt((x - i) ** 2 + (y - j) ** 2 + (z - k) ** 2) * grid.spacing[0]


def _tooth_at(
    away: np.ndarray, greys: Greys, anchors: tuple[float, float], runtime: Runtime, given: sitk.Image | None
) -> np.ndarray:
    """Each tooth grows from its core, for as far as the network calls it tooth."""
    teeth, deep = runtime.logits("locator", greys.scaled(anchors), Progress())
    if given is not None:
        teeth = resample(given, greys.grid, -1.0)
    solid = (teeth > 0) & greys.scanned
    cores, _ = ndimage.label(solid & (deep > _CORE_LOGIT))
    cores[np.bincount(cores.ravel())[cores] * greys.grid.voxel_mm3 < _SEED_MM3] = 0
    seeds = np.where(_foreign(solid, cores, greys), cores.max() + 1, cores)
    depth, markers = (sitk.GetImageFromArray(each) for each in (np.where(solid, -deep - teeth, 1e3), seeds))
    basins = sitk.MorphologicalWatershedFromMarkers(depth, markers, markWatershedLine=False)
    owners = sitk.GetArrayFromImage(basins) * solid
    near = np.flatnonzero((away < _MISS_MM) & (owners > 0))
    if not len(near):
        return np.zeros_like(solid)
    clicked = near[away.flat[near].argmin()]
    parts, _ = ndimage.label(owners == owners.flat[clicked])
    mask = parts == parts.flat[clicked]
    return ndimage.binary_fill_holes(mask) if cores[mask].any() else np.zeros_like(solid)


def _foreign(solid: np.ndarray, cores: np.ndarray, greys: Greys) -> np.ndarray:
    """Lumps that only a narrow neck joins to a core. An opposing cusp at the scan's edge has no core of its own."""
    lumps, _ = ndimage.label(solid & (distance_to(~solid & greys.scanned, greys.grid) > _NECK_MM))
    foreign = np.bincount(lumps.ravel()) * greys.grid.voxel_mm3 > _LUMP_MM3
    foreign[lumps[cores > 0]] = foreign[0] = False
    return foreign[lumps]
