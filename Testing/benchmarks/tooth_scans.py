"""Teeth that no model trained on: simulated ones, and the real molar with lesions carved into its scan."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.simulation.tooth.jaw import Jaw
from maxfac.simulation.tooth.scans import Imaging, scan_tooth
from maxfac.simulation.tooth.shapes import made_shape, public_shapes
from maxfac.simulation.tooth.tissues import Findings

VOXELS_MM = (0.076, 0.1, 0.125, 0.15, 0.2)
LEAST_MM3 = 3


def held_out_shapes(data):
    rng = np.random.default_rng(1000)
    return public_shapes(data, held_out=True) + [made_shape(rng) for _ in range(4)]


def simulated(shapes, seed, lesion=True):
    """A scan, its true labels, and what was found in it. Imaging is drawn from the whole range that training sees."""
    rng = np.random.default_rng([3000, seed, lesion])
    while True:
        findings = replace(Findings.random(rng, 1), lesion=lesion)
        jaw = Jaw.draw(shapes[seed % len(shapes)], shapes, findings, seed % 7 > 0, rng)
        turn = Rotation.from_euler("zxy", [rng.uniform(0, 7), *rng.normal(0, 0.25, 2)]).as_matrix() * (
            1,
            1,
            rng.choice([-1, 1]),
        )
        rough = sitk.GetArrayFromImage(scan_tooth(jaw, Imaging(), 0.4, turn, rng, 1)[1])
        if not lesion or np.isin(rough, (1, 2)).sum() * 0.4**3 >= LEAST_MM3:
            return *scan_tooth(jaw, Imaging.random(rng), VOXELS_MM[seed % len(VOXELS_MM)], turn, rng), findings


def click_in(truth, seed):
    """Anywhere in the tooth that is at least half a millimetre deep."""
    grid = Grid.of(truth)
    depth = sitk.SignedMaurerDistanceMap(truth > 0, insideIsPositive=True, squaredDistance=False, useImageSpacing=True)
    return np.random.default_rng(seed).choice(grid.points_of(sitk.GetArrayViewFromImage(depth) > 0.5))


def carved_molar(data, seed=None):
    """The micro-CT molar and its labels. Lesions are made here, without the simulator; without a seed it is sound."""
    scan = sitk.ReadImage(data / "tooth" / "micro_ct_molar.nii.gz")
    grid, grey = Grid.of(scan), sitk.GetArrayFromImage(scan).astype(float)
    tooth = np.stack([ndimage.binary_fill_holes(layer) for layer in grey > 620])
    pulp = tooth & (grey < 480)
    labels = np.where(pulp, 3, 4 * tooth).astype(np.uint8)
    if seed is not None:
        rng, step = np.random.default_rng(seed), grid.spacing[0]
        depth, from_pulp = (ndimage.distance_transform_edt(mask) * step for mask in (tooth, ~pulp))
        places = np.argwhere((depth > 0.3) & (depth < 1.3))
        centre = rng.choice(places[(places[:, 0] > 72) & (places[:, 0] < 102)])
        offsets = (np.indices(grey.shape).T - centre) * step / (rng.uniform(1.1, 2.6) * rng.uniform(0.8, 1.3, 3))
        wobble = ndimage.gaussian_filter(rng.normal(size=grey.shape), rng.uniform(2, 6))
        lesion = (np.linalg.norm(offsets, axis=-1).T + rng.uniform(0, 0.2) * wobble / wobble.std() < 1) & tooth
        lesion &= (from_pulp > rng.choice([0, 0.26, 0.5])) & (grey < 1000)
        fill = rng.choice([120, 300, 400, 400, 500]) + rng.normal(0, 12, grey.shape)
        share = ndimage.gaussian_filter(lesion.astype(float), rng.uniform(0, 1.2))
        grey, labels[lesion] = grey + share * (fill - grey), 1
    return grid.image(grey.round().astype(np.int16)), grid.image(labels)
