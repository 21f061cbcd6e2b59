"""Where voxels lie in the patient. Points are LPS millimetres in (x, y, z) order; arrays are indexed [z, y, x]."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:  # Slicer imports this file as it starts, and SimpleITK would slow that
    import SimpleITK as sitk

type Box = tuple[slice, ...]
"""Part of an array, in [z, y, x] order."""


@dataclass(frozen=True, eq=False)
class Grid:
    """A lattice of voxel centres, which may be oblique, sheared or left-handed."""

    origin: np.ndarray
    steps: np.ndarray
    """Column n is the move, in millimetres, from one voxel to the next along index n."""
    size: tuple[int, ...]

    @classmethod
    def of(cls, image: sitk.Image) -> Grid:
        steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        return cls(np.array(image.GetOrigin()), steps, image.GetSize())

    @classmethod
    def centred(cls, centre: ArrayLike, steps: np.ndarray, size: ArrayLike) -> Grid:
        counts = np.asarray(size, dtype=int)
        return cls(np.asarray(centre) - steps @ (counts - 1) / 2, steps, tuple(counts.tolist()))

    @classmethod
    def around(
        cls, points: np.ndarray, spacing: ArrayLike, margin_mm: ArrayLike = 0.0, axes: np.ndarray | None = None
    ) -> Grid:
        """The smallest grid along the orthonormal columns of `axes` (default: LPS) that holds the points."""
        frame = np.eye(3) if axes is None else axes
        along = points @ frame
        low, high = along.min(axis=0), along.max(axis=0)
        size = np.ceil((high - low + 2 * np.asarray(margin_mm)) / np.asarray(spacing) - 1e-6) + 1
        return cls.centred(frame @ (low + high) / 2, frame * np.asarray(spacing), size)

    @classmethod
    def anchored(cls, anchor: np.ndarray, stride: int, like: Grid) -> Grid:
        """A grid that covers another with the same steps, and starts a multiple of `stride` voxels from a point."""
        place = like.indices(anchor)
        start = place - stride * np.ceil(place / stride - 1e-6)
        return cls(like.points(start), like.steps, tuple(np.ceil(like.size - start - 1e-6).astype(int).tolist()))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size[::-1]

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.steps, axis=0)

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.steps)))

    @property
    def sheared(self) -> bool:
        """As by a gantry's tilt."""
        axes = self.steps / self.spacing
        return not np.allclose(axes.T @ axes, np.eye(3), atol=1e-3)

    @property
    def corners(self) -> np.ndarray:
        """The centres of the eight corner voxels."""
        return self.points(np.array(list(itertools.product(*((0, n - 1) for n in self.size)))))

    def points(self, indices: ArrayLike) -> np.ndarray:
        return np.asarray(indices) @ self.steps.T + self.origin

    def points_of(self, mask: np.ndarray) -> np.ndarray:
        return self.points(np.argwhere(mask)[:, ::-1])

    def indices(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self.origin) @ np.linalg.inv(self.steps).T

    def box_around(self, points: np.ndarray, margin: int = 0) -> Box:
        """The part of this grid that spans the points; empty if they all lie to one side of it."""
        indices = self.indices(points)
        low = np.clip(np.floor(indices.min(axis=0)) - margin, 0, self.size).astype(int)
        high = np.clip(np.ceil(indices.max(axis=0)) + margin + 1, 0, self.size).astype(int)
        return tuple(slice(int(a), int(b)) for a, b in zip(low[::-1], high[::-1], strict=True))

    def part(self, box: Box) -> Grid:
        xyz = box[::-1]
        return Grid(self.points([s.start for s in xyz]), self.steps, tuple(s.stop - s.start for s in xyz))

    def levels(self, some: slice) -> Grid:
        return self.part((some, *(slice(0, length) for length in self.shape[1:])))

    def image(self, array: np.ndarray) -> sitk.Image:
        import SimpleITK as sitk

        return self.place(sitk.GetImageFromArray(array, isVector=False))

    def place(self, image: sitk.Image) -> sitk.Image:
        """Give an image of this size this grid's geometry."""
        image.SetOrigin(self.origin.tolist())
        image.SetSpacing(self.spacing.tolist())
        image.SetDirection((self.steps / self.spacing).ravel().tolist())
        return image


def bounding_box(mask: np.ndarray, margin: int = 0) -> Box:
    """The box around a mask; for an empty one, around its first voxel."""
    box: list[slice] = []
    for axis, length in enumerate(mask.shape):
        used = np.flatnonzero(mask[tuple(box)].any(axis=tuple(a for a in range(mask.ndim) if a != axis)))
        first, last = used[[0, -1]].tolist() if len(used) else (0, 0)
        box.append(slice(max(first - margin, 0), min(last + 1 + margin, length)))
    return tuple(box)


def thinned(voxels: np.ndarray, stride: int) -> np.ndarray:
    """About every n-th voxel: the same ones, whichever way round the array is stored."""
    halves = [np.arange((length + 1) // 2)[::stride] for length in voxels.shape]
    return voxels[np.ix_(*(np.union1d(half, n - 1 - half) for half, n in zip(halves, voxels.shape, strict=True)))]


def resample(image: sitk.Image, grid: Grid, outside: float | None) -> np.ndarray:
    """Interpolate linearly onto `grid`. Beyond the image stands `outside`, or with None the nearest voxel."""
    import SimpleITK as sitk

    resampler = sitk.ResampleImageFilter()
    resampler.SetSize(grid.size)
    resampler.SetOutputOrigin(grid.origin.tolist())
    resampler.SetOutputSpacing(grid.spacing.tolist())
    resampler.SetOutputDirection((grid.steps / grid.spacing).ravel().tolist())
    resampler.SetOutputPixelType(sitk.sitkFloat32)
    resampler.SetDefaultPixelValue(outside or 0.0)
    resampler.SetUseNearestNeighborExtrapolator(outside is None)
    return sitk.GetArrayFromImage(resampler.Execute(image))


def long_axis(points: np.ndarray) -> np.ndarray:
    """The unit direction in which the points spread most, pointing up rather than down."""
    centred = points - points.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return axis if axis[2] >= 0 else -axis
