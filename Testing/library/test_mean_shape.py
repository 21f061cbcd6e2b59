import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from maxfac.cli import main
from maxfac.imaging.grid import Grid
from maxfac.imaging.registration import Cloud, Warp, fit_whole
from maxfac.jobs.mandible.prior import Prior
from maxfac.networks.models import SHIPPED
from maxfac.training.head.mean_shape import procrustes_mean
from scans import overlap


@pytest.fixture(scope="module")
def prior():
    return Prior.read(SHIPPED / "mandible/prior.nrrd")


@pytest.fixture(scope="module")
def surface(prior):
    return Cloud.of_level(prior.distance, prior.grid)


def random_pose(rng, degrees=8):
    turn = Rotation.from_rotvec(rng.normal(0, degrees, 3), degrees=True).as_matrix()
    return Warp(turn * rng.uniform(0.8, 1.1), rng.normal(0, 200, 3))


@given(st.integers(0, 999))
def test_procrustes_analysis_removes_position_turn_and_size(seed):
    rng = np.random.default_rng(seed)
    shape = rng.normal(0, 20, (30, 3))
    mean = procrustes_mean(np.stack([random_pose(rng, 20)(shape) for _ in range(4)]))
    assert Warp.similar(mean, shape)(mean) == pytest.approx(shape, abs=1e-6)


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([-99, -10]))
def test_the_prior_is_posed_on_a_whole_jaw_or_half_of_one(prior, surface, seed, cut_mm):
    pose, kept = random_pose(np.random.default_rng(seed)), surface.points[:, 0] > cut_mm
    posed, mismatch = prior.posed(Cloud(surface.points[kept], surface.normals[kept]).warped(pose))
    places = prior.grid.indices(surface.points[kept])
    assert mismatch < 2
    assert np.linalg.norm(posed.grid.points(places) - pose(surface.points[kept]), axis=1).mean() < 3


def test_the_elastic_fit_finds_corresponding_points(surface):
    bent = surface.points + 4 * np.sin(surface.points[:, [1, 2, 0]] / 25)
    found = fit_whole(surface, Cloud(bent, surface.normals))(surface.points)
    affine = Warp.affine(surface.points, bent)(surface.points)
    assert np.linalg.norm(found - bent, axis=1).mean() < 0.7 * np.linalg.norm(affine - bent, axis=1).mean()


def test_the_mean_of_a_wide_and_a_narrow_jaw_lies_between(prior, tmp_path):
    for name, width in (("wide", 1.12), ("narrow", 0.88)):
        grid = Grid(prior.grid.origin + 300 * width, np.diag([width, 1, 1]), prior.grid.size)
        sitk.WriteImage(grid.image((prior.distance < 0).astype(np.uint8)), tmp_path / f"{name}.nrrd")
    assert main(["mean-shape", *map(str, tmp_path.iterdir()), "-o", str(tmp_path / "mean.nrrd")]) == 0
    mean = Prior.read(tmp_path / "mean.nrrd")
    ours, original = mean.distance_on(prior.grid) < 0, prior.distance < 0
    assert overlap(ours, original) > 0.9


def test_a_mask_that_is_no_mandible_is_named(tmp_path, capsys):
    sitk.WriteImage(sitk.Image([9] * 3, sitk.sitkUInt8) + 1, tmp_path / "tooth.nrrd")
    assert main(["mean-shape", str(tmp_path / "tooth.nrrd"), "-o", str(tmp_path / "mean.nrrd")]) == 1
    assert "mask 1 does not have the width" in capsys.readouterr().err
