"""Test teeth: simulated ones, and a phantom of plain solids whose measures are known."""

import numpy as np
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from scans import voxels

UPRIGHT = np.diag([1.0, -1, -1])


def simulated_tooth(seed=2, in_bone=True, turn=UPRIGHT, voxel_mm=0.2, noise_seed=0, **findings):
    """The tooth's middle is at the origin."""
    from maxfac.simulation.tooth.jaw import sample_jaw
    from maxfac.simulation.tooth.scans import Imaging, scan_tooth
    from maxfac.simulation.tooth.tissues import Findings

    jaw = sample_jaw(Findings(**findings), seed, in_bone)
    return scan_tooth(jaw, Imaging(), voxel_mm, turn, np.random.default_rng(noise_seed), 3)


def lesion_of(labels):
    return np.isin(voxels(labels), (1, 2))


def peg(degrees=120, levels=(8, 11), wall_mm=0.8, tilt=(0, 0, 0)):
    """Labels of a cone 22 mm long with a canal 1.2 mm wide, and a function for the point on its axis at some depth.

    Its lesion is a sector between two depths from the tip of the crown, and the upper half of it is calcified.
    """
    grid, turn = (
        Grid.centred((5.03, -6.95, 30.1), 0.2 * np.eye(3), (125, 125, 125)),
        Rotation.from_rotvec(tilt).as_matrix(),
    )
    x, y, z = ((grid.points_of(np.ones(grid.shape, bool)) - (5, -7, 30)) @ turn).T.reshape(3, *grid.shape)
    depth, radius = z + 11, np.hypot(x, y)
    solid = (radius < 4.2 - 0.12 * depth) & (depth > 0) & (depth < 22)
    lesion = solid & (radius > 0.6 + wall_mm) & (np.abs(np.degrees(np.arctan2(y, x))) <= degrees / 2)
    lesion &= (depth > levels[0]) & (depth < levels[1])
    labels = np.select(
        [lesion & (depth > np.mean(levels)), lesion, solid & (radius < 0.6) & (depth > 4), solid], [1, 2, 3, 4]
    )
    return grid.image(labels.astype(np.uint8)), lambda mm: turn @ (0, 0, mm - 11) + (5, -7, 30)
