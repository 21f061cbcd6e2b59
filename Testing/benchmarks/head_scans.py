"""Writes simulated cone-beam CTs of the sizes that are timed: `python -m benchmarks.head_scans DIR`."""

import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from maxfac.imaging.grid import Grid, resample
from scans import simulated_head

SCANS = {  # spacing, size and centre
    "small.nii.gz": (0.2, (250, 250, 250), (20, -20, -5)),
    "cube.nii.gz": (0.3, (533, 533, 533), (0, 5, 25)),
    "paper.nii.gz": (0.2, (800, 412, 190), (0, -12, 5)),
    "large.nrrd": (0.2, (1000, 1000, 900), (0, 25, 25)),
}

if __name__ == "__main__":
    head = simulated_head(pixel_mm=0.6, width_mm=200, height_mm=180, centre=(0, 25, 25), restored=0.4, braces=True)
    rng = np.random.default_rng(0)
    for name, (step, size, centre) in SCANS.items():
        grid = Grid.centred(centre, np.eye(3) * step, size)
        hu = np.empty(grid.shape, np.int16)
        for level, plane in enumerate(hu):
            one = grid.part((slice(level, level + 1), slice(0, size[1]), slice(0, size[0])))
            plane[:] = resample(head.scan, one, -1024.0)[0]
            plane += (plane > -1024) * rng.integers(-60, 61, plane.shape, np.int16)
        sitk.WriteImage(grid.image(hu), Path(sys.argv[1]) / name)
