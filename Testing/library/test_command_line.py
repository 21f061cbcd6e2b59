import json
import subprocess
import sys

import pytest
import SimpleITK as sitk
from PIL import Image

from maxfac.cli import main
from maxfac.imaging.grid import Grid
from maxfac.structures import STRUCTURES
from scans import dice, enclosed_mm3, read_stl, voxels, with_voxels, write_dicom


@pytest.fixture
def scan(shins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sitk.WriteImage(shins[0], "Jane Doe.nrrd")
    return "Jane Doe.nrrd"


def test_dicom_to_labels_and_surfaces(shins, tmp_path):
    write_dicom(shins[0], tmp_path / "dicom")
    command = [sys.executable, "-m", "maxfac", "fibula", "dicom", "-o", "out/case.nii.gz", "--stl", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Left fibula: label 1" in done.stdout and "cut off by the edge" in done.stderr
    labels = sitk.ReadImage(tmp_path / "out/case.nii.gz")
    assert min(dice(labels, shins[1]).values()) > 0.9
    for value, side in ((1, "left"), (2, "right")):
        corners, points = (
            read_stl(tmp_path / f"out/case_{side}_fibula.stl"),
            Grid.of(labels).points_of(voxels(labels) == value),
        )
        assert enclosed_mm3(corners) == pytest.approx(len(points) * Grid.of(labels).voxel_mm3, rel=0.01)
        assert corners.mean(axis=(0, 1)) == pytest.approx(points.mean(axis=0), abs=2)


def test_no_fibula_means_a_message_a_failure_and_no_file(shins, scan, tmp_path, capsys):
    sitk.WriteImage(with_voxels(shins[0], voxels(shins[0]).clip(max=90)), scan)
    assert main(["fibula", scan, "-o", "labels.nrrd", "--stl", "surfaces"]) == 1
    assert [path.name for path in tmp_path.iterdir()] == [scan]
    message = capsys.readouterr().err
    assert message.startswith("maxfac: error: ") and "Jane" not in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "labels.txt"], "must be a file that ends in"),
        (["-o", "Jane Doe.nrrd"], "overwrite the scan"),
        (["-o", "labels.nrrd", "--model", "nowhere"], "not a model folder"),
    ],
)
def test_mistakes_are_named(scan, capsys, arguments, cause):
    assert main(["fibula", scan, *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_compare_prints_json_by_label(shins, tmp_path, capsys):
    sitk.WriteImage(shins[1], tmp_path / "a.nrrd")
    assert main(["compare", *[str(tmp_path / "a.nrrd")] * 2]) == 0
    assert json.loads(capsys.readouterr().out) == {value: {"dice": 1, "asd_mm": 0, "hd95_mm": 0} for value in "12"}


def test_the_demo_writes_labels_surfaces_and_a_picture(tmp_path):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    jobs = STRUCTURES.keys() - {"follow", "dental"}
    assert {path.stem for path in tmp_path.glob("*.stl")} == {
        f"{job}_{structure.key}" for job in jobs for structure in STRUCTURES[job]
    }
    assert sitk.ReadImage(tmp_path / "fibula.seg.nrrd").GetMetaData("Segment1_Name") == "Right fibula"
    assert all(len(Image.open(tmp_path / f"{job}.png").getcolors(10**6)) > 300 for job in jobs)
