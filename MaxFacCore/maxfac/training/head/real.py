"""Real head CTs as cases: model-labelled, and rescanned with more metal and noise than they have."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.masks import distance_to
from maxfac.jobs.mandible.pipeline import mandible
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.canvas import Canvas
from maxfac.simulation.xray import AMALGAM, Beam
from maxfac.training.head.cases import BONE, JAW, TEETH, UNSURE, Case

_VOXEL_MM = 0.7
_FIELD_MM = np.array([190, 190, 170])
_COPIES = 6


def label_real_heads(data: Path, folder: Path, model: Path | None) -> None:
    """`model` outlines the mandibles. The first copy of each head is the scan as it is."""
    for path in sorted(data.glob("head/train/*.nii.gz")):
        scan = _cropped(sitk.ReadImage(path, sitk.sitkFloat32), model)
        grid, hu = Grid.of(scan), sitk.GetArrayFromImage(scan)
        labels = _labels(hu, sitk.GetArrayFromImage(mandible(scan, model=model)), grid)
        for copy in range(_COPIES):
            values = _rescanned(hu, labels, grid, np.random.default_rng(copy)) if copy else hu
            case = Case(folder / f"{path.name.partition('.')[0]}_{copy}")
            case.save(grid.image(values.clip(-1024, 3071).astype(np.int16)), grid.image(labels))


def _cropped(image: sitk.Image, model: Path | None) -> sitk.Image:
    jaw = Grid.of(image).points_of(sitk.GetArrayFromImage(mandible(image, model=model)))
    grid = Grid.centred(jaw.mean(axis=0) + np.array([0, 35, 30]), np.eye(3) * _VOXEL_MM, _FIELD_MM // _VOXEL_MM)
    return sitk.Resample(image, grid.image(np.zeros(grid.shape, np.uint8)), sitk.Transform(), sitk.sitkBSpline, -1024)


def _labels(hu: np.ndarray, found: np.ndarray, grid: Grid) -> np.ndarray:
    """Bone reaches to half the height of its own cortex. Marrow, faint bone and streaks near teeth are unsure."""
    teeth = found == 2
    dense = hu > np.maximum(230, 0.45 * ndimage.maximum_filter(hu.clip(max=1700), 5))
    solid = _mended(found, dense, hu, grid)
    closed = distance_to(distance_to(hu > 200, grid) > 2.5, grid) > 3.2
    bone = dense | solid | closed & (hu > 170) & (distance_to(hu < 90, grid) > 1.5)
    faint = (hu > 130) & (ndimage.maximum_filter(hu, 5) < 580)
    unsure = ~bone & (closed & (hu > -200) | faint)

    streaked = ndimage.maximum_filter(hu > 3000, (3, 96, 130))
    near_teeth = distance_to(ndimage.binary_opening(hu > 900, iterations=2) | solid, grid) < 4
    bone &= ~streaked | solid
    unsure = np.where(streaked, near_teeth & ~solid & (hu > 130), unsure)
    crowns = streaked & near_teeth & (distance_to(teeth, grid) < 3) & (hu > 500)
    apart = distance_to(solid, grid)
    missed = (hu > 130) & (apart > 1.2) & (apart < 7) & _below_joints(solid) & (distance_to(teeth, grid) > 14)
    # Which roots stand in the jaw is the model's guess at its least certain, so it is not passed on.
    layers = {
        JAW: solid & ~teeth,
        TEETH: teeth,
        BONE: bone,
        UNSURE * JAW: teeth | missed,
        UNSURE * TEETH: crowns,
        UNSURE * BONE: unsure,
    }
    return np.bitwise_or.reduce([mask * np.uint8(bit) for bit, mask in layers.items()])


def _mended(found: np.ndarray, dense: np.ndarray, hu: np.ndarray, grid: Grid) -> np.ndarray:
    """The model's jaw and teeth, with the thin bone and the notches that it missed, away from the teeth."""
    solid, free = found > 0, (distance_to(found == 2, grid) > 9) & ~ndimage.maximum_filter(hu > 3000, (7, 50, 50))
    notches = (distance_to(distance_to(solid, grid) > 4, grid) > 4.2) & (hu > 150)
    grown = ndimage.binary_dilation(solid, iterations=8, mask=dense & free & _below_joints(solid))
    return ndimage.binary_fill_holes(grown | notches & free)


def _below_joints(jaw: np.ndarray) -> np.ndarray:
    return np.arange(len(jaw))[:, None, None] < bounding_box(jaw)[0].stop - 17 / _VOXEL_MM


def _rescanned(hu: np.ndarray, labels: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """Some of the densest parts of the teeth become metal."""
    canvas = Canvas(grid, rng)
    canvas.hu = to_tensor(hu.copy())
    enamel = np.zeros(grid.shape, bool)
    if (labels & TEETH).any():
        box = bounding_box(labels & TEETH, int(8 / _VOXEL_MM))
        enamel[box] = hu[box] > 1750
    metal = to_tensor(enamel) * (canvas.noise(6) > rng.uniform(0, 1)) * AMALGAM * rng.uniform(0.2, 1)
    replace(Beam.random(rng, canvas.chance(0.6)), truncation=0.0).expose(canvas, metal)
    return to_array(canvas.hu + rng.uniform(5, 70) * canvas.noise(0.8))
