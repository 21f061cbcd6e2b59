"""Presets, and the training of one fibula network into a model folder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from maxfac.errors import MaxFacError
from maxfac.jobs.fibula.conventions import CHANNELS
from maxfac.networks.devices import choose_device
from maxfac.networks.models import Model, save_network
from maxfac.networks.unet import UNet
from maxfac.training.fibula.batches import SPACING_MM, FibulaBatches
from maxfac.training.trainer import Schedule, train


@dataclass(frozen=True)
class Preset:
    encoder: list[list[int]]
    decoder: list[int]
    loss: str
    learning_rate: float
    anneal: bool
    weight_decay: float
    batch: int = 2


PRESETS = {
    "narrow": Preset([[8, 8], [24, 24], [48, 48], [80, 80]], [48, 24, 8], "dice", 3e-3, True, 0.02),
    # The paper's Table 1, Adam and Dice loss. It states no rate, so this is Adam's customary one.
    "paper": Preset(
        [[16, 32], [32, 64], [64, 128], [128, 256], [256, 512]], [256, 128, 64, 32], "dice", 1e-3, False, 0
    ),
}

_SOURCES = [
    ("LLP26 shape model", "Auckland Bioengineering Institute", "MPL-2.0"),
    ("Talocrural shape modelling ankles", "Lenz et al., University of Utah", "CC0"),
    ("Visible Human Male foot", "Andreassen et al., University of Denver, doi:10.56902/COB.vh.2022.0", "CC BY 4.0"),
    ("BodyParts3D foot", "Database Center for Life Science", "CC BY-SA 2.1 JP"),
    ("Soft-tissue-Sarcoma leg CT; fibulas model-labelled", "Vallières et al., TCIA; cropped by IBSI", "CC BY 3.0"),
    ("OpenKBP head CT, as scans without a fibula", "Babier et al.", "MIT"),
    ("Visible Human head CT, as scans without a fibula", "U.S. National Library of Medicine", "public domain"),
]


def train_network(
    name: str,
    data: Path,
    folder: Path,
    *,
    steps: int,
    preset: str = "narrow",
    loss: str | None = None,
    rate: float | None = None,
    real_share: float = 0.12,
    start: Path | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    report: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train the `fine`, `bilateral` or `unilateral` network. `start` is a weights file in any model folder."""
    if (folder / f"{name}.safetensors").exists():
        raise MaxFacError(f"The model folder already has a {name} network. Choose another folder.")
    settings = PRESETS[preset]
    architecture = {"encoder": settings.encoder, "decoder": settings.decoder, "outputs": len(CHANNELS)}
    history: list[dict[str, Any]] = []
    torch.manual_seed(seed)
    if start:
        source = Model.open("fibula", start.parent)
        network, earlier = source.network(start.stem), source.entry(start.stem)
        architecture, history = earlier["architecture"], earlier["training"]
    else:
        network = UNet(settings.encoder, settings.decoder, len(CHANNELS))

    schedule = Schedule(
        steps, rate or settings.learning_rate, loss or settings.loss, seed, settings.weight_decay, settings.anneal
    )
    checkpoint = folder / f"{name}.checkpoint"
    batches = FibulaBatches(name, data, settings.batch, network.stride, real_share)
    train(network, batches, schedule, checkpoint, choose_device(device, precision)[0], report)

    command = f"maxfac train fibula --data DATA -o {folder.name} --network {name} --preset {preset}"
    command += f" --loss {schedule.loss} --rate {schedule.learning_rate} --real-share {real_share}"
    command += f" --steps {steps} --seed {seed}"
    command += f" --start {start.parent.name}/{start.name}" if start else ""
    header = {
        "job": "fibula",
        "name": folder.name,
        "labels": {"1": "left fibula", "2": "right fibula"},
        "sources": [dict(zip(("data", "credit", "licence"), row, strict=True)) for row in _SOURCES],
    }
    entry = {
        "architecture": architecture,
        "spacing_mm": SPACING_MM[name],
        "channels": CHANNELS,
        "training": [*history, {"command": command, "batch": settings.batch, **asdict(schedule)}],
    }
    save_network(folder, header, name, network, entry)
    checkpoint.unlink()
