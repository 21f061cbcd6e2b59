"""The nnU-Net job from scan to labels."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage

import maxfac
from maxfac.choices import check_choices
from maxfac.errors import MaxFacError
from maxfac.imaging.files import image_of
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.labels import Record
from maxfac.imaging.limits import check_resampled
from maxfac.jobs.nnunet.resizing import coarse_axis, resized, write_labels
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.nnunet.greys import Normalisation
from maxfac.networks.nnunet.plans import Plans
from maxfac.networks.nnunet.windows import blended_scores
from maxfac.networks.runtime import Runtime
from maxfac.networks.tensors import to_tensor
from maxfac.progress import Listener, Progress


def nnunet(
    image: sitk.Image | str | Path,
    *,
    model: str | Path,
    folds: Sequence[int | str] | None = None,
    device: str = "auto",
    precision: str = "auto",
    progress: Listener | None = None,
) -> sitk.Image:
    """An nnU-Net v2 model's own labels, as nnU-Net gives them without mirroring, on the scan's grid.

    The scan is neither calibrated nor, unless the model's plans ask for that, reoriented. See docs/nnunet.md.
    """
    check_choices(device=device, precision=precision)
    trained, whole = NnUNet.find(model, folds), Progress(progress)
    image = image_of(image)
    stored = sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection())
    seen = sitk.DICOMOrient(image, "RAS") if trained.plans.reorients else image
    runtime = Runtime(trained, device, precision)
    labels = Grid.of(seen).image(_predicted(seen, trained.plans, runtime, whole))
    if trained.plans.reorients:
        labels = Grid.of(image).place(sitk.DICOMOrient(labels, stored))

    notices = runtime.notices
    if not trained.plans.reorients and trained.orientation not in (None, stored):
        notices.append(
            f"The scan is stored as {stored} and the model learned from {trained.orientation}, so its labels may be "
            "wrong or on the wrong side. The other commands reorient the scan for the model."
        )
    options = {"folds": " ".join(name.removeprefix("fold_") for name in trained.card["networks"])}
    names = {str(value): name for value, name in trained.plans.names.items()}
    record = Record("nnunet", maxfac.__version__, trained.identity, str(runtime.device), options, notices, names=names)
    result = record.attach(labels)
    whole.part(1, 1, "Done")
    return result


def _predicted(image: sitk.Image, plans: Plans, runtime: Runtime[NnUNet], whole: Progress) -> np.ndarray:
    stored = sitk.GetArrayViewFromImage(image)
    if not (np.isfinite([stored.min(), stored.max()]).all() and stored.any()):
        raise MaxFacError("The scan is blank, or holds values that are not numbers. Export it again.")
    box = bounding_box(stored)
    voxels, labels = stored[box].transpose(plans.transpose), np.zeros(stored.shape, np.uint8)
    spacing = [image.GetSpacing()[::-1][axis] for axis in plans.transpose]
    shape = [max(1, round(a / b * n)) for a, b, n in zip(spacing, plans.spacing_mm, voxels.shape, strict=True)]
    check_resampled(math.prod(shape))

    whole.part(0.01, 0.03, "Resampling the scan")
    inputs = _prepared(voxels, spacing, shape, plans)
    progress = whole.part(0.03, 0.99, "Running the network")
    scores = blended_scores(inputs.__getitem__, shape, runtime, progress)
    how = plans.score_resampling
    coarse = coarse_axis(how, plans.spacing_mm, spacing)
    orders = [how.coarse_order if axis == coarse else how.order for axis in range(3)]
    write_labels(labels[box].transpose(plans.transpose), scores, shape, orders, plans.regions)
    return labels


def _prepared(voxels: np.ndarray, spacing: list[float], shape: list[int], plans: Plans) -> torch.Tensor:
    """Normalised first and resized then, in planes across the coarse axis, or else as they lie in memory."""
    masked = plans.masked and plans.normalisation == "ZScoreNormalization"
    coarse = coarse_axis(plans.image_resampling, spacing, plans.spacing_mm)
    axes = sorted(range(3), key=lambda axis: (axis != coarse, plans.transpose[axis]))
    planes = voxels.transpose(axes)
    inside = ndimage.binary_fill_holes(planes) if masked else None
    normalised = Normalisation.of(plans, planes, inside)

    def plane_at(level: int) -> torch.Tensor:
        return normalised(planes[level]) * (1 if inside is None else to_tensor(inside[level]))

    new = [shape[axis] for axis in axes]
    volume = resized(plane_at, planes.shape, new, plans.image_resampling, coarse is not None)
    return volume.permute(*np.argsort(axes).tolist())
