"""A scan as the jobs see it: Hounsfield units on whichever grid they ask for."""

import numpy as np
import SimpleITK as sitk

from maxfac.imaging.calibration import Calibration, calibrate
from maxfac.imaging.grid import Grid, resample
from maxfac.imaging.limits import check_size

DARKEST_HU = -1024.0
BRIGHTEST_HU = 3071.0
_DENSEST_AIR_HU = -800


def averaged_near(image: sitk.Image, grid: Grid) -> sitk.Image:
    """The part of an image that a grid covers, with voxels merged as far as they stay finer than the grid's."""
    own = Grid.of(image)
    box = own.box_around(grid.corners, 2)
    part = image if own.part(box).size == own.size else image[box[::-1]]
    factors = np.clip(grid.spacing.min() / own.spacing + 0.01, 1, part.GetSize()).astype(int)
    return sitk.BinShrink(part, factors.tolist()) if factors.max() > 1 else part


class Scan:
    """Checks and calibrates an image. It is copied only if it has padding that would not pass for air."""

    def __init__(self, image: sitk.Image, *, head: bool = False, calibration: Calibration | None = None) -> None:
        check_size(image.GetSize(), image.GetSpacing(), image.GetNumberOfComponentsPerPixel())
        self._image = image
        self.grid = Grid.of(image)
        self.calibration = calibration or calibrate(sitk.GetArrayViewFromImage(image), head=head)
        if head:
            self._blank_padding()

    def _blank_padding(self) -> None:
        """Around a cone beam's round field, every slice holds one arbitrary value."""
        voxels = sitk.GetArrayViewFromImage(self._image)
        if self.calibration(voxels[0, 0, :1].astype(float))[0] > _DENSEST_AIR_HU:
            for axis in range(3):
                slices = np.moveaxis(voxels, axis, 0)
                padding = (slices[:: len(slices) // 12 + 1] == voxels[0, 0, 0]).all(axis=0, keepdims=True)
                if padding[0, [0, 0, -1, -1], [0, -1, 0, -1]].all():
                    self._image = self.grid.image(np.where(np.moveaxis(padding, 0, axis), np.nanmin(voxels), voxels))
                    return

    @property
    def was_hu(self) -> bool:
        return self.calibration == Calibration()

    def hu_on(self, grid: Grid, outside: float | None) -> np.ndarray:
        """Voxels much finer than the grid's are averaged first. For `outside`, see `resample`."""
        part = averaged_near(self._image, grid)
        hu = sitk.GetArrayViewFromImage(part).astype(np.float32)
        hu *= self.calibration.gain
        hu += self.calibration.offset
        np.fmin(np.fmax(hu, DARKEST_HU, out=hu), BRIGHTEST_HU, out=hu)  # padding and NaN become air
        return resample(Grid.of(part).image(hu), grid, outside)
