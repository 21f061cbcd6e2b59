import shutil

import numpy as np
import pytest
import torch

import maxfac
from maxfac.cli import main
from maxfac.networks.models import SHIPPED, Model
from maxfac.training.head.cases import BONE, JAW, TEETH, UNSURE, Case, open_cases
from maxfac.training.head.slices import BoneBatches
from maxfac.training.losses import UNKNOWN
from scans import dice


@pytest.fixture(scope="module")
def cases(small_field, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    Case(folder / "simulated_0").save_head(small_field)
    return folder


def test_a_case_gives_back_what_was_stored(small_field, cases):
    points = torch.tensor(small_field.grid.points_of(small_field.teeth)[::50].T).float()
    teeth, bone = open_cases(cases)[0].labels.targets_at(points, (TEETH, BONE))
    assert teeth.min() > 0.99 and bone.min() > 0.99


def test_unsure_labels_become_unknown_for_their_own_class_only(small_field, tmp_path):
    labels = np.full(small_field.grid.shape, JAW + UNSURE * BONE, np.uint8)
    Case(tmp_path).save(small_field.scan, small_field.grid.image(labels))
    centre = torch.tensor(small_field.grid.corners.mean(axis=0)).float()[:, None]
    assert Case(tmp_path).labels.targets_at(centre, (JAW, BONE))[:, 0].tolist() == pytest.approx([1, UNKNOWN])


def test_batches_depend_on_the_seed_alone_and_bone_is_brighter(cases):
    draw = BoneBatches(open_cases(cases), 8, 0.2)
    (images, targets), again = (draw(np.random.default_rng(3)) for _ in range(2))
    assert torch.equal(images, again[0]) and torch.equal(targets, again[1])
    assert images[targets > 0.9].median() > images[targets < 0.1].median() + 0.3


@pytest.mark.parametrize("preset", ["narrow", "paper"])
def test_msd_is_trained_into_a_model_folder(cases, tmp_path, preset):
    assert main(f"train bone --cases {cases} -o {tmp_path} --steps 2 --preset {preset} --device cpu".split()) == 0
    network = Model.open("bone", tmp_path).network("msd")
    assert network.scale != 1 and preset in Model.open("bone", tmp_path).entry("msd")["training"][0]["command"]


def test_an_ablation_is_trained_from_the_shipped_model_and_runs(small_field, cases, tmp_path):
    command = f"train mandible --cases {cases} -o {tmp_path}/mine --steps 1 --rate 1e-6 --device cpu --network".split()
    assert (
        main([*command, "locator", "--data", str(tmp_path), "--start", f"{SHIPPED}/mandible/locator.safetensors"]) == 0
    )
    assert main([*command, "saseg", "--without", "prior", "--start", f"{SHIPPED}/mandible/saseg.safetensors"]) == 0
    assert Model.open("mandible", tmp_path / "mine").network("saseg").prior is None
    assert dice(maxfac.mandible(small_field.scan, model=tmp_path / "mine"), small_field.mandible_labels)[1] > 0.3


def test_a_damaged_prior_is_refused(small_field, tmp_path):
    shutil.copytree(SHIPPED / "mandible", tmp_path / "copy")
    (tmp_path / "copy/prior.nrrd").write_bytes(b"NRRD")
    with pytest.raises(maxfac.MaxFacError, match=r"prior\.nrrd is missing or damaged"):
        maxfac.mandible(small_field.scan, model=tmp_path / "copy")
