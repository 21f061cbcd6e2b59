"""SASeg's prior: the mean of some mandibles, as a signed distance on a grid."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid
from maxfac.imaging.registration import Cloud, Warp, fit_whole
from maxfac.imaging.surfaces import surface_of
from maxfac.simulation.fields import Field, Mesh, field_of

_EDGE_MM = 1.0
_WIDTH_MM = (60, 180)


def mean_shape(masks: Sequence[sitk.Image]) -> sitk.Image:
    """Millimetres to the mean's surface, negative inside. Label 1 of each mask is a whole mandible in an upright head.

    Each mandible also counts in mirror image. The mean has their average size and tilt, and is centred on the origin.
    """
    fields = [_smooth(mask, n) for n, mask in enumerate(masks, 1)]
    clouds = [Cloud.of_level(field.distance, field.grid) for field in fields]
    clouds += [cloud.warped(Warp(np.diag([-1.0, 1, 1]))) for cloud in clouds]
    volumes = [np.sum(field.distance < 0) for field in fields]
    typical = fields[np.argsort(volumes)[len(volumes) // 2]]
    surface = surface_of(typical.distance < 0, typical.grid)
    template = Cloud(surface.points, surface.normals)
    shapes = np.stack([_landmarks(template, cloud) for cloud in clouds])
    field = field_of([Mesh.of(procrustes_mean(shapes), surface.triangles)], _EDGE_MM)
    return field.grid.image(np.round(field.distance.clip(max=8) * 16) / 16)  # few levels, so that the file is small


def _smooth(mask: sitk.Image, number: int) -> Field:
    voxels = sitk.GetArrayViewFromImage(mask) == 1
    grid = Grid.of(mask)
    if not voxels.any() or not _WIDTH_MM[0] < np.ptp(grid.points_of(voxels)[:, 0]) < _WIDTH_MM[1]:
        raise MaxFacError(f"Label 1 of mask {number} does not have the width of a whole mandible. Leave it out.")
    return Field.of_mask(voxels, grid).resampled(_EDGE_MM)


def _landmarks(template: Cloud, cloud: Cloud) -> np.ndarray:
    """Where the template's vertices lie on another mandible: by elastic fit, then straight onto its surface."""
    moved = template.warped(fit_whole(template, cloud))
    nearest = cloud.match(moved)[1]
    normals = cloud.normals[nearest]
    return moved.points + normals * np.sum((cloud.points[nearest] - moved.points) * normals, axis=1, keepdims=True)


def procrustes_mean(shapes: np.ndarray) -> np.ndarray:
    """Generalised Procrustes analysis of [shape, landmark, xyz]: the mean once position, turn and size are removed."""
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    mean, size = shapes.mean(axis=0), np.linalg.norm(shapes, axis=(1, 2)).mean()
    for _ in range(4):
        mean = np.mean([Warp.similar(shape, mean)(shape) for shape in shapes], axis=0)
        mean *= size / np.linalg.norm(mean)
    return mean
