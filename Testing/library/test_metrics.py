import numpy as np
import pytest
import SimpleITK as sitk
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import maxfac
from maxfac.imaging.grid import Grid
from maxfac.imaging.metrics import Scores, score

GRID = Grid(np.zeros(3), np.eye(3), (12, 12, 200))


def rod(width=4, length=slice(0, 200)):
    mask = np.zeros(GRID.shape, bool)
    mask[length, 4:8, 4 : 4 + width] = True
    return mask


@pytest.fixture(scope="module")
def monai():
    with pytest.MonkeyPatch.context() as patch:  # MONAI 1.6 imports its networks, which use what torch 2.16 lacks
        patch.setattr(torch.jit, "interface", lambda kind: kind, raising=False)
        from monai import metrics
    return metrics


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(seed=st.integers(0, 2**32 - 1))
def test_scores_agree_with_monai(monai, seed):
    rng = np.random.default_rng(seed)
    spacing = rng.uniform(0.3, 3, 3)
    fields = ndimage.gaussian_filter(rng.normal(size=(2, 18, 20, 22)), (0, 2, 2, 2))
    masks = np.stack([field > np.quantile(field, 0.7) for field in (fields[0], fields[0] + 0.5 * fields[1])])
    ours = score(*masks, Grid(np.zeros(3), np.diag(spacing), (22, 20, 18)))
    pair, options = torch.tensor(masks)[:, None, None], {"include_background": True, "spacing": spacing[::-1].tolist()}
    assert ours.dice == pytest.approx(monai.compute_dice(*pair).item(), abs=1e-5)
    asd = monai.compute_average_surface_distance(*pair, symmetric=True, **options)
    assert ours.asd_mm == pytest.approx(asd.item(), abs=1e-4)
    hd95 = monai.compute_hausdorff_distance(*pair, percentile=95, **options)
    assert ours.hd95_mm == pytest.approx(hd95.item(), abs=1e-4)


def test_the_middle_part_leaves_out_the_ends():
    short = rod(length=slice(60, 140))
    assert score(short, rod(), GRID).dice < 0.6
    assert score(short, rod(), GRID, ends_mm=70) == Scores(1, 0, 0)


def test_cutting_off_the_ends_adds_no_agreeing_surface():
    whole, middle = (score(rod(6), rod(), GRID, ends_mm=ends) for ends in (20, 95))
    assert middle.asd_mm == pytest.approx(whole.asd_mm)


def test_an_empty_mask_scores_zero_and_has_no_distances():
    assert score(~np.ones(GRID.shape, bool), rod(), GRID) == Scores(0, None, None)


def test_ignored_voxels_do_not_count():
    reference = rod().astype(np.uint8)
    reference[150:] = 255
    scores = maxfac.compare(GRID.image(rod().astype(np.uint8)), GRID.image(reference), ignore=255)
    assert list(scores) == [1] and scores[1]["dice"] == 1


def test_images_are_compared_in_the_patient_whatever_their_axes(shins):
    assert [scores["dice"] for scores in maxfac.compare(sitk.DICOMOrient(shins[1], "IRA"), shins[1]).values()] == [1, 1]


def test_a_scan_is_not_taken_for_labels(shins):
    with pytest.raises(maxfac.MaxFacError, match="not a label image"):
        maxfac.compare(*shins)
