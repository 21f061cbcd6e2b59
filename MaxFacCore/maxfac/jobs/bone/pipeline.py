"""The bone job from scan to labels. Panel, console and command line all end here."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.special import logit

import maxfac
from maxfac.choices import NUMBERS, check_choices
from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.files import image_of
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.labels import Record
from maxfac.imaging.painting import paint
from maxfac.imaging.region import Region
from maxfac.imaging.scan import Scan
from maxfac.jobs.bone.slices import bone_logits, slice_grid
from maxfac.jobs.checks import calibration_notices, has_cortex
from maxfac.networks.models import Model
from maxfac.networks.runtime import Runtime
from maxfac.progress import Listener, Progress
from maxfac.structures import BONE

_NOT_FOUND = "No bone was found. Check that this is a CT or cone-beam CT, and that any region of interest holds bone."
_CONTEXT_MM = 15
_ACROSS_SLICES_MM = 0.35
_SPECK_MM3 = 10
_COARSE_MM = 2.0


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
    weights = Model.open("bone", model)
    whole = Progress(progress)
    scan = Scan(image_of(image), head=True)
    runtime = Runtime(weights, device, precision)

    grid = slice_grid(scan.grid, float(runtime.spacing_mm("msd")[0]) if resolution == "auto" else 0.0)
    if region:
        grid = region.surroundings(grid, scan.grid, _CONTEXT_MM)
    logits = bone_logits(scan, grid, runtime, logit(cutoff), whole.part(0.03, 0.93, "Outlining the bone"))
    _clean(logits, grid)
    _confirm(logits, grid, scan)
    labels = np.zeros(scan.grid.shape, np.uint8)
    paint(labels, scan.grid, region.cut(logits, grid) if region else logits, grid, BONE.value)
    if not labels.any():
        raise NotFoundError(_NOT_FOUND)

    notices = calibration_notices(scan) + runtime.notices
    if (step := scan.grid.spacing.max()) > _COARSE_MM:
        notices.insert(0, f"With voxels of up to {step:.1f} mm, thin bone has holes and the surface is less exact.")
    options = {"cutoff": f"{cutoff:g}", "resolution": resolution}
    record = Record("bone", maxfac.__version__, weights.identity, str(runtime.device), options, notices)
    result = record.attach(scan.grid.image(labels))
    whole.part(1, 1, "Done")
    return result


def _clean(logits: np.ndarray, grid: Grid) -> None:
    """Let neighbouring slices agree, since the network saw each alone, and drop specks. In place."""
    if grid.spacing[2] < 3 * _ACROSS_SLICES_MM:
        ndimage.gaussian_filter1d(logits, _ACROSS_SLICES_MM / grid.spacing[2], 0, output=logits, truncate=2.5)
    pieces = sitk.ConnectedComponent(sitk.GetImageFromArray((logits > 0).view(np.uint8)), True)
    kept = sitk.RelabelComponent(pieces, minimumObjectSize=int(_SPECK_MM3 / grid.voxel_mm3), sortByObjectSize=False)
    for layer, own in zip(logits, sitk.GetArrayViewFromImage(kept), strict=True):
        layer[(layer > 0) & (own == 0)] *= -1


def _confirm(logits: np.ndarray, grid: Grid, scan: Scan) -> None:
    """The slices with most bone must look as bone does in CT."""
    areas = np.array([np.count_nonzero(layer > 0) for layer in logits])
    if not areas.any():
        raise NotFoundError(_NOT_FOUND)
    levels = slice(max(int(areas.argmax()) - 8, 0), min(int(areas.argmax()) + 9, len(areas)))
    box = (levels, *bounding_box(logits[levels] > 0, 4)[1:])
    if not has_cortex(logits[box] > 0, scan.hu_on(grid.part(box), None)):
        raise MaxFacError("What was found does not look like bone. Check that the scan is a CT or cone-beam CT.")
