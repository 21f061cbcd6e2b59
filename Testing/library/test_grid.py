import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from maxfac import MaxFacError
from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.region import Region

seeds = st.integers(0, 2**32 - 1)


def random_grid(rng):
    steps = Rotation.random(rng=rng).as_matrix() * rng.uniform(0.3, 3, 3) * rng.choice([-1, 1], 3)
    return Grid(rng.uniform(-500, 500, 3), steps, tuple(rng.integers(4, 12, 3).tolist()))


@given(seeds)
def test_points_agree_with_itk(seed):
    rng = np.random.default_rng(seed)
    grid, index = random_grid(rng), rng.uniform(0, 4, 3)
    image = grid.image(np.zeros(grid.shape, np.uint8))
    assert grid.points(index) == pytest.approx(image.TransformContinuousIndexToPhysicalPoint(index))
    assert Grid.of(image).indices(grid.points(index)) == pytest.approx(index)


@given(seeds)
def test_resampling_keeps_a_ramp_in_its_place(seed):
    rng = np.random.default_rng(seed)
    grid, slope = random_grid(rng), rng.normal(size=3)
    ramp = (grid.points_of(np.ones(grid.shape)) @ slope).reshape(grid.shape)
    inner = Grid.centred(grid.corners.mean(axis=0), np.eye(3) * 0.1, (3, 3, 3))
    expected = inner.points_of(np.ones(inner.shape)) @ slope
    assert resample(grid.image(ramp), inner, 0.0).ravel() == pytest.approx(expected, abs=1e-3)


@given(seeds)
def test_a_grid_around_points_holds_them(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 50, (6, 3))
    grid = Grid.around(points, rng.uniform(0.5, 3, 3), axes=Rotation.random(rng=rng).as_matrix())
    assert (Region.covered_by(grid).depth_mm(points) > 0).all()


@given(seeds)
def test_bounding_box_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((7, 8, 9)) < 0.01
    mask[tuple(rng.integers(7, size=3))] = True
    assert bounding_box(mask) == ndimage.find_objects(mask.astype(int))[0]


@pytest.mark.parametrize("points", [[[0, 0, 0], [5, 5, 0]], [[0, 0, 0]], [[0, 0, 0], [1, 1, np.nan]]])
def test_a_region_must_be_a_box(points):
    with pytest.raises(MaxFacError, match="not a box"):
        Region.from_points(points)
