"""Real scans that no model was trained on."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import maxfac
from maxfac.imaging.grid import Grid
from scans import jaw_dice, voxels


def test_the_jaw_is_found_in_radiotherapy_scans(shared):
    labels = sorted(shared.glob("data/head/check/openkbp/*_label.nii.gz"))[::4]  # make accuracy scores all 20
    scans = [path.with_name(path.name.replace("_label", "")) for path in labels]
    dices = [jaw_dice(maxfac.mandible(scan), sitk.ReadImage(path)) for scan, path in zip(scans, labels, strict=True)]
    assert len(dices) == 5 and np.mean(dices) >= 0.83 and min(dices) >= 0.7


@pytest.mark.parametrize("name", ["chapel_hill_metal", "cerr_edentulous"])
def test_both_rami_reach_the_same_height_and_the_bone_is_one_piece(shared, name):
    labels = maxfac.mandible(shared / f"data/head/check/{name}.nii.gz")
    solid = voxels(labels) > 0
    x, _, z = Grid.of(labels).points_of(solid).T
    assert abs(z[x < x.mean()].max() - z[x > x.mean()].max()) < 8 and np.ptp(z) > 45
    assert np.bincount(ndimage.label(solid)[0][solid]).max() > 0.98 * solid.sum()


@pytest.mark.parametrize("name", ["visible_human_female", "sts_035", "sts_017_no_fibula"])
def test_legs_give_no_mandible(shared, name):
    with pytest.raises(maxfac.MaxFacError):
        maxfac.mandible(shared / f"data/leg/check/{name}.nii.gz")
