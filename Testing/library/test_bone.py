import itertools
import zipfile

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import maxfac
from maxfac.imaging.calibration import Calibration
from maxfac.imaging.files.reading import read_scan
from maxfac.imaging.grid import Grid
from maxfac.imaging.scan import Scan
from maxfac.jobs.bone.slices import slice_grid
from maxfac.jobs.bone.supports import supports
from scans import dice, overlap, voxels, with_voxels


@pytest.fixture(scope="module")
def result(small_field):
    return maxfac.bone(small_field.scan)


def test_bone_is_found_and_streaks_are_not(head):
    found, hu = voxels(maxfac.bone(head.scan)) > 0, voxels(head.scan)
    streaks = (hu > 400) & ~ndimage.binary_dilation(head.bone, iterations=3)
    thin = head.bone & ~ndimage.binary_opening(head.bone, iterations=2)
    assert overlap(found, head.bone) > 0.9
    assert streaks.sum() > 300 and found[streaks].mean() < 0.1
    assert found[thin].mean() > 0.75


def test_a_head_rest_is_left_out(shared, tmp_path):
    zipfile.ZipFile(shared / "data/dicom/tilted_uneven_head.zip").extractall(tmp_path)
    scan = read_scan(tmp_path)[:, :, :12]
    parts, _ = ndimage.label(ndimage.binary_opening(voxels(scan) > -200, np.ones((1, 3, 3))))
    patient = ndimage.binary_opening(parts == np.bincount(parts[parts > 0]).argmax(), np.ones((1, 15, 15)))
    rest = (voxels(scan) > 200) & ~ndimage.binary_dilation(patient, np.ones((1, 21, 21)))
    found = voxels(maxfac.bone(scan)) > 0
    assert rest.sum() > 5000 and found[rest].mean() < 0.05 and found[patient & (voxels(scan) > 700)].mean() > 0.95


def test_of_two_thin_walls_in_air_the_one_in_a_sinus_is_no_support():
    grid = Grid(np.zeros(3), np.eye(3), (120, 80, 40))
    hu, pieces = np.full(grid.shape, -1000, np.int16), np.zeros(grid.shape, np.uint8)
    hu[:, 5:75, 5:85], hu[:, 20:60, 25:65] = 40, -1000
    pieces[:, 20:60, 44:47], pieces[:, 10:70, 104:107] = 1, 2
    hu[pieces > 0] = 500
    assert supports(pieces, grid, Scan(grid.image(hu), calibration=Calibration())).tolist() == [2]


def test_a_higher_cutoff_gives_less(small_field, result):
    strict, usual = voxels(maxfac.bone(small_field.scan, cutoff=0.95)) > 0, voxels(result) > 0
    assert not (strict & ~usual).any() and 0.5 < strict.sum() / usual.sum() < 0.99


@pytest.mark.parametrize("cutoff", [0, 1.5, float("nan"), "0.7"])
def test_a_cutoff_must_be_a_probability(small_field, cutoff):
    with pytest.raises(maxfac.MaxFacError, match="must be a number"):
        maxfac.bone(small_field.scan, cutoff=cutoff)


def test_a_fine_scan_can_be_run_at_its_own_spacing(small_field):
    fine = sitk.Expand(small_field.scan[:, :, 40:52], [2, 2, 2])
    averaged, own = (maxfac.bone(fine, resolution=choice) for choice in ("auto", "scan"))
    assert 0.88 < dice(own, averaged)[1] < 1


def test_a_region_cuts_the_result(small_field):
    labels = maxfac.bone(small_field.scan, roi=[(0, -50, -20), (50, 0, -10)])
    z = small_field.grid.points_of(voxels(labels))[:, 2]
    assert (z.min(), z.max()) == pytest.approx((-20, -10), abs=0.5)


def test_a_scan_without_bone_is_an_error(small_field):
    with pytest.raises(maxfac.MaxFacError):
        maxfac.bone(with_voxels(small_field.scan, voxels(small_field.scan).clip(max=120)))


@given(st.sampled_from(list(itertools.permutations(range(3)))), st.tuples(*[st.sampled_from([-1, 1])] * 3))
def test_slices_are_axial_and_on_the_scans_own_voxels_where_those_are_coarse_enough(order, signs):
    steps, size = np.diag([0.5, 0.5, 2.0])[:, order] * signs, np.array([30, 41, 12])[list(order)]
    scanned = Grid(np.array([5.0, 6, 7]), steps, tuple(size))
    grid = slice_grid(scanned, 0.4)
    assert grid.size == (30, 41, 12) and np.allclose(grid.steps, np.diag([0.5, 0.5, 2.0]))
    assert np.allclose(scanned.indices(grid.corners), scanned.indices(grid.corners).round())
