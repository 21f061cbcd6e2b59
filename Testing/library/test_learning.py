"""Training sets, and models from them. Whether training helps is measured in benchmarks/adaptation.py."""

import json

import numpy as np
import pytest
import SimpleITK as sitk

import maxfac
from maxfac.cli import main
from maxfac.imaging.grid import Grid
from maxfac.networks.cache import installed
from maxfac.networks.models import Model
from maxfac.training import trainer
from maxfac.training.learning import sets
from maxfac.training.learning.blocks import _legs
from maxfac.training.shipped import RECIPES
from scans import voxels, with_voxels


@pytest.fixture(autouse=True)
def brief_validation(monkeypatch):
    monkeypatch.setattr(trainer, "_VALIDATION_BATCHES", 1)


def filled(folder, job, scan, labels, count=3):
    for seed in range(count):
        noise = np.random.default_rng(seed).integers(0, 9, scan.GetSize()[::-1], np.int16)
        maxfac.add_case(with_voxels(scan, voxels(scan) + noise), labels, folder, job=job)
    return folder


@pytest.fixture
def heads(small_field, tmp_path):
    return filled(tmp_path / "set", "bone", small_field.scan[:, :, 40:60], small_field.bone_labels[:, :, 40:60])


def test_a_case_is_stored_without_identifiers_and_a_scan_only_once(shins, tmp_path, capsys):
    scan, folder = sitk.Image(shins[0]), tmp_path / "set"
    scan.SetMetaData("0010|0010", "Doe^Jane")
    for name, image in (("Doe.nrrd", scan), ("Doe.nii.gz", shins[1])):
        sitk.WriteImage(image, tmp_path / name)
    assert (
        main(["add-case", f"{tmp_path}/Doe.nrrd", f"{tmp_path}/Doe.nii.gz", "--set", str(folder), "--job", "fibula"])
        == 0
    )
    assert "patient 1" in capsys.readouterr().out
    assert not [
        path for path in folder.rglob("*") if "Doe" in path.name or (path.is_file() and b"Doe^" in path.read_bytes())
    ]

    assert maxfac.add_case(scan, shins[1] == 1, folder, job="fibula") == 1
    assert maxfac.add_case(scan + 1, shins[1], folder, job="fibula", patient=1) == 1
    assert maxfac.add_case(scan + 2, shins[1], folder, job="fibula") == 2
    examples = sets.open_set(folder, "fibula")
    assert [one.patient for one in examples] == [0, 0, 1]
    [(stored, labels)] = [one.read() for one in examples if one.digest == sets.digest_of(scan)]
    assert np.array_equal(voxels(stored), voxels(scan)) and np.array_equal(voxels(labels), voxels(shins[1]) == 1)
    with pytest.raises(maxfac.MaxFacError, match="for the fibula job"):
        maxfac.add_case(scan, shins[1], folder, job="mandible")


def test_a_crash_leaves_no_half_case(shins, tmp_path, monkeypatch):
    folder, write = filled(tmp_path / "set", "fibula", *shins, 1), sets.write_image
    before = sorted(folder.rglob("*"))
    monkeypatch.setattr(sets, "write_image", lambda image, path: write(image, path) if path.stem == "scan" else 1 / 0)
    for patient in (None, 1):
        with pytest.raises(ZeroDivisionError):
            maxfac.add_case(*shins, folder, job="fibula", patient=patient)
    assert sorted(folder.rglob("*")) == before


def test_a_public_set_is_read_by_its_labels_names_and_turned_upright(head, tmp_path):
    names = {"background": 0, "Lower Jawbone": 1, "Upper Jawbone": 2, "Crown": 9, "Lower Left Canine": 33}
    stored = np.select([head.teeth, head.jaw, head.bone], [33, 1, 2]).astype(np.uint8)
    stored[0, 0, 0] = 9
    for place, array in (("imagesTr/F_001_0000.mha", voxels(head.scan)), ("labelsTr/F_001.mha", stored)):
        (tmp_path / place).parent.mkdir()
        sitk.WriteImage(with_voxels(head.scan, array[::-1]), tmp_path / place)
    (tmp_path / "dataset.json").write_text(json.dumps({"labels": names}))
    [(scan, labels)] = [one.read() for one in sets.open_set(tmp_path, "mandible")]
    found, expected = voxels(labels), voxels(head.mandible_labels)
    expected[0, 0, 0] = 255
    assert np.array_equal(found[::-1], expected) and scan.GetDirection() == labels.GetDirection()
    jaw, teeth = (Grid.of(labels).points_of(found == value)[:, 2].min() for value in (1, 2))
    assert jaw < teeth
    with pytest.raises(maxfac.MaxFacError, match="named as the fibula job needs"):
        sets.open_set(tmp_path, "fibula")[0].read()


def test_a_leg_that_was_not_labelled_teaches_nothing(shins):
    [block] = _legs(shins[0], shins[1] == 1, np.full(3, 2.5))
    [whole] = _legs(*shins, np.full(3, 2.5))
    half = block.values.voxels.shape[-1] // 2
    right, left = (
        block.values.voxels[1][..., part][whole.values.voxels[1][..., part] > 0.5]
        for part in (np.s_[:half], np.s_[half:])
    )
    assert len(right) and (right < 0).all() and (left > 0.5).all()


@pytest.mark.parametrize("job", ["mandible", "fibula", "ecr"])
def test_every_network_of_a_model_is_fine_tuned_and_scored_beside_the_old(job, small_field, shins, tooth, tmp_path):
    case = {
        "mandible": (small_field.scan, small_field.mandible_labels),
        "fibula": (shins[0], shins[1] == 1),
        "ecr": tooth,
    }
    learned = maxfac.train(job, filled(tmp_path / "set", job, *case[job], 2), "Ours", steps=2)
    old, new = Model.open(job), Model.open(job, "ours")
    kept = [name for name in old.card["networks"] if old.entry(name)["sha256"] == new.entry(name)["sha256"]]
    assert kept == ["locator"] * (job == "ecr") and installed([job]) == ["ours"] and not installed(["bone"])
    for scores in learned["scores"].values():
        assert next(iter(scores.values()))["dice"][0] > 0.7 and "right fibula" not in scores
    assert learned["scored_scans"] == len(new.card["learned_from"]) == 1


def test_training_resumes_leaves_nothing_and_never_overwrites(heads, tmp_path):
    def cancel(share, text):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        maxfac.train("bone", heads, tmp_path / "a", steps=24, progress=cancel)
    assert not (tmp_path / "a").exists()
    shares = []
    maxfac.train("bone", heads, tmp_path / "a", steps=24, progress=lambda share, text: shares.append(share))
    assert not [share for share in shares if 0 < share < 0.5], "it started again"
    assert {path.name for path in (tmp_path / "a").iterdir()} == {
        "card.json",
        "msd.safetensors",
        "loss.png",
        "loss.json",
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "set"]
    with pytest.raises(maxfac.MaxFacError, match="already a model"):
        maxfac.train("bone", heads, tmp_path / "a")

    again = maxfac.train("bone", heads, tmp_path / "b", start=tmp_path / "a", leave_out=1, steps=1)
    assert again["scored_scans"] == 1, "only that patient is new to the old model"


def test_leaving_out_each_patient_afresh_prints_the_table(heads, tmp_path, capsys):
    command = [
        "train",
        "bone",
        "--set",
        str(heads),
        "-o",
        str(tmp_path / "m"),
        "--afresh",
        "--steps",
        "1",
        "--leave-out",
        "2",
    ]
    assert main(command) == 0
    assert "Scans that neither saw: 3" in (table := capsys.readouterr().out) and "Bone: Dice" in table
    assert len(Model.open("bone", tmp_path / "m").entry("msd")["training"]) == 1


@pytest.mark.parametrize("job", RECIPES)
def test_retraining_runs_commands_that_exist_and_resumes(job, tmp_path, monkeypatch):
    from maxfac.cli import prepare, train

    asked = []
    for module, name in ((train, "_run"), (prepare, "_simulate"), (prepare, "_label_heads")):
        monkeypatch.setattr(module, name, asked.append)
    (tmp_path / "my work/work" / job).mkdir(parents=True)
    for _ in range(2):
        assert main(["retrain", job, "--data", "some data", "-o", str(tmp_path / "my work")]) == 0
    made = {options.network for options in asked if getattr(options, "folder", None) == tmp_path / "my work" / job}
    assert len(asked) == len(RECIPES[job]) and made == set(Model.open(job).card["networks"])
