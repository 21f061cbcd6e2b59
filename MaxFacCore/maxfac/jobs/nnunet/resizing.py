"""nnU-Net's resizing of the scan to the model's spacing, and of the scores back. Both go one axis at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from scipy import ndimage

from maxfac.imaging.grid import bounding_box
from maxfac.networks.nnunet.plans import Resampling
from maxfac.networks.tensors import to_array, to_tensor

_ANISOTROPY = 3
_NEGLIGIBLE = 1e-8
"""A spline's weights fall off until they are denormal numbers, which are slow."""


def coarse_axis(how: Resampling, spacing: Sequence[float], target: Sequence[float]) -> int | None:
    """The axis that is resized apart from the others, if there is one."""
    for steps in (spacing, target):
        if how.separate or (how.separate is None and max(steps) / min(steps) > _ANISOTROPY):
            return int(np.argmax(steps)) if list(steps).count(max(steps)) == 1 else None
    return None


def resized(
    plane_at: Callable[[int], torch.Tensor], old: Sequence[int], new: Sequence[int], how: Resampling, apart: bool
) -> torch.Tensor:
    """A volume, given by its planes, in a new shape. With `apart`, the first axis is the coarse one.

    A spline overshoots, so the result is held to the range of the volume, or of each plane if they are resized apart.
    """
    z, y, x = map(_spline, old, new, (how.coarse_order if apart else how.order, how.order, how.order))
    planes, ranges = torch.empty(old[0], *new[1:]), torch.empty(old[0], 2)
    for level in range(old[0]):
        plane = plane_at(level)
        ranges[level] = torch.stack(plane.aminmax())
        planes[level] = plane if tuple(old[1:]) == tuple(new[1:]) else y @ plane @ x.T
        if apart:
            planes[level].clamp_(*ranges[level])
    volume = planes if old[0] == new[0] else (z @ planes.flatten(1)).view(*new)
    return volume if apart else volume.clamp_(*ranges.aminmax())


def _spline(old: int, new: int, order: int) -> torch.Tensor:
    """The matrix that resizes one axis."""
    rows = [ndimage.zoom(unit, new / old, order=order, mode="nearest", grid_mode=True) for unit in np.eye(old)]
    return to_tensor(np.where(np.abs(rows) < _NEGLIGIBLE, 0, rows).T)


def write_labels(
    labels: np.ndarray, scores: Iterator[torch.Tensor], old: Sequence[int], orders: list[int], regions: list[int] | None
) -> None:
    """Resize planes of scores to the labels' shape, and give each voxel its best class.

    A class can win only beside a voxel where it beats the background, so it is resized only around those.
    """
    levels, rows, columns = map(_places, old, labels.shape, orders)
    lower = upper = torch.empty(0)
    for level, plane in enumerate(scores):
        lower, upper = upper, plane if regions else plane[1:] - plane[0]
        for at in np.flatnonzero(np.ceil(levels) == level):
            between = upper if levels[at] == level else lower.lerp(upper, levels[at] % 1)
            best = np.zeros(labels.shape[1:], np.float32)
            for n in np.flatnonzero(to_array(between.amax((1, 2))) > 0).tolist():
                y, x = (
                    slice(*np.searchsorted(places, (part.start - 1, part.stop)))
                    for places, part in zip((rows, columns), bounding_box(to_array(between[n]) > 0), strict=True)
                )
                own = to_array(_between(_between(between[n].T, columns[x]).T, rows[y]))
                np.copyto(labels[at, y, x], regions[n] if regions else n + 1, where=own > best[y, x])
                if not regions:
                    np.maximum(best[y, x], own, out=best[y, x])


def _places(old: int, new: int, order: int) -> np.ndarray:
    """Where each new voxel lies among the old ones."""
    places = ((np.arange(new) + 0.5) * (old / new) - 0.5).clip(0, old - 1)
    return places if order else np.floor(places + 0.5)


def _between(plane: torch.Tensor, places: np.ndarray) -> torch.Tensor:
    at, rows = to_tensor(places), plane.contiguous()
    return rows.index_select(0, at.long()).lerp_(rows.index_select(0, at.ceil().long()), at.frac()[:, None])
