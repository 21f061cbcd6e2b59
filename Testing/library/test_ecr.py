import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

import maxfac
from benchmarks.tooth_scans import carved_molar
from maxfac.cli import main
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.labels import Record
from scans import overlap, voxels, with_voxels
from teeth import lesion_of, simulated_tooth

CLICK = (0, 0, 0)


@pytest.fixture(scope="module")
def clicked(tooth):
    return maxfac.ecr(tooth[0], point=CLICK, with_tooth=True)


def notices(labels):
    return " ".join(Record.of(labels).notices)


def test_a_click_gives_the_tooth_its_pulp_and_the_lesion(tooth, clicked):
    found, truth = voxels(clicked), voxels(tooth[1])
    assert overlap(found > 0, truth > 0) > 0.95
    assert overlap(lesion_of(clicked), lesion_of(tooth[1])) > 0.85
    assert overlap(found == 3, truth == 3) > 0.75
    assert overlap(found == 2, truth == 2) > 0.6
    assert voxels(tooth[0])[found == 2].mean() > voxels(tooth[0])[found == 1].mean() + 200


def test_the_command_takes_a_mask_and_writes_the_three_labels(tooth, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sitk.WriteImage(tooth[0], "scan.nii.gz")
    sitk.WriteImage(sitk.Shrink(tooth[1] > 0, (2, 2, 1)), "coarser.nrrd")
    assert main(["ecr", "scan.nii.gz", "--tooth", "coarser.nrrd", "-o", "case.nii.gz", "--stl", "."]) == 0
    labels = sitk.ReadImage("case.nii.gz")
    assert set(np.unique(voxels(labels))) == {0, 1, 2, 3} and overlap(lesion_of(labels), lesion_of(tooth[1])) > 0.85
    assert "Radiolucent lesion: label 1" in capsys.readouterr().out and (tmp_path / "case_pulp.stl").exists()


@pytest.mark.parametrize("findings", [{}, {"filling": True, "root_filling": True}])
def test_a_sound_tooth_has_no_lesion(findings):
    labels = maxfac.ecr(simulated_tooth(lesion=False, **findings)[0], point=CLICK)
    assert not lesion_of(labels).any() and "No lesion was found" in notices(labels)


def test_the_pulp_stays_out_of_a_lesion_that_breaks_through():
    scan, truth = simulated_tooth(seed=1, breaks_through=True)
    found = maxfac.ecr(scan, tooth=truth > 0)
    assert overlap(lesion_of(found), lesion_of(truth)) > 0.8
    assert lesion_of(found)[voxels(truth) == 3].mean() < 0.33


def test_a_faint_finding_gets_a_notice_and_a_place_but_no_segment(tooth, monkeypatch):
    monkeypatch.setattr("maxfac.jobs.ecr.outline._FAINT", -1)
    labels = maxfac.ecr(tooth[0], tooth=tooth[1] > 0)
    assert not lesion_of(labels).any() and "too unsure to count" in notices(labels) and Record.of(labels).places


def test_a_mask_without_the_dark_parts_still_gives_them(tooth):
    assert overlap(lesion_of(maxfac.ecr(tooth[0], tooth=tooth[1] == 4)), lesion_of(tooth[1])) > 0.8


def test_an_extracted_tooth_on_its_side():
    scan, truth = simulated_tooth(in_bone=False, turn=Rotation.from_rotvec((1.3, 0.5, 0)).as_matrix())
    assert overlap(lesion_of(maxfac.ecr(scan, point=CLICK)), lesion_of(truth)) > 0.85


def test_a_tight_crop(tooth):
    box = bounding_box(lesion_of(tooth[1]), 2)[::-1]
    scan, truth = tooth[0][box], tooth[1][box]
    found = maxfac.ecr(scan, tooth=truth > 0)
    assert overlap(lesion_of(found), lesion_of(truth)) > 0.8 and "cut off" in notices(found)


def test_a_segment_of_several_teeth_needs_a_click(tooth, clicked):
    row = with_voxels(tooth[0], np.ones(voxels(tooth[0]).shape, np.uint8))
    with pytest.raises(maxfac.MaxFacError, match="more than one tooth"):
        maxfac.ecr(tooth[0], tooth=row)
    assert np.array_equal(lesion_of(maxfac.ecr(tooth[0], tooth=row, point=CLICK)), lesion_of(clicked))


def test_the_papers_recipe_finds_the_lesion_but_also_one_in_a_sound_tooth(tooth):
    found = maxfac.ecr(tooth[0], tooth=tooth[1] > 0, method="paper")
    assert (
        overlap(lesion_of(found), lesion_of(tooth[1])) > 0.35
        and ndimage.label(lesion_of(found), np.ones((3, 3, 3)))[1] == 1
    )
    assert voxels(tooth[0])[voxels(found) == 2].mean() > voxels(tooth[0])[voxels(found) == 1].mean()
    scan, truth = simulated_tooth(seed=4, lesion=False)
    found = maxfac.ecr(scan, tooth=truth > 0, method="paper")
    assert lesion_of(found).any() and "also in a sound tooth" in notices(found)


def test_the_real_molar_is_sound_until_a_lesion_is_carved(shared):
    for seed in (None, 0):
        scan, truth = carved_molar(shared / "data", seed)
        found = maxfac.ecr(scan, point=Grid.of(scan).points_of(voxels(truth) > 0).mean(axis=0))
        assert overlap(voxels(found) == 3, voxels(truth) == 3) > 0.8
        assert not lesion_of(found).any() if seed is None else overlap(lesion_of(found), lesion_of(truth)) > 0.8


def shifted(image, mm):
    moved = sitk.Image(image)
    moved.SetOrigin(np.add(image.GetOrigin(), mm).tolist())
    return moved


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (lambda scan, truth: {}, "Say which tooth"),
        (lambda scan, truth: {"point": (0, 0, 90)}, "outside the scan"),
        (lambda scan, truth: {"point": np.add(scan.GetOrigin(), 0.5)}, "No tooth was found"),
        (lambda scan, truth: {"point": scan.GetOrigin(), "tooth": truth}, "not in the segment"),
        (lambda scan, truth: {"tooth": truth * 0}, "empty"),
        (lambda scan, truth: {"tooth": scan}, "not a label image"),
        (lambda scan, truth: {"tooth": shifted(truth, 100)}, "outside the scan"),
        (lambda scan, truth: {"tooth": shifted(truth, (2, 3, 0))}, "does not lie on a tooth"),
        (lambda scan, truth: {"image": sitk.Shrink(scan, (1, 1, 5)), "point": CLICK}, "too coarse"),
        (lambda scan, truth: {"image": scan * 0, "point": CLICK}, "same value"),
    ],
)
def test_mistakes_are_named(tooth, options, cause):
    with pytest.raises(maxfac.MaxFacError, match=cause):
        maxfac.ecr(**{"image": tooth[0]} | options(*tooth))


def test_opposing_cusps_at_the_scans_edge_are_not_taken_into_the_tooth():
    scan, truth = simulated_tooth(seed=3, calcified=False)
    assert overlap(voxels(maxfac.ecr(scan, point=(0, 0, 0), with_tooth=True)) > 0, voxels(truth) > 0) > 0.96
