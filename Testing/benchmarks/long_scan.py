"""Writes a simulated CT from abdomen to toes of 512 x 512 x 1500 voxels: `python -m benchmarks.long_scan FILE`."""

import sys

import numpy as np
import SimpleITK as sitk

from maxfac.imaging.grid import Grid, resample
from scans import abdomen_to_toes

if __name__ == "__main__":
    scan, _ = abdomen_to_toes()
    grid = Grid.centred(Grid.of(scan).corners.mean(axis=0), np.eye(3) * 0.8, (512, 512, 1500))
    hu, rng = resample(scan, grid, -1000.0).astype(np.int16), np.random.default_rng(0)
    for plane in hu:
        plane += rng.integers(-20, 21, plane.shape, np.int16)
    sitk.WriteImage(grid.image(hu), sys.argv[1])
