from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.imaging.surfaces import surface_of, write_surface
from scans import ellipsoid, enclosed_mm3, read_stl


@given(st.integers(0, 2**32 - 1))
def test_any_mask_on_any_grid_gives_a_closed_outward_surface_of_its_volume(seed):
    rng = np.random.default_rng(seed)
    steps = Rotation.random(rng=rng).as_matrix() * rng.uniform(0.3, 3, 3) * rng.choice([-1, 1], 3)
    grid = Grid(rng.uniform(-500, 500, 3), steps, (20, 22, 24))
    field = ndimage.gaussian_filter(rng.normal(size=grid.shape), 3)
    mask = field > np.median(field)
    surface = surface_of(mask, grid)
    edges = Counter(map(tuple, surface.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()))
    assert all(edges[end, start] == count for (start, end), count in edges.items())
    assert surface.volume_mm3 == pytest.approx(mask.sum() * grid.voxel_mm3, rel=0.01)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.8, 0.8, 2.5)])
def test_a_ball_comes_out_round_and_true_to_size(spacing):
    grid = Grid.centred((0.3, 0.2, 0.1), np.diag(spacing), np.ceil(50 / np.array(spacing)))
    surface = surface_of(ellipsoid(grid, 20), grid)
    radii = np.linalg.norm(surface.points, axis=1)
    tilt = np.degrees(np.arccos(np.clip(np.sum(surface.normals * surface.points, axis=1) / radii, -1, 1)))
    assert radii.mean() == pytest.approx(20, abs=0.05)
    assert tilt.mean() < 4, "stair steps tilt the normals by some 20 degrees"


def test_a_plate_one_voxel_thick_survives():
    mask = np.zeros((9, 30, 30), bool)
    mask[4] = True
    assert surface_of(mask, Grid(np.zeros(3), np.eye(3), (30, 30, 9))).volume_mm3 == pytest.approx(900, rel=0.05)


def test_stl_and_obj_hold_the_same_surface_marked_as_lps(tmp_path):
    grid = Grid.centred((10, 20, 30), np.eye(3), (20, 20, 20))
    surface = surface_of(ellipsoid(grid, 7, (10, 20, 30)), grid)
    for name in ("ball.stl", "ball.obj"):
        write_surface(surface, tmp_path / name)
        assert b"SPACE=LPS" in (tmp_path / name).read_bytes()[:80]
    rows = np.loadtxt(tmp_path / "ball.obj", str, skiprows=1)
    points, faces = rows[rows[:, 0] == "v", 1:].astype(float), rows[rows[:, 0] == "f", 1:].astype(int)
    assert np.allclose(points[faces - 1], read_stl(tmp_path / "ball.stl"), atol=1e-3)
    assert enclosed_mm3(points[faces - 1]) == pytest.approx(surface.volume_mm3, rel=1e-3)
