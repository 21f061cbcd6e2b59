from dataclasses import replace

import numpy as np
import pytest
import torch

from maxfac import MaxFacError
from maxfac.cli import main
from maxfac.networks.devices import Device
from maxfac.networks.models import SHIPPED, Model
from maxfac.networks.unet import UNet
from maxfac.simulation.leg.shape import procedural_leg
from maxfac.training import trainer
from maxfac.training.fibula import batches
from maxfac.training.fibula.recipe import PRESETS
from maxfac.training.losses import LOSSES, UNKNOWN
from maxfac.training.trainer import Schedule, train

SCHEDULE = Schedule(steps=60, learning_rate=0.05, loss="dice+bce")


def speckles(rng):
    image = torch.tensor(rng.normal(size=(2, 1, 8, 8, 8)), dtype=torch.float32)
    return image, (image > 0.5).float()


def trained(checkpoint, report=lambda step, loss: None, schedule=SCHEDULE, device="cpu"):
    torch.manual_seed(0)
    network = UNet([[4, 4], [4, 4]], [4], 1)
    train(network, speckles, schedule, checkpoint, Device(device), report, every=20)
    return network.state_dict()


@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"))],
)
@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_the_loss_falls(tmp_path, device, optimiser):
    losses = []
    trained(tmp_path / "run", lambda step, loss: losses.append(loss), replace(SCHEDULE, optimiser=optimiser), device)
    assert losses[-1] < 0.5 * losses[0]


def test_a_widened_network_starts_with_the_narrow_ones_answer():
    narrow, wide = (
        Model.open("ecr").network("locator").eval(),
        UNet([[20, 20], [40, 40], [70, 70], [99, 99]], [70, 40, 20], 2),
    )
    wide.take_over(narrow)
    image = torch.rand(1, 1, 16, 16, 16)
    torch.testing.assert_close(wide.eval()(image), narrow(image), atol=1e-3, rtol=0)


@pytest.mark.parametrize(("optimiser", "echoes"), [("adam", 1), ("muon", 3)])
def test_a_resumed_run_ends_exactly_like_an_unbroken_one(tmp_path, monkeypatch, optimiser, echoes):
    monkeypatch.setattr(trainer, "_ECHO_STEPS", 8)
    schedule = replace(SCHEDULE, optimiser=optimiser, echoes=echoes)

    def interrupt(step, loss):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "broken", interrupt, schedule)
    steps = []
    resumed = trained(tmp_path / "broken", lambda step, loss: steps.append(step), schedule)
    assert steps == [40, 60]
    torch.testing.assert_close(resumed, trained(tmp_path / "unbroken", schedule=schedule), rtol=0, atol=0)


def test_a_checkpoint_is_not_resumed_with_other_settings(tmp_path):
    trained(tmp_path / "run", schedule=replace(SCHEDULE, steps=1))
    with pytest.raises(MaxFacError, match="other settings"):
        trained(tmp_path / "run")


def test_training_stops_early_once_validation_no_longer_improves(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "EPOCH_STEPS", 5)
    steps, network = [], UNet([[4, 4], [4, 4]], [4], 1)

    def opposite(rng):
        image, target = speckles(rng)
        return image, 1 - target

    schedule = Schedule(1000, 0.05, "dice+bce", anneal=False, patience=2)
    train(network, speckles, schedule, tmp_path / "run", Device("cpu"), lambda step, _: steps.append(step), 5, opposite)
    assert 15 <= steps[-1] < 200


@pytest.mark.parametrize("loss", LOSSES.values())
def test_unknown_voxels_teach_nothing(loss):
    logits, target = torch.zeros(1, 1, 4, 4, 4, requires_grad=True), torch.ones(1, 1, 4, 4, 4)
    target[..., :2] = UNKNOWN
    loss(logits, target).backward()
    assert (logits.grad[..., :2] == 0).all() and (logits.grad[..., 2:] < 0).all()


def test_the_papers_network_widens_from_16_to_512_channels():
    network = UNet(**PRESETS["paper"].architecture).eval()
    widths = [module.out_channels for module in network.modules() if isinstance(module, torch.nn.Conv3d)]
    assert (widths[0], max(widths)) == (16, 512)
    assert network(torch.zeros(1, 1, 16, 16, 32)).shape == (1, 2, 16, 16, 32)


@pytest.fixture
def procedural_shapes(monkeypatch):
    monkeypatch.setattr(batches, "assemble_legs", lambda folder, held_out: [procedural_leg()])


@pytest.mark.parametrize("network", ["fine", "bilateral"])
def test_batches_depend_on_the_seed_alone_and_are_in_range(procedural_shapes, tmp_path, network):
    draw = batches.FibulaBatches(network, tmp_path, 2, 8, 0.1)
    for seed in range(4):
        (images, targets), again = (draw(np.random.default_rng(seed)) for _ in range(2))
        assert torch.equal(images, again[0]) and torch.equal(targets, again[1])
        assert 0 <= images.min() < images.max() <= 1 and 0 <= targets.min() <= targets.max() <= 1


def test_the_command_starts_the_first_step_from_the_second_and_records_both(procedural_shapes, tmp_path, capsys):
    command = f"train fibula --data {tmp_path} -o {tmp_path}/mine --network bilateral --steps 1 --device cpu".split()
    assert main([*command, "--start", str(SHIPPED / "fibula/fine.safetensors")]) == 0
    shipped, mine = Model.open("fibula"), Model.open("fibula", tmp_path / "mine")
    assert mine.entry("bilateral")["training"][:-1] == shipped.entry("fine")["training"]
    assert torch.allclose(mine.network("bilateral").head.weight, shipped.network("fine").head.weight, atol=0.01)
    assert main(command) == 1 and "already has a bilateral network" in capsys.readouterr().err
