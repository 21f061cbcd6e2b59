"""Writes the scans and the nnU-Net models that are timed: `python -m benchmarks.inputs DIR`."""

import shutil
import sys
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from benchmarks.tooth_scans import carved_molar
from maxfac.imaging.grid import Grid, resample
from maxfac.simulation.tooth.jaw import sample_jaw
from maxfac.simulation.tooth.scans import Imaging, scan_tooth
from maxfac.simulation.tooth.tissues import Findings
from nnunets import DENTAL_GREYS, DENTAL_SEGMENTATOR, STANDARD, told_by_greys, write_model
from scans import abdomen_to_toes, simulated_head

DATA = Path(__file__).resolve().parents[3] / "shared/data"


def enlarged(scan, step, size, centre, noise):
    """Fresh noise makes the file as hard to unpack as a real one."""
    grid, rng = Grid.centred(centre, np.eye(3) * step, size), np.random.default_rng(0)
    hu = np.empty(grid.shape, np.int16)
    for level, plane in enumerate(hu):
        plane[:] = resample(scan, grid.part((slice(level, level + 1), slice(0, size[1]), slice(0, size[0]))), -1024.0)
        plane += (plane > -1024) * rng.integers(-noise, noise + 1, plane.shape, np.int16)
    return grid.image(hu)


def scans():
    head = simulated_head(pixel_mm=0.6, width_mm=200, height_mm=180, centre=(0, 25, 25), restored=0.4, braces=True)
    yield "head_small.nii.gz", enlarged(head.scan, 0.2, (250, 250, 250), (20, -20, -5), 60)
    yield "head_usual.nii.gz", enlarged(head.scan, 0.3, (512, 512, 340), (0, 5, 10), 60)
    yield "head_large.nrrd", enlarged(head.scan, 0.2, (1000, 1000, 900), (0, 25, 25), 60)
    plain = told_by_greys(head)
    yield "jaws_small.nii.gz", enlarged(plain, 0.2, (250, 250, 250), (20, -20, -5), 60)
    yield "jaws_usual.nii.gz", enlarged(plain, 0.15, (640, 640, 640), (0, -5, 0), 60)
    yield "jaws_large.nii.gz", enlarged(plain, 0.4, (500, 500, 450), (0, 25, 25), 60)

    legs, _ = abdomen_to_toes()
    yield "legs_large.nii.gz", enlarged(legs, 0.8, (512, 512, 1500), Grid.of(legs).corners.mean(axis=0), 20)

    rng, jaw = np.random.default_rng(0), sample_jaw(Findings(calcified=True))
    small, labels = scan_tooth(jaw, Imaging(), 0.15, np.eye(3), rng, 6)
    wide, _ = scan_tooth(jaw, Imaging(), 0.25, np.eye(3), rng, 22)
    yield "tooth_small.nii.gz", small
    yield "tooth_usual.nii.gz", enlarged(wide, 0.164, (306,) * 3, (0, 0, 0), 100)
    yield "tooth_large.nii.gz", enlarged(wide, 0.076, (660,) * 3, (0, 0, 0), 140)

    molar, solid = carved_molar(DATA)
    own, finer = Grid.of(molar), 10 ** (1 / 3)
    fine = Grid.centred(own.corners.mean(axis=0), own.steps / finer, np.multiply(own.size, finer))
    large = fine.image(resample(molar, fine, None).astype(np.int16))
    for size, scan, mask in (("small", small, labels > 0), ("usual", molar, solid > 0), ("large", large, solid > 0)):
        yield f"texture_{size}.nii.gz", scan
        yield f"mask_{size}.nii.gz", sitk.Resample(mask, scan, interpolator=sitk.sitkNearestNeighbor)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, image in scans():
        sitk.WriteImage(image, folder / name, compressionLevel=1)
    for size, name in (("small", "sts_035"), ("usual", "visible_human_female")):
        shutil.copy(DATA / f"leg/check/{name}.nii.gz", folder / f"legs_{size}.nii.gz")
    write_model(folder / "dental", DENTAL_SEGMENTATOR, DENTAL_GREYS)
    write_model(folder / "standard", STANDARD)
