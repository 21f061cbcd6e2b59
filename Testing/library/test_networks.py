import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maxfac import MaxFacError
from maxfac.jobs.fibula.conventions import scale_hu
from maxfac.networks import devices, runtime
from maxfac.networks.devices import Device, choose_device
from maxfac.networks.models import SHIPPED, Model
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress
from scans import voxels

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(scope="module")
def crop(shins):
    return scale_hu(voxels(shins[0])[:, 55:110, 210:265].astype(np.float32))


def logits(crop, device="cpu", precision="fp32"):
    return Runtime(Model.open("fibula"), device, precision).logits("fine", crop, Progress())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED / "fibula", tmp_path / "model")


@given(st.tuples(*[st.integers(1, 90)] * 3))
def test_tiles_cover_the_volume_once(blocks):
    covered = np.zeros(blocks, int)
    for tile in runtime._tiles(tuple(8 * count for count in blocks), 8):
        covered[tuple(slice(part.start // 8, part.stop // 8) for part in tile)] += 1
    assert (covered == 1).all()


def test_tiling_leaves_no_seam(crop, monkeypatch):
    whole = logits(crop) > 0
    monkeypatch.setattr(runtime, "_TILE_VOXELS", 200_000)
    assert len(runtime._tiles((72, 56, 56), 8)) > 1
    assert np.sum((logits(crop) > 0) != whole) < 0.005 * whole.sum()


def test_bfloat16_gives_the_same_bone(crop):
    halved = Runtime(Model.open("fibula"), "cpu", "fp32")
    halved.device = Device("cpu", torch.bfloat16)
    whole = logits(crop[:24])[0] > 0
    assert np.sum((halved.logits("fine", crop[:24], Progress())[0] > 0) != whole) < 0.02 * whole.sum()


@pytest.mark.parametrize(("half_s", "dtype"), [(0.3, torch.bfloat16), (0.9, torch.float32), (None, torch.float32)])
def test_bfloat16_is_taken_only_where_it_is_faster(monkeypatch, half_s, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_trial_seconds", lambda device: 1.0 if device.dtype == torch.float32 else half_s)
    assert choose_device() == (Device("cuda", dtype), [])
    assert choose_device(precision="fp32")[0].dtype == torch.float32


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a CUDA GPU")
def test_a_gpu_that_is_absent_or_fails_its_trial_is_passed_over_with_a_notice(monkeypatch):
    device, [notice] = choose_device("cuda")
    assert device.kind == "cpu" and "finds no CUDA GPU" in notice
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    device, [notice] = choose_device("cuda")
    assert device.kind == "cpu" and "failed a trial run" in notice


def test_a_gpu_out_of_memory_finishes_on_the_cpu(crop, monkeypatch):
    forward = Runtime._forward

    def starved(self, name, tile):
        if self.device.kind == "cuda":
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return forward(self, name, tile)

    monkeypatch.setattr(Runtime, "_forward", starved)
    run = Runtime(Model.open("fibula"), "cpu", "fp32")
    run.device = Device("cuda")
    assert np.array_equal(run.logits("fine", crop, Progress()), logits(crop))
    assert run.notices == ["The GPU ran out of memory, so the job was finished on the CPU."]


@needs_cuda
@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_cuda_gives_the_same_bone(crop, precision):
    assert choose_device("cuda", precision)[0].kind == "cuda"
    on_cpu = logits(crop) > 0
    assert np.sum((logits(crop, "cuda", precision) > 0) != on_cpu) < 0.02 * on_cpu.sum()


def test_damaged_weights_are_refused(folder):
    path = folder / "fine.safetensors"
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    with pytest.raises(MaxFacError, match=r"fine\.safetensors is missing or damaged"):
        Model.open("fibula", folder).network("fine")


@pytest.mark.parametrize(("change", "cause"), [({"format": 2}, "Update MaxFac"), ({"job": "bone"}, "for the bone job")])
def test_a_model_for_another_release_or_job_is_refused(folder, change, cause):
    card = folder / "card.json"
    card.write_text(json.dumps(json.loads(card.read_bytes()) | change))
    with pytest.raises(MaxFacError, match=cause):
        Model.open("fibula", folder)


def test_a_folder_without_a_card_is_refused(tmp_path):
    with pytest.raises(MaxFacError, match="not a model folder"):
        Model.open("fibula", tmp_path)
