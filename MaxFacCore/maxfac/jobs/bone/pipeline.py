"""The bone job from scan to labels. Panel, console and command line all end here."""

from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.special import logit

from maxfac.choices import NUMBERS, check_choices
from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.files.reading import ct_of
from maxfac.imaging.grid import Grid
from maxfac.imaging.masks import drop_specks
from maxfac.imaging.painting import LEVELS_PER_LOGIT, paint
from maxfac.imaging.region import Region
from maxfac.imaging.scan import Scan
from maxfac.jobs.bone.slices import bone_logits, slice_grid
from maxfac.jobs.bone.supports import supports
from maxfac.jobs.checks import confirm_bone
from maxfac.jobs.finishing import finish
from maxfac.jobs.places import doubts, metal_places
from maxfac.jobs.verdict import bone_points, consult, require
from maxfac.networks.nnunet.folder import NnUNet, choose_models
from maxfac.networks.runtime import Runtime
from maxfac.progress import Listener, Progress
from maxfac.structures import BONE

_NOT_FOUND = "No bone was found. Check that this is a CT or cone-beam CT, and that any region of interest holds bone."
_CONTEXT_MM = 15
_ACROSS_SLICES_MM = 0.35
_SPECK_MM3 = 10
_COARSE_MM = 2.0
_ROLES = ("bone", "skull", "mandible", "upper teeth", "lower teeth")


def bone(
    image: sitk.Image | str | Path,
    *,
    cutoff: float = NUMBERS["cutoff"].default,
    resolution: str = "auto",
    roi: ArrayLike | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    precision: str = "auto",
    progress: Listener | None = None,
) -> sitk.Image:
    """Segment a CT or cone-beam CT of the head: 1 is all bone and teeth, on the scan's own grid.

    A voxel is bone where its probability exceeds `cutoff`. With `resolution="scan"`, voxels finer than the model's
    are not averaged first. Raises `NotFoundError` rather than return an empty image. See docs/scripting.md.
    """
    check_choices(cutoff=cutoff, resolution=resolution, device=device, precision=precision)
    region = None if roi is None else Region.from_points(roi)
    weights, trained = choose_models("bone", model)
    if trained and (cutoff, resolution) != (NUMBERS["cutoff"].default, "auto"):
        raise MaxFacError("An nnU-Net model has no cut-off and keeps its own resolution. Leave both at their defaults.")
    whole = Progress(progress)
    scan = Scan(ct_of(image), head=True)
    runtime: Runtime[Any] = Runtime(weights, device, precision)

    step = whole.part(0.03, 0.93, "Outlining the bone")
    if trained:
        runtime = runtime.beside(trained)
        logits, grid = _by_nnunet(scan, region, runtime, step)
    else:
        grid = slice_grid(scan.grid, float(runtime.spacing_mm("msd")[0]) if resolution == "auto" else 0.0)
        if region:
            grid = region.surroundings(grid, scan.grid, _CONTEXT_MM)
        logits = bone_logits(scan, grid, runtime, logit(cutoff), step)
        _smooth(logits, grid)
    drop_specks(logits, _SPECK_MM3 / grid.voxel_mm3, lambda pieces, box: supports(pieces, grid.part(box), scan))
    if logits.max() <= 0:
        raise NotFoundError(_NOT_FOUND)
    confirm_bone(logits > 0, grid, scan)
    labels = np.zeros(scan.grid.shape, np.uint8)
    paint(labels, scan.grid, region.cut(logits, grid) if region else logits, grid, BONE.value)
    if not labels.any():
        raise NotFoundError(_NOT_FOUND)

    notices = scan.notices
    if (coarsest := scan.grid.spacing.max()) > _COARSE_MM:
        notices.insert(0, f"With voxels of up to {coarsest:.1f} mm, thin bone has holes and the surface is less exact.")
    places = metal_places(scan, grid) + doubts(logits, grid, "bone", LEVELS_PER_LOGIT)
    options = {} if trained else {"cutoff": f"{cutoff:g}", "resolution": resolution}
    return finish("bone", scan.grid.image(labels), runtime, whole, options, notices, places=places)


def _smooth(logits: np.ndarray, grid: Grid) -> None:
    """Let neighbouring slices agree, since the network saw each alone. In place."""
    if grid.spacing[2] < 3 * _ACROSS_SLICES_MM:
        ndimage.gaussian_filter1d(logits, _ACROSS_SLICES_MM / grid.spacing[2], 0, output=logits, truncate=2.5)


def _by_nnunet(
    scan: Scan, region: Region | None, runtime: Runtime[NnUNet], progress: Progress
) -> tuple[np.ndarray, Grid]:
    require(runtime.model, "bone", "skull")
    if not len(points := bone_points(scan, region)):
        raise NotFoundError(_NOT_FOUND)
    verdict = consult(scan, points, _ROLES, runtime, progress)
    if not verdict.holds("bone").any():
        runtime.notices.append("The model outlines the skull, jaws and teeth, but no other bone, such as the spine.")
    return verdict.steps(*_ROLES), verdict.grid
