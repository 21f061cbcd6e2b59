"""The shipped model on real scans that it was not trained on."""

import pytest
import SimpleITK as sitk

import maxfac
from scans import dice

pytestmark = pytest.mark.parametrize("approach", ["unilateral", "bilateral"])


@pytest.fixture
def check(shared):
    return shared / "data/leg/check"


def test_visible_human(check, approach):
    labels = maxfac.fibula(check / "visible_human_female.nii.gz", approach=approach, precision="fp32")
    reference = sitk.ReadImage(check / "visible_human_female_label.nii.gz")
    assert min(dice(labels, reference, ignore=255).values()) >= 0.95
    assert min(dice(labels, reference, ignore=255, ends_mm=70).values()) >= 0.97


def test_part_of_one_leg_in_thick_slices(check, approach):
    labels = maxfac.fibula(check / "sts_035.nii.gz", approach=approach)
    assert min(dice(labels, check / "sts_035_label.nii.gz", ignore=255).values()) >= 0.93


def test_a_scan_without_a_fibula_is_an_error(check, approach):
    with pytest.raises(maxfac.NotFoundError):
        maxfac.fibula(check / "sts_017_no_fibula.nii.gz", approach=approach)


def test_heads_are_errors(shared, approach):
    heads = sorted((shared / "data/head/check").glob("*.nii.gz"))
    assert heads
    for head in heads:
        with pytest.raises(maxfac.NotFoundError):
            maxfac.fibula(head, approach=approach)
