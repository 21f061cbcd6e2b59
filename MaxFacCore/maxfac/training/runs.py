"""One run of training, from its options to a network in a model folder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from maxfac.errors import MaxFacError
from maxfac.networks.devices import choose_device
from maxfac.networks.models import Model, build, save_network
from maxfac.networks.unet import UNet
from maxfac.structures import STRUCTURES
from maxfac.training.trainer import Batches, Schedule, train

type Source = tuple[str, str, str]
"""Data, credit and licence."""


def card_header(job: str, folder: Path, sources: list[Source]) -> dict[str, Any]:
    return {
        "job": job,
        "name": folder.name,
        "labels": {str(structure.value): structure.name.lower() for structure in STRUCTURES[job]},
        "sources": [dict(zip(("data", "credit", "licence"), row, strict=True)) for row in sources],
    }


@dataclass(frozen=True)
class Preset:
    kind: str
    architecture: dict[str, Any]
    loss: str
    learning_rate: float
    batch: int
    steps: int = 8000
    anneal: bool = True
    weight_decay: float = 0.02
    patience: int | None = None
    optimiser: str = "adam"
    settled_share: float = Schedule.settled_share
    echoes: int = 1


@dataclass(frozen=True)
class Run:
    """None stands for the preset's value. `start` is a weights file in any model folder of the job."""

    job: str
    network: str
    folder: Path
    preset: str
    real_share: float
    steps: int | None = None
    loss: str | None = None
    rate: float | None = None
    start: Path | None = None
    seed: int = 0
    device: str = "auto"
    precision: str = "auto"
    report: Callable[[int, float], None] = lambda step, loss: None

    def begin(self, preset: Preset, **changes: Any) -> tuple[nn.Module, dict[str, Any]]:
        """The network and its entry for the card. `changes` to the architecture also apply to `start`."""
        if (self.folder / f"{self.network}.safetensors").exists():
            raise MaxFacError(f"The model folder already has a {self.network} network. Choose another folder.")
        torch.manual_seed(self.seed)
        entry: dict[str, Any] = {"kind": preset.kind, "architecture": preset.architecture, "training": []}
        source = Model.open(self.job, self.start.parent) if self.start else None
        if source and self.start:
            entry |= {key: source.entry(self.start.stem)[key] for key in ("architecture", "training")}
        entry["architecture"] = entry["architecture"] | changes
        network = build(entry)
        if source and self.start:
            earlier = source.network(self.start.stem)
            if "encoder" in changes and isinstance(network, UNet) and isinstance(earlier, UNet):
                network.take_over(earlier)
            else:
                for key, value in network.state_dict().items():  # a part that is left out takes the last channels along
                    value.copy_(earlier.state_dict()[key][tuple(slice(length) for length in value.shape)])
        return network, entry

    def finish(
        self,
        network: nn.Module,
        entry: dict[str, Any],
        preset: Preset,
        batches: Batches,
        sources: list[Source],
        arguments: str = "",
        validation: Batches | None = None,
    ) -> None:
        """Train and save. `arguments` are those of the command that the run itself does not know."""
        schedule = Schedule(
            self.steps or preset.steps,
            self.rate or preset.learning_rate,
            self.loss or preset.loss,
            self.seed,
            preset.weight_decay,
            preset.anneal,
            preset.settled_share,
            preset.patience,
            preset.optimiser,
            preset.echoes,
            batches=f"--preset {self.preset} --real-share {self.real_share}{arguments}",
        )
        checkpoint = self.folder / f"{self.network}.checkpoint"
        device = choose_device(self.device, self.precision)[0]
        train(network, batches, schedule, checkpoint, device, self.report, validation=validation)

        command = f"maxfac train {self.job} -o {self.folder.name} --network {self.network}"
        command += f" {schedule.batches} --loss {schedule.loss} --rate {schedule.learning_rate}"
        command += f" --steps {schedule.steps} --seed {self.seed}"
        command += f" --start {self.start.parent.name}/{self.start.name}" if self.start else ""
        settings = {key: value for key, value in asdict(schedule).items() if key != "batches"}
        header = card_header(self.job, self.folder, sources)
        history = [*entry["training"], {"command": command, "batch": preset.batch, **settings}]
        save_network(self.folder, header, self.network, network, entry | {"training": history})
        checkpoint.unlink()
