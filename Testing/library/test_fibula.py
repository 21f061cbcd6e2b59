"""The whole job with the shipped model, on simulated legs of a shape that it was not trained on."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import maxfac
from maxfac.imaging.grid import Grid
from maxfac.imaging.labels import Record
from maxfac.imaging.scan import Scan
from maxfac.jobs.fibula.fine import refine
from maxfac.jobs.seeds import Seeds
from maxfac.networks.models import Model
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress
from maxfac.simulation.leg.render import Findings
from maxfac.simulation.leg.scans import simulate_legs
from maxfac.simulation.scanner import Scanner
from scans import abdomen_to_toes, dice, voxels, with_voxels

APPROACHES = ["unilateral", "bilateral"]


@pytest.fixture(scope="module")
def legs():
    return simulate_legs(findings=Findings(contrast=True))


@pytest.fixture(scope="module")
def result(shins):
    return maxfac.fibula(shins[0])


def notices(labels):
    return " ".join(Record.of(labels).notices)


def assert_found(scan, truth, least=0.9, **options):
    labels = maxfac.fibula(scan, **options)
    assert min(dice(labels, truth).values()) > least
    return labels


@pytest.mark.parametrize("approach", APPROACHES)
def test_whole_legs_with_contrast_in_the_arteries(legs, approach):
    shares = []
    labels = assert_found(*legs, approach=approach, progress=lambda share, text: shares.append(share))
    assert np.array_equal(Grid.of(labels).corners, Grid.of(legs[0]).corners)
    assert notices(labels) == ""
    assert np.all(np.diff(shares) > -1e-9) and shares[-1] == 1


def test_a_cut_off_bone_is_reported(shins, result):
    assert min(dice(result, shins[1]).values()) > 0.9
    assert "left fibula is cut off by the edge of the scan" in notices(result)


@pytest.mark.parametrize("orientation", ["RPI", "LAI", "SRA"])
def test_feet_first_mirrored_and_sagittal_storage_change_nothing(shins, result, orientation):
    assert_found(sitk.DICOMOrient(shins[0], orientation), result, 0.995)


def test_gain_and_offset_change_nothing(shins, result):
    labels = assert_found(with_voxels(shins[0], (voxels(shins[0]) + 1024.0) * 1.7), result, 0.98)
    assert "calibrated" in notices(labels)


def test_slanting_legs(legs):
    turn = Rotation.from_euler("xyz", (15, 10, 12), degrees=True).as_matrix()
    grid = Grid.of(legs[0])
    assert_found(*(Grid(turn @ grid.origin, turn @ grid.steps, grid.size).image(voxels(image)) for image in legs))


@pytest.mark.parametrize("approach", APPROACHES)
def test_legs_that_both_lie_to_one_side_of_the_field(shins, approach):
    scan, truth = (
        sitk.ConstantPad(image, (320, 0, 0), (0, 0, 0), air) for image, air in zip(shins, (-1000, 0), strict=True)
    )
    assert_found(scan, truth, approach=approach)


@pytest.mark.parametrize("roll", [-15, 35])
@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
def test_a_single_legs_side_comes_from_its_anatomy(side, other, roll):
    labels = assert_found(*simulate_legs(sides=[side], heights_mm=(120, 260), roll_degrees=roll))
    assert f"No {other} fibula" in notices(labels)


def test_a_side_given_against_the_anatomy_is_obeyed_and_flagged(shins):
    labels = maxfac.fibula(shins[0][144:], side="right")
    assert set(np.unique(voxels(labels))) == {0, 2}
    assert "looks like a left leg" in notices(labels)


def test_a_side_cannot_be_given_for_two_legs(shins):
    with pytest.raises(maxfac.MaxFacError, match="shows two fibulas"):
        maxfac.fibula(shins[0], side="left")


@pytest.mark.parametrize("axis", ["y", "z"], ids=["head and feet", "front and back"])
def test_a_wrongly_entered_patient_position_is_refused_rather_than_swap_the_sides(legs, axis):
    turn, grid = Rotation.from_euler(axis, 180, degrees=True).as_matrix(), Grid.of(legs[0])
    with pytest.raises(maxfac.MaxFacError, match="orientation"):
        maxfac.fibula(Grid(grid.origin, turn @ grid.steps, grid.size).image(voxels(legs[0])))


def test_one_blank_slice_is_bridged_and_reported(shins):
    hu = voxels(shins[0])
    hu[30] = -1024
    labels = assert_found(with_voxels(shins[0], hu), shins[1])
    assert set(np.unique(voxels(labels)[30])) == {0, 1, 2} and "crosses blank slices" in notices(labels)


def test_blank_slices_lose_neither_half(legs):
    hu = voxels(legs[0])
    hu[150:158] = -1024
    labels = assert_found(with_voxels(legs[0], hu), legs[1])
    assert "in 2 pieces" in notices(labels)


def test_both_ends_are_kept_after_a_harvest_and_no_bone_is_invented():
    scan, truth = simulate_legs(sides=["left"], findings=Findings(gap_mm=(70, 270)))
    labels = assert_found(scan, truth, 0.88)
    heights = Grid.of(labels).points_of(voxels(labels))[:, 2]
    assert not np.any((heights > 85) & (heights < 255)) and "in 2 pieces" in notices(labels)


def test_a_plate_is_left_out_and_reported():
    scan, truth = simulate_legs(sides=["right"], heights_mm=(-50, 200), findings=Findings(metal_at_mm=60))
    labels = assert_found(scan, truth)
    plate = (voxels(scan) > 2500) & (voxels(truth) == 0)
    assert plate.sum() > 300 and np.mean(voxels(labels)[plate] > 0) < 0.15
    assert "metal" in notices(labels)


def test_a_fine_cone_beam_scan_of_one_ankle():
    scanner = Scanner(pixel_mm=0.5, slice_mm=0.5, blur_mm=0.35, noise_hu=60, shading_hu=60)
    scan, truth = simulate_legs(sides=["right"], heights_mm=(-45, 65), scanner=scanner)
    assert_found(with_voxels(scan, (voxels(scan) * 0.8 + 900).astype(np.uint16)), truth)


@pytest.mark.parametrize("approach", APPROACHES)
def test_a_ct_from_abdomen_to_toes(approach):
    assert_found(*abdomen_to_toes(), 0.88, approach=approach)


def test_the_crop_grows_to_the_whole_bone_from_a_short_piece(legs):
    scan, truth = legs
    left = Grid.of(truth).points_of(voxels(truth) == 1)
    piece = left[np.abs(left[:, 2] - 170) < 40]
    bone = refine(Scan(scan), Seeds(piece, Grid.of(truth).voxel_mm3), "left", Runtime(Model.open("fibula")), Progress())
    assert np.ptp(bone.grid.points_of(bone.logits > 0)[:, 2]) == pytest.approx(np.ptp(left[:, 2]), abs=6)


def test_a_region_of_interest_cuts_the_result_and_keeps_the_side(shins):
    labels = maxfac.fibula(shins[0], roi=[[-125, -30, 120], [-85, 30, 170]])
    heights = Grid.of(labels).points_of(voxels(labels))[:, 2]
    assert set(np.unique(voxels(labels))) == {0, 2}
    assert (heights.min(), heights.max()) == pytest.approx((120, 170), abs=1.5)


def test_a_region_beside_the_scan_is_an_error(shins):
    with pytest.raises(maxfac.NotFoundError, match="outside the scan"):
        maxfac.fibula(shins[0], roi=[[900, 0, 0], [950, 50, 50]])


def test_the_default_keeps_the_bones_size_and_the_papers_post_processing_shrinks_it(shins, result):
    eroded = maxfac.fibula(shins[0], postprocess="paper")
    true, kept, shrunk = (np.count_nonzero(voxels(labels)) for labels in (shins[1], result, eroded))
    assert 0.97 < kept / true < 1.12 and shrunk < 0.9 * kept


@pytest.mark.parametrize("approach", APPROACHES)
def test_thighs_hold_no_fibula(approach):
    with pytest.raises(maxfac.NotFoundError, match="No fibula"):
        maxfac.fibula(simulate_legs(heights_mm=(420, 600))[0], approach=approach)


@pytest.mark.parametrize("fat", [500, 1400])
def test_an_image_with_the_contrast_of_mri_is_refused(shins, fat):
    signal = np.interp(voxels(shins[0]), [-1000, -500, -110, -60, 30, 150, 400], [5, 20, fat, fat, 350, 350, 30])
    signal = np.abs(signal + np.random.default_rng(0).normal(0, 12, signal.shape))
    with pytest.raises(maxfac.MaxFacError, match="CT"):
        maxfac.fibula(with_voxels(shins[0], signal.astype(np.int16)))


def test_an_unknown_option_value_is_named(shins):
    with pytest.raises(maxfac.MaxFacError, match="unilateral, bilateral"):
        maxfac.fibula(shins[0], approach="both")
