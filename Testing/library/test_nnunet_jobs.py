"""nnU-Net models in our jobs. Their weights are set to go by grey values, so that the right answer is known."""

import contextlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import maxfac
from maxfac.imaging.labels import Record
from maxfac.networks.nnunet.roles import role_of
from maxfac.networks.runtime import Runtime
from nnunets import Design, by_greys, write_model
from scans import dice, overlap, voxels, with_voxels
from teeth import lesion_of, simulated_tooth


@pytest.fixture(scope="module")
def leg_model(tmp_path_factory):
    design = Design(
        "Dataset666_Peripheral-Bones", (1.5,) * 3, (48,) * 3, width=2, labels=["fibula_left", "fibula_right"]
    )
    return write_model(tmp_path_factory.mktemp("legs"), design, by_greys({1: 900, 2: 1750}))


@pytest.fixture
def windows(monkeypatch):
    """The inputs that an nnU-Net is given."""
    seen, run = [], Runtime.run

    def noting(self, name, tile):
        seen.extend([tile] * name.startswith("fold"))
        return run(self, name, tile)

    monkeypatch.setattr(Runtime, "run", noting)
    return seen


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("Mandibular canal", "canal"),
        ("left_inferior_alveolar_canal", "canal"),
        ("teeth_lower", "lower teeth"),
        ("Upper Right First Molar", "upper teeth"),
        ("lower_jawbone", "mandible"),
        ("Upper Skull", "skull"),
        ("FibulaLeft", "left fibula"),
        ("fibula_R", "right fibula"),
        ("sinus_maxillary", None),
        ("spinal_canal", None),
    ],
)
def test_labels_are_known_by_their_names(name, role):
    assert role_of(name) == role


def test_the_mandible_needs_fewer_windows_and_is_the_same_however_stored(head, plain_head, dental_model, windows):
    labels = maxfac.mandible(plain_head, model=dental_model)
    assert min(dice(labels, head.mandible_labels).values()) > 0.8
    assert Record.of(labels).model.startswith("DentalSegmentator ")
    located = len(windows)
    maxfac.nnunet(plain_head, model=dental_model)
    assert located < 0.6 * (len(windows) - located)

    other = sitk.DICOMOrient(with_voxels(plain_head, voxels(plain_head) + np.int16(1000)), "IRA")
    assert min(dice(sitk.DICOMOrient(maxfac.mandible(other, model=dental_model), "LPS"), labels).values()) > 0.95


def test_a_field_smaller_than_a_patch_is_seen_whole_and_padded_with_air(head, plain_head, dental_model, windows):
    field = np.s_[115:170, 40:105, 35:90]
    labels = maxfac.mandible(plain_head[field], model=dental_model)
    assert dice(labels, head.mandible_labels[field])[1] > 0.8
    [window] = windows
    assert window[0, 0] == pytest.approx((-208 - 1178.26) / 611.71, abs=1e-3)


def test_all_structures_and_all_bone_are_the_models_own(plain_head, dental_model):
    own = maxfac.nnunet(plain_head, model=dental_model)
    scores = dice(apart := maxfac.dental(plain_head, model=dental_model), own)
    assert Record.of(apart).notices == ["The model found no upper teeth.", "The model found no mandibular canal."]
    bone = maxfac.bone(plain_head, model=dental_model)
    assert min(scores[value] for value in (1, 2, 4)) > 0.85
    assert dice(bone, own > 0)[1] > 0.9 and "no other bone" in Record.of(bone).notices[0]


def test_the_fibulas_sides_come_from_the_anatomy_and_a_model_that_differs_gets_a_notice(shins, leg_model, tmp_path):
    hu, truth = map(voxels, shins)
    scan = with_voxels(shins[0], np.select([truth == 1, truth == 2], [1500, 2300], hu.clip(max=750)).astype(np.int16))
    labels = maxfac.fibula(scan, model=leg_model.parent)
    assert min(dice(labels, shins[1]).values()) > 0.85
    assert not [notice for notice in Record.of(labels).notices if "model takes" in notice]

    file = shutil.copytree(leg_model, tmp_path / "swapped") / "dataset.json"
    swapped = {"labels": {"background": "0", "fibula_right": "1", "fibula_left": "2"}}
    file.write_text(json.dumps(json.loads(file.read_text()) | swapped))
    again = maxfac.fibula(scan, model=file.parent)
    assert np.array_equal(voxels(again), voxels(labels))
    assert "The model takes the left fibula for the right one. Check the side." in Record.of(again).notices


@pytest.mark.parametrize(("dataset", "flip"), [({}, np.s_[...]), ({"orientation": "RAS"}, np.s_[..., ::-1, ::-1])])
def test_a_folder_can_state_its_orientation(small_field, tmp_path, windows, dataset, flip):
    design = Design(spacing=(2.0,) * 3, patch=(32,) * 3, labels=["bone"])
    for name, more in (("plain", {}), ("stated", dataset)):
        with contextlib.suppress(maxfac.MaxFacError):  # its weights are random
            maxfac.bone(small_field.scan, model=write_model(tmp_path / name, replace(design, dataset=more)))
    assert windows[1][flip] == pytest.approx(windows[0], abs=1e-3)


def test_a_model_can_be_the_source_of_teeth(tmp_path):
    scan, truth = simulated_tooth(in_bone=False)
    design = Design(spacing=(0.5,) * 3, patch=(96, 48, 48), labels=["Lower Teeth"], width=2)
    with pytest.raises(maxfac.NotFoundError, match="No tooth"):
        maxfac.ecr(scan, point=(0, 0, 0), model=write_model(tmp_path / "blind", design, by_greys({1: 9000})))
    model = write_model(tmp_path, design, by_greys({1: 800}))
    labels = maxfac.ecr(scan, point=(0, 0, 0), model=model, with_tooth=True)
    assert overlap(lesion_of(labels), lesion_of(truth)) > 0.7 and overlap(voxels(labels) > 0, voxels(truth) > 0) > 0.9
    assert " and Dataset001_Test " in Record.of(labels).model


def test_the_wrong_model_or_scan_is_refused(shins, head, dental_model, leg_model):
    with pytest.raises(maxfac.MaxFacError, match="labels is named mandible"):
        maxfac.mandible(head.scan, model=leg_model)
    with pytest.raises(maxfac.MaxFacError, match="labels is named fibula"):
        maxfac.fibula(shins[0], model=dental_model)
    with pytest.raises(maxfac.NotFoundError, match="region of interest"):
        maxfac.mandible(shins[0], model=dental_model)
