import sys

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import maxfac
from maxfac.cli import main
from maxfac.imaging.grid import Grid
from maxfac.jobs.texture import engines, pipeline
from maxfac.jobs.texture.features import FEATURES
from maxfac.jobs.texture.windows import window_sums
from scans import voxels

pytestmark = pytest.mark.filterwarnings("ignore:builtin type .* has no __module__")


def scene(seed, shape=(11, 12, 13), spacing=(0.1, 0.1, 0.1), grain=1.0, share=0.6):
    """A scan, and a mask that reaches its edges."""
    rng, grid = np.random.default_rng(seed), Grid(np.array([3.0, -2, 7]), np.diag(spacing), shape[::-1])
    grey, blobs = (ndimage.gaussian_filter(rng.normal(size=shape), sigma) for sigma in (grain, 1.5 * (share > 0.1)))
    mask = blobs <= np.quantile(blobs, share)
    return grid.image((100 * grey / grey.std()).astype(np.int16)), grid.image(mask.astype(np.uint8))


def assert_as_itk(scan, mask, **options):
    ours, theirs = (voxels(maxfac.texture(scan, mask, engine=engine, **options)) for engine in ("maxfac", "itk"))
    assert np.isfinite(ours).all() and ours.shape == (*voxels(scan).shape, 18)
    for name, mine, reference in zip(FEATURES, ours.T, theirs.T, strict=True):
        defined = np.abs(reference) < 1e12  # where the rows' sums are equal, ITK divides by its rounding error
        mine, reference = mine[defined], reference[defined]
        np.testing.assert_allclose(mine, reference, 1e-4, 1e-6 + 1e-6 * np.abs(reference).max(), err_msg=name)


@given(
    seed=st.integers(0, 99),
    radius=st.integers(1, 3),
    bins=st.sampled_from([2, 7, 16, 40]),
    spacing=st.sampled_from([(0.1, 0.1, 0.1), (0.076, 0.076, 0.2), (0.3, 0.1, 0.25)]),
    grain=st.sampled_from([0, 1, 3]),
    share=st.sampled_from([0.01, 0.5, 1.0]),
    max_run=st.sampled_from([None, 0.4, 1.0]),
)
def test_all_18_features_are_itks(seed, radius, bins, spacing, grain, share, max_run):
    scan, mask = scene(seed, (7, 9, 10), spacing, grain, share)
    assert_as_itk(scan, mask, radius=radius, bins=bins, minimum=-200, maximum=180, max_run=max_run)


def test_they_are_itks_at_the_papers_radius_and_across_tiles(monkeypatch):
    monkeypatch.setattr(engines, "_TILE", 7)
    assert_as_itk(*scene(0, (13, 14, 15), grain=2), radius=5, bins=24)


def test_a_cropped_mask_gives_what_itk_gives_on_the_whole_scan():
    import itk

    scan, mask = scene(1, (16, 16, 16))
    inside = np.pad(voxels(mask)[5:11, :8, 4:12], [(5, 5), (0, 8), (4, 4)])
    grey = itk.image_from_array(voxels(scan))
    whole = itk.RunLengthTextureFeaturesImageFilter.New(
        grey, MaskImage=itk.image_from_array(inside), NumberOfBinsPerAxis=8, NeighborhoodRadius=3
    )
    whole.SetHistogramValueMinimum(-400)
    whole.SetHistogramValueMaximum(400)
    whole.Update()
    maps = maxfac.texture(
        scan, Grid.of(scan).image(inside), radius=3, bins=8, minimum=-400, maximum=400, features=["lgre", "hgre"]
    )
    np.testing.assert_allclose(voxels(maps), itk.array_from_image(whole.GetOutput())[..., 4:6], 1e-5)


@pytest.mark.parametrize("kind", ["one voxel", "flat", "out of range"])
def test_degenerate_windows_give_finite_values(kind):
    scan, mask = scene(0, share=0 if kind == "one voxel" else 1)
    limits = {"minimum": 5000, "maximum": 6000} if kind == "out of range" else {}
    maps = voxels(maxfac.texture(scan * (kind != "flat"), mask, radius=2, **limits))
    assert np.isfinite(maps).all() and maps.any() == (kind != "out of range")


@given(seed=st.integers(0, 99), widths=st.tuples(*[st.integers(1, 13)] * 3))
def test_window_sums_are_plain_sums(seed, widths):
    values = np.random.default_rng(seed).integers(0, 9, np.add(widths, 2))
    expected = np.lib.stride_tricks.sliding_window_view(values, widths).sum(axis=(3, 4, 5))
    assert np.array_equal(window_sums(values, (3, 3, 3)), expected)


@pytest.mark.parametrize("ending", ["nrrd", "nii.gz"])
def test_the_command_writes_features_in_the_order_asked_on_the_scans_grid(tmp_path, ending):
    scan, mask = scene(2)
    paths = [str(tmp_path / name) for name in ("scan.nrrd", "mask.nrrd", f"maps.{ending}")]
    sitk.WriteImage(scan, paths[0])
    sitk.WriteImage(mask * 255, paths[1])
    options = ["--radius", "2", "--bins", "8", "--min=-300", "--max=300", "--features", "hgre,energy,lgre"]
    assert main(["texture", paths[0], "--mask", paths[1], "-o", paths[2], *options]) == 0
    every, written = maxfac.texture(scan, mask, radius=2, bins=8, minimum=-300, maximum=300), sitk.ReadImage(paths[2])
    np.testing.assert_allclose(voxels(written), voxels(every)[..., [13, 0, 12]], 1e-6)
    np.testing.assert_allclose(Grid.of(written).corners, Grid.of(scan).corners, atol=1e-4)
    assert main(["texture", paths[0], "--mask", paths[1], "-o", paths[1]]) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": ["lgre", "fuzz"]}, "must be some of"),
        ({"radius": 0}, "from 1 to"),
        ({"bins": 2.5}, "whole numbers"),
        ({"minimum": 5, "maximum": 5}, "below the maximum"),
        ({"max_run": 0}, "above 0 mm"),
        ({"engine": "itk"}, "Install itk-texturefeatures"),
        ({"features": list(FEATURES)}, "--crop"),
    ],
)
def test_mistakes_are_named(monkeypatch, options, cause):
    monkeypatch.setitem(sys.modules, "itk", None)
    monkeypatch.setattr(pipeline, "MAX_VALUES", 10_000)
    with pytest.raises(maxfac.MaxFacError, match=cause):
        maxfac.texture(*scene(0), **{"features": ["lgre"]} | options)
