import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

import maxfac
from maxfac.cli import main
from maxfac.networks.models import Model
from maxfac.simulation.tooth.shapes import made_shape
from maxfac.training.tooth import recipe
from maxfac.training.tooth.batches import lesion_patch
from scans import overlap
from teeth import lesion_of, simulated_tooth


def test_an_svm_from_the_users_cases_is_scored_by_patient_and_can_be_used(tooth, tmp_path, capsys):
    visits = {
        "Jane Doe/2019": tooth,
        "Jane Doe/2024": simulated_tooth(in_bone=False),
        "John Roe": simulated_tooth(1, False),
    }
    for visit, images in visits.items():
        (tmp_path / "cases" / visit).mkdir(parents=True)
        for name, image in zip(("scan.nii.gz", "labels.nrrd"), images, strict=True):
            sitk.WriteImage(image, tmp_path / "cases" / visit / name)
    command = ["train", "ecr", "--network", "svm", "--cases", str(tmp_path / "cases"), "-o", str(tmp_path / "mine")]
    assert main(command) == 0
    entry, printed = Model.open("ecr", tmp_path / "mine").entry("svm"), capsys.readouterr().out
    assert list(entry["leave_one_patient_out"]) == ["2", "5", "7", "9"] and "lesion_recall" in printed
    assert entry["leave_one_patient_out"]["5"]["dice"][0] > 0.3
    assert (entry["training"][0]["patients"], entry["training"][0]["scans"]) == (2, 3)
    assert "Doe" not in printed + (tmp_path / "mine/card.json").read_text()
    assert len(Image.open(tmp_path / "mine/histograms.png").getcolors(10**6)) > 5

    found = maxfac.ecr(tooth[0], tooth=tooth[1], method="paper", model=tmp_path / "mine")
    assert overlap(lesion_of(found), lesion_of(tooth[1])) > 0.3
    with pytest.raises(maxfac.MaxFacError, match="choose the paper's method"):
        maxfac.ecr(tooth[0], tooth=tooth[1], model=tmp_path / "mine")
    assert main(command) == 1, "a finished model is never overwritten"


def test_a_visit_without_labels_is_named_by_its_number(tmp_path, capsys):
    (tmp_path / "Jane Doe/2019").mkdir(parents=True)
    assert main(["train", "ecr", "--network", "svm", "--cases", str(tmp_path), "-o", str(tmp_path / ".model")]) == 1
    assert "Patient 1" in (message := capsys.readouterr().err) and "Doe" not in message


def test_patches_are_repeatable_and_their_tissues_nest():
    shapes = [made_shape(np.random.default_rng(n)) for n in range(3)]
    for seed in range(6):
        inputs, (solid, pulp, lesion) = lesion_patch(shapes, 32, np.random.default_rng(seed))
        assert inputs.isfinite().all() and inputs.equal(lesion_patch(shapes, 32, np.random.default_rng(seed))[0])
        assert (pulp + lesion <= solid + 1e-5).all()


@pytest.mark.parametrize("network", ["locator", "lesion"])
def test_each_network_trains_from_the_command(shared, tmp_path, monkeypatch, network):
    monkeypatch.setattr(recipe, "training_shapes", lambda data, seed: [made_shape(np.random.default_rng(seed))])
    options = ["--network", network, "--steps", "2", "--real-share", "0.5", "--data", str(shared / "data")]
    assert main(["train", "ecr", "-o", str(tmp_path), *options]) == 0
    trained, shipped = Model.open("ecr", tmp_path), Model.open("ecr")
    assert trained.network(network).state_dict().keys() == shipped.network(network).state_dict().keys()
