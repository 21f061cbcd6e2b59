import json

import numpy as np
import pytest
import SimpleITK as sitk

import maxfac
from maxfac.cli import main
from teeth import peg


@pytest.mark.parametrize("seed", range(5))
def test_a_phantoms_measures_are_right_however_it_lies(seed):
    rng = np.random.default_rng(seed)
    degrees, wall_mm, tilt = rng.uniform(40, 340), rng.uniform(0.4, 1.1), rng.normal(size=3) * (seed > 0)
    found = maxfac.measure_ecr(peg(degrees, (8, 11), wall_mm, tilt)[0])
    radii = 4.2 - 0.12 * np.linspace(8, 11, 99)
    lesion_mm3 = 3 * np.pi * np.mean(radii**2 - (0.6 + wall_mm) ** 2) * degrees / 360
    assert found["lesion_mm3"] == pytest.approx(lesion_mm3, rel=0.06)
    assert found["tooth_share"] == pytest.approx(
        lesion_mm3 / (np.pi * 22 * (4.2**2 + 4.2 * 1.56 + 1.56**2) / 3), rel=0.06
    )
    assert found["calcified_share"] == pytest.approx(0.53, abs=0.05)
    assert found["height_mm"] == pytest.approx(3, abs=0.2)
    assert found["angle_degrees"] == pytest.approx(degrees, abs=7)
    assert found["canal_distance_mm"] == pytest.approx(wall_mm, abs=0.2)
    assert found["patel_grade"] is None


@pytest.mark.parametrize(
    ("degrees", "levels", "wall_mm", "crest_mm", "grade"),
    [
        (60, (6, 8.5), 1, 9, "1Ad"),
        (120, (8, 11), 0, 9, "2Bp"),
        (120, (8, 11), 1, 12, "1Bd"),
        (240, (8, 15), 0.6, 9, "3Cd"),
        (360, (8, 19), 0.1, 9, "4Dp"),
    ],
)
def test_patels_grade(degrees, levels, wall_mm, crest_mm, grade):
    labels, at = peg(degrees, levels, wall_mm, (2.5, 0.3, 0))
    assert maxfac.measure_ecr(labels, junction=at(7), crest=at(crest_mm))["patel_grade"] == grade


def test_the_points_tell_the_crown_of_a_tooth_with_a_thick_root():
    labels, at = peg(levels=(11, 14))
    assert maxfac.measure_ecr(labels, junction=at(15), crest=at(13))["patel_grade"] == "2Bd"


def test_the_user_has_the_last_word_on_the_pulp(tmp_path, capsys):
    labels, at = peg()
    sitk.WriteImage(labels, tmp_path / "labels.nrrd")
    points = [f"--{name}={','.join(map(str, at(mm)))}" for name, mm in (("junction", 7), ("crest", 9))]
    assert main(["measure", "ecr", str(tmp_path / "labels.nrrd"), *points, "--pulp", "p"]) == 0
    assert json.loads(capsys.readouterr().out)["patel_grade"] == "2Bp"


def test_what_the_scan_cuts_off_is_withheld():
    labels, at = peg()
    found = maxfac.measure_ecr(labels[:, :, :100], junction=at(7), crest=at(9))
    assert found["lesion_mm3"] > 0 and found["tooth_share"] is found["patel_grade"] is None


def test_a_sound_tooth_has_no_grade():
    labels, at = peg(levels=(0, 0))
    found = maxfac.measure_ecr(labels, junction=at(7), crest=at(9))
    assert found["lesion_mm3"] == found["tooth_share"] == 0 and found["patel_grade"] is found["height_mm"] is None


def test_mistakes_are_named():
    labels, at = peg()
    with pytest.raises(maxfac.MaxFacError, match="at this tooth"):
        maxfac.measure_ecr(labels, junction=at(7) + 20, crest=at(9))
    with pytest.raises(maxfac.MaxFacError, match="--with-tooth"):
        maxfac.measure_ecr(labels * (labels != 4))
