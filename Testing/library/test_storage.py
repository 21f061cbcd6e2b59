"""The same patient gives the same result, however the scan is stored."""

import itertools

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st

import maxfac
from dicoms import write_dicom
from maxfac.imaging.files.results import nearest_on
from maxfac.imaging.grid import Grid, resample
from maxfac.imaging.scan import Scan
from scans import oblique, overlap, same_part, tilted, voxels, with_voxels

ORDERS = ["".join(code) for axes in itertools.permutations(("LR", "PA", "SI")) for code in itertools.product(*axes)]
GREYS = [
    lambda hu: hu,
    lambda hu: (hu + 1024).clip(min=0).astype(np.uint16),
    lambda hu: hu.astype(np.int32) * 4 + 300,
    lambda hu: (hu + 1024) / np.float32(4095),
    lambda hu: hu * 0.6 - 2000.0,
]


@pytest.fixture(scope="module", params=["fibula", "mandible", "bone", "ecr"])
def case(request):
    """A job, a scan, and what the job finds in it."""
    scan = {
        "fibula": lambda: request.getfixturevalue("shins")[0],
        "mandible": lambda: request.getfixturevalue("small_field").scan,
        "bone": lambda: request.getfixturevalue("small_field").scan[:, :, 50:66],
        "ecr": lambda: request.getfixturevalue("tooth")[0],
    }[request.param]()

    def job(image):
        options = {"point": (0, 0, 0), "with_tooth": True} if request.param == "ecr" else {}
        return getattr(maxfac, request.param)(image, **options)

    return job, scan, voxels(job(scan))


def padded(scan, value):
    grid, wider = (
        Grid.of(scan),
        np.pad(voxels(scan).astype(np.float32), [(0, 0), (10, 4), (10, 4)], constant_values=value),
    )
    return Grid(grid.points([-10, -10, 0]), grid.steps, wider.shape[::-1]).image(wider)


def agreement(found, expected):
    return [overlap(found == value, expected == value) for value in np.unique(expected)[1:]]


def test_all_48_axis_orders_show_the_networks_the_same_voxels(shins):
    scan = with_voxels(shins[0], voxels(shins[0]) * 2 + 500)[150:257, 20:131, :31]
    grid = Grid.around(Grid.of(scan).corners, [2.5] * 3, -4)
    expected = Scan(scan).hu_on(grid, None)
    assert len(set(ORDERS)) == 48
    for order in ORDERS:
        assert np.abs(Scan(sitk.DICOMOrient(scan, order)).hu_on(grid, None) - expected).max() < 0.01


@settings(max_examples=4)
@given(
    order=st.sampled_from(ORDERS[::-1]),
    greys=st.sampled_from(GREYS[::-1]),
    ending=st.sampled_from([".nii.gz", ".nrrd", ".mha"]),
)
def test_axis_order_type_greys_and_format_change_nothing(case, tmp_path_factory, order, greys, ending):
    job, scan, expected = case
    file = tmp_path_factory.mktemp("stored") / f"scan{ending}"
    sitk.WriteImage(sitk.DICOMOrient(with_voxels(scan, greys(voxels(scan))), order), file)
    assert min(agreement(nearest_on(job(file), Grid.of(scan)), expected)) >= 0.98


def test_the_paddings_value_changes_nothing(case):
    """A margin as such shifts the networks' grids, and with them a small structure's edge."""
    job, scan, expected = case
    one, other = (nearest_on(job(padded(scan, value)), Grid.of(scan)) for value in (-3024, np.nan))
    assert min(agreement(one, other)) >= 0.98 and overlap(one > 0, expected > 0) >= 0.98


def test_an_oblique_grid_changes_the_whole_little(case):
    """Interpolating the scan, and then the labels, moves a small structure's edge by more than this."""
    job, scan, expected = case
    assert same_part(job(oblique(scan)), with_voxels(scan, expected), range(1, 5)) > 0.96


def test_a_tilted_gantry_gives_the_true_volume_and_place(shins, tmp_path):
    scan, truth = shins
    sheared = Grid.of(tilted(scan, 15))
    write_dicom(sheared.image(resample(scan, sheared, -1024.0).astype(np.int16)), tmp_path)
    found, true = sheared.points_of(voxels(maxfac.fibula(tmp_path))), Grid.of(truth).points_of(voxels(truth))
    assert len(found) * sheared.voxel_mm3 == pytest.approx(len(true) * Grid.of(truth).voxel_mm3, rel=0.08)
    assert found[:, 1:].mean(axis=0) == pytest.approx(true[:, 1:].mean(axis=0), abs=0.5)
