import numpy as np
import pytest
import SimpleITK as sitk

from maxfac import MaxFacError, read_scan
from maxfac.atomic import replacing
from maxfac.imaging.files import check_label_path
from maxfac.imaging.grid import Grid
from scans import voxels, write_dicom


@pytest.fixture
def scan(shins):
    return shins[0][40:100, 40:90, :12]


def tilted(scan):
    grid = Grid.of(scan)
    return Grid(grid.origin, grid.steps + np.outer((0, 0.4, 0), (0, 0, 1)), grid.size).image(voxels(scan))


def assert_same(read, scan):
    assert np.array_equal(voxels(read), voxels(scan))
    assert np.allclose(Grid.of(read).corners, Grid.of(scan).corners, atol=1e-3)


@pytest.mark.parametrize("name", ["ct.nii", "ct.nii.gz", "ct.nrrd", "ct.mha", "Müller 脚; $(x).nii.gz"])
def test_files_are_read_with_their_geometry(scan, tmp_path, name):
    sitk.WriteImage(scan, tmp_path / name)
    assert_same(read_scan(tmp_path / name), scan)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("name", ["ct.nii", "ct.nii.gz", "ct.nrrd", "ct.mha"])
def test_a_cut_off_file_is_refused(scan, tmp_path, name, compressed):
    path = tmp_path / name
    sitk.WriteImage(scan, path, compressed)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(MaxFacError, match="cut short"):
        read_scan(path)


def test_nifti_without_an_orientation_is_refused(scan, tmp_path):
    path = tmp_path / "ct.nii"
    sitk.WriteImage(scan, path)
    data = path.read_bytes()
    path.write_bytes(data[:252] + bytes(4) + data[256:])
    with pytest.raises(MaxFacError, match="no orientation"):
        read_scan(path)


@pytest.mark.parametrize(
    ("sizes", "step", "cause"), [("3000 3000 3000", 0.1, "voxels"), ("99 99 99", 900, "millimetres")]
)
def test_an_oversized_scan_is_refused_from_its_header(tmp_path, sizes, step, cause):
    path = tmp_path / "huge.nrrd"
    fields = f"type: short\ndimension: 3\nsizes: {sizes}\nspacings: {step} {step} {step}\nendian: little\nencoding: raw"
    path.write_text(f"NRRD0004\n{fields}\n\n")
    with pytest.raises(MaxFacError, match=cause):
        read_scan(path)


def test_a_picture_is_refused(tmp_path):
    sitk.WriteImage(sitk.Image([30, 30], sitk.sitkVectorUInt8, 3), tmp_path / "screenshot.png")
    with pytest.raises(MaxFacError, match="colour picture"):
        read_scan(tmp_path / "screenshot.png")


@pytest.mark.parametrize("change", [lambda scan: scan, tilted])
def test_dicom_keeps_its_geometry_beside_a_scout(scan, tmp_path, change):
    write_dicom(change(scan), tmp_path)
    write_dicom(scan[:, :, :1], tmp_path)
    assert_same(read_scan(tmp_path), change(scan))


def test_dicom_with_a_missing_slice_is_refused(scan, tmp_path):
    write_dicom(scan, tmp_path, skip=[5])
    with pytest.raises(MaxFacError, match="unevenly spaced"):
        read_scan(tmp_path)


def test_two_series_are_not_chosen_between(scan, tmp_path):
    write_dicom(scan, tmp_path)
    write_dicom(scan, tmp_path)
    with pytest.raises(MaxFacError, match="2 DICOM series"):
        read_scan(tmp_path)


def test_labels_of_a_tilted_scan_are_not_bent_into_nifti(scan, tmp_path):
    check_label_path(tmp_path / "labels.nrrd", tilted(scan))
    with pytest.raises(MaxFacError, match="gantry tilt"):
        check_label_path(tmp_path / "labels.nii.gz", tilted(scan))


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "labels.nrrd"
    path.write_text("old")
    with pytest.raises(OSError), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
