"""The nnU-Net engine gives nnU-Net's answer, and refuses what it would get wrong."""

import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
import torch
from hypothesis import given
from hypothesis import strategies as st
from nnunetv2.inference.sliding_window_prediction import compute_steps_for_sliding_window
from scipy import ndimage

import maxfac
from maxfac.cli import main
from maxfac.imaging.grid import Grid
from maxfac.imaging.labels import Record
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.nnunet.windows import window_starts
from nnunets import DENTAL_SEGMENTATOR, Design, predicted_by_nnunet, write_model
from scans import voxels

ANISOTROPIC = Design(
    spacing=(3.0, 0.8, 0.8),
    patch=(10, 32, 48),
    strides=((1, 1, 1), (1, 2, 2), (2, 2, 2)),
    kernels=((1, 3, 3), *[(3, 3, 3)] * 2),
)
BY_TORCH = {
    f"resampling_fn_{part}{ending}": value
    for part in ("data", "probabilities")
    for ending, value in (("", "resample_torch_fornnunet"), ("_kwargs", {"is_seg": False, "force_separate_z": False}))
}
CASES = {  # the model, and the scan's size and spacing
    "DentalSegmentator's plans": (replace(DENTAL_SEGMENTATOR, width=2), (105, 130, 110), (0.45, 0.45, 0.4)),
    "transposed, from thick slices": (Design(transpose=(1, 0, 2), old=True), (50, 44, 12), (0.8, 0.8, 3.0)),
    "anisotropic": (ANISOTROPIC, (60, 50, 17), (0.9, 0.9, 4.0)),
    "anisotropic, from even voxels": (ANISOTROPIC, (50, 40, 45), (1.1, 1.0, 1.0)),
    "thick sagittal slices": (Design(transpose=(2, 0, 1)), (11, 50, 60), (3.5, 0.7, 0.7)),
    "residual": (Design(residual=True, patch=(24, 32, 32)), (50, 60, 40), (0.8, 0.7, 0.9)),
    "residual and anisotropic": (replace(ANISOTROPIC, residual=True), (60, 50, 17), (0.9, 0.9, 4.0)),
    "three folds, smaller than a patch": (Design(folds=(0, 1, 3)), (41, 33, 19), (0.7, 0.7, 0.7)),
    "at the model's spacing": (Design(), (40, 33, 30), (1.0, 1.0, 1.0)),
    "reorienting reader": (Design(reader="NibabelIOWithReorient"), (50, 40, 30), (0.8, 0.9, 1.2)),
    "resampled by torch": (Design(changes=BY_TORCH), (50, 40, 30), (0.8, 0.9, 1.2)),
    "regions": (
        Design(labels={"whole": [1, 2], "core": 2}, dataset={"regions_class_order": [1, 2]}),
        (50, 40, 30),
        (0.8, 0.9, 1.2),
    ),
    **{
        f"{scheme}, masked {masked}": (
            Design(changes={"normalization_schemes": [f"{scheme}Normalization"], "use_mask_for_norm": [masked]}),
            (50, 40, 30),
            (0.8, 0.9, 1.2),
        )
        for scheme, masked in (("ZScore", True), ("ZScore", False), ("RescaleTo01", False))
    },
}


def blobs(size=(40, 36, 20), spacing=(1.0, 1.0, 1.0)):
    """Smooth shapes of air to metal, with zeros along two faces and in one corner."""
    hu = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=size[::-1]), 1.5)
    hu = (800 + 1200 * hu / hu.std()).astype(np.int16)
    hu[0] = hu[:, :, -2:] = hu[:, :9, :5] = 0
    return Grid(np.array([5.0, -20, 3]), np.diag(spacing), size).image(hu)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"), Design(folds=(0, 1, "all")))


@pytest.mark.parametrize("case", CASES)
def test_the_voxels_are_nnunets(case, tmp_path):
    design, *shape = CASES[case]
    folder, scan = write_model(tmp_path, design), blobs(*shape)
    theirs = predicted_by_nnunet(folder, scan, tmp_path)
    ours = maxfac.nnunet(tmp_path / "scan.nii.gz", model=folder, precision="fp32", device="cpu")
    assert np.bincount(theirs.ravel()).max() < 0.95 * theirs.size, "one label would agree by itself"
    assert np.mean(voxels(ours) == theirs) >= 0.998
    assert Grid.of(ours).corners == pytest.approx(Grid.of(scan).corners, abs=1e-3)


@given(st.integers(2, 200), st.integers(0, 900))
def test_the_windows_are_nnunets(patch, more):
    [theirs] = compute_steps_for_sliding_window([patch + more], [patch], 0.5)
    assert window_starts(patch + more, patch) == theirs


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_default_precision_changes_few_voxels(model, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    exact, default = (
        maxfac.nnunet(blobs(), model=model, **options)
        for options in ({"precision": "fp32", "device": "cpu"}, {"device": device})
    )
    assert np.mean(voxels(exact) == voxels(default)) > 0.97


def test_the_command_takes_folds_and_names_the_segments(model, tmp_path, capsys):
    theirs = predicted_by_nnunet(model, blobs(), tmp_path, ["all"])
    command = ["nnunet", tmp_path / "scan.nii.gz", "--model", model.parent.parent, "--folds", "all"]
    assert (
        main([*map(str, command), "--precision", "fp32", "-o", f"{tmp_path}/a.seg.nrrd", "--stl", str(tmp_path)]) == 0
    )
    ours = sitk.ReadImage(tmp_path / "a.seg.nrrd")
    assert np.mean(voxels(ours) == theirs) >= 0.998
    assert ours.GetMetaData("Segment1_Name") == "second" and (tmp_path / "a_second.stl").exists()
    assert "second: label 2" in capsys.readouterr().out
    assert list(NnUNet.find(model).card["networks"]) == ["fold_0", "fold_1"]


def test_a_scan_in_another_order_than_the_model_learned_gets_a_notice(tmp_path):
    folder = write_model(tmp_path, Design("Dataset666_Peripheral-Bones"))
    assert "learned from RAS" in Record.of(maxfac.nnunet(blobs(), model=folder)).notices[0]
    assert not Record.of(maxfac.nnunet(sitk.DICOMOrient(blobs(), "RAS"), model=folder)).notices


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return exec, (f"open({str(self.path)!r}, 'w')",)


def test_a_checkpoint_runs_no_code(tmp_path):
    folder, sprung = write_model(tmp_path, Design()), tmp_path / "sprung"
    file, before = folder / "fold_0/checkpoint_final.pth", maxfac.nnunet(blobs(), model=folder)
    torch.save(torch.load(file, weights_only=False) | {"logging": Trap(sprung)}, file)
    assert np.array_equal(voxels(maxfac.nnunet(blobs(), model=folder)), voxels(before))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(Trap(sprung)))
    for contents in (file.read_bytes(), pickle.dumps(Trap(sprung))):
        file.write_bytes(contents)
        with pytest.raises(maxfac.MaxFacError, match="damaged"):
            maxfac.nnunet(blobs(), model=folder)
    assert not sprung.exists()


def edit(file, change):
    contents = json.loads(file.read_text())
    change(contents)
    file.write_text(json.dumps(contents))


def configured(**changes):
    return lambda folder: edit(folder / "plans.json", lambda plans: plans["configurations"]["base"].update(changes))


def overwritten(folder):
    file = folder / "fold_0/checkpoint_final.pth"
    weights = torch.load(file, weights_only=False)["network_weights"]["decoder.transpconvs.0.weight"].numpy().tobytes()
    file.write_bytes(file.read_bytes().replace(weights, weights[::-1]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "fold_0/checkpoint_final.pth").unlink(), "no fold_0/checkpoint_final"),
        (lambda folder: (folder / "dataset.json").unlink(), "missing or damaged"),
        (lambda folder: (folder / "plans.json").write_text("{"), "missing or damaged"),
        (overwritten, "checkpoint_final.pth is damaged"),
        (lambda folder: edit(folder / "dataset.json", lambda d: d["labels"].pop("third")), "not those of the U-Net"),
        (lambda folder: edit(folder / "dataset.json", lambda d: d["channel_names"].update({"1": "MR"})), "2 images"),
        (configured(patch_size=[32, 32]), "2D"),
        (configured(patch_size=[16, 30, 32]), "not those of the U-Net"),
        (configured(previous_stage="3d_lowres"), "cascade"),
        (configured(inherits_from="3d_fullres"), "missing or damaged"),
        (configured(normalization_schemes=["MyOwn"]), "uses MyOwn"),
        (configured(spacing=[0.01] * 3), "the limit is"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused_with_the_cause(tmp_path, damage, message):
    folder = write_model(tmp_path, Design())
    damage(folder)
    with pytest.raises(maxfac.MaxFacError, match=message):
        maxfac.nnunet(blobs(), model=folder)
