import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxfac import MaxFacError, read_scan
from maxfac.imaging.calibration import Calibration, calibrate
from scans import voxels


def test_hounsfield_units_are_left_alone(shins):
    assert calibrate(voxels(shins[0])) == Calibration()


@given(gain=st.floats(0.4, 8), offset=st.floats(-3000, 3000), padding=st.sampled_from([None, -2048, -3024]))
def test_gain_offset_and_padding_are_undone(shins, gain, offset, padding):
    hu = voxels(shins[0])[::2].astype(float)
    if padding:
        hu[:, :10] = padding
    found = calibrate(hu * gain + offset)
    air, muscle, cortex = (np.array([-1000, 50, 1200]) * gain + offset) * found.gain + found.offset
    assert abs(air + 1000) < 75 and abs(muscle - 50) < 185 and abs(cortex - 1200) < 400


def test_slabs_of_real_scans_with_little_air_or_bone_are_still_taken_for_hu(shared):
    for path in (shared / "data/leg/train").glob("*[0-9e].nii.gz"):
        hu = voxels(read_scan(path))
        for first in range(0, len(hu) - 11, 6):
            for slab in (hu[first : first + 12], hu[first : first + 12, 40:-40, 40:-40]):
                assert calibrate(slab) == Calibration()


def test_real_scans_stored_without_their_intercept_are_calibrated(shared):
    for path in (shared / "data/leg/train").glob("sts_???.nii.gz"):
        found = calibrate(voxels(read_scan(path)) + 1024.0)
        assert 1074 * found.gain + found.offset == pytest.approx(50, abs=40)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((9, 9, 9), -1000), "same value"),
        (np.arange(729).reshape(9, 9, 9).astype(np.uint8), "256 grey levels"),
        (np.random.default_rng(0).uniform(0, 4000, (40, 40, 40)), "cannot be calibrated"),
    ],
)
def test_what_is_no_ct_is_refused(array, cause):
    with pytest.raises(MaxFacError, match=cause):
        calibrate(array)
