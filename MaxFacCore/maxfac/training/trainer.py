"""The one training loop. It knows nothing of any job, and resumes exactly where it was stopped."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError
from maxfac.networks.devices import Device
from maxfac.training.losses import LOSSES
from maxfac.training.muon import Muon

type Weights = dict[str, torch.Tensor]
type Batch = tuple[torch.Tensor, torch.Tensor]
type Batches = Callable[[np.random.Generator], Batch]
"""Draws inputs and targets. All its randomness must come from the generator, or a resumed run would differ."""

EPOCH_STEPS = 1000
"""Patches are drawn afresh, so an epoch is a number of steps."""
_VALIDATION_BATCHES = 30
_ECHO_STEPS = 100
"""From one use of a batch to the next."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    loss: str
    seed: int = 0
    weight_decay: float = 0.0
    anneal: bool = True
    """Warm the rate up and lower it to zero along a cosine; otherwise it is constant."""
    settled_share: float = 0.25
    """In this last share of the steps, batch normalisation uses its running means, as it will at inference."""
    patience: int | None = None
    """Stop after this many epochs without a lower validation loss, and keep the weights that had the lowest."""
    optimiser: str = "adam"
    echoes: int = 1
    """Each batch serves this many steps, turned anew, where simulating one costs more than learning from it."""
    epoch_steps: int | None = None
    """In place of `EPOCH_STEPS`."""
    batches: str = ""
    """What else decides the batches. A run is resumed only if it is the same."""

    def rate(self, step: int) -> float:
        if not self.anneal:
            return self.learning_rate
        return self.learning_rate * min(1, (step + 1) / 50) * (1 + math.cos(math.pi * step / self.steps)) / 2


def train(
    network: nn.Module,
    batches: Batches,
    schedule: Schedule,
    checkpoint: Path,
    device: Device,
    report: Callable[[int, float], None] = lambda step, loss: None,
    every: int = 100,
    validation: Batches | None = None,
    validated: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train in place. Every so many steps the checkpoint is written and the mean loss reported."""
    device.hold(network)
    kind = {"adam": torch.optim.AdamW, "muon": Muon}[schedule.optimiser]
    optimiser = kind(network.parameters(), betas=(0.9, 0.99), weight_decay=schedule.weight_decay)
    first, scores, best = _restore(checkpoint, network, optimiser, schedule) if checkpoint.exists() else (0, [], {})
    norms = [module for module in network.modules() if isinstance(module, nn.modules.batchnorm._BatchNorm)]
    losses = []
    drawn_for = lru_cache(_ECHO_STEPS * (schedule.echoes > 1))(
        lambda number: batches(np.random.default_rng([schedule.seed, number]))
    )
    for step in range(first, schedule.steps):
        if schedule.patience and scores and len(scores) - 1 - np.argmin(scores) >= schedule.patience:
            break
        network.train()
        for norm in norms:
            norm.momentum = max(0.01, 1 / (step + 1))
            norm.train(step < (1 - schedule.settled_share) * schedule.steps)
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        loss = _loss(network, *_echoed(drawn_for, step, schedule.echoes), schedule, device)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()
        losses.append(loss.item())
        if validation and (step + 1) % (schedule.epoch_steps or EPOCH_STEPS) == 0:
            with torch.no_grad():
                drawn = (validation(np.random.default_rng(n)) for n in range(_VALIDATION_BATCHES))
                scores.append(sum(_loss(network.eval(), *batch, schedule, device).item() for batch in drawn))
            if scores[-1] == min(scores):
                best = {key: value.clone() for key, value in network.state_dict().items()}
            validated(step + 1, scores[-1] / _VALIDATION_BATCHES)
        if (step + 1) % every == 0 or step + 1 == schedule.steps:
            _save(checkpoint, network, optimiser, schedule, step + 1, scores, best)
            report(step + 1, float(np.mean(losses)))
            losses.clear()
    if best:
        network.load_state_dict(best)
    network.eval()


def _echoed(drawn_for: Callable[[int], Batch], step: int, echoes: int) -> Batch:
    rounds, place = divmod(step, _ECHO_STEPS)
    inputs, targets = drawn_for(rounds // echoes * _ECHO_STEPS + place)
    for _ in range(rounds % echoes):  # a quarter turn about the vertical, and upside down
        inputs, targets = (each.rot90(1, (-2, -1)).flip(-3) for each in (inputs, targets))
    return inputs, targets


def _loss(
    network: nn.Module, inputs: torch.Tensor, targets: torch.Tensor, schedule: Schedule, device: Device
) -> torch.Tensor:
    with torch.autocast("cuda" if device.kind == "cuda" else "cpu", torch.bfloat16, device.dtype == torch.bfloat16):
        logits = network(inputs.to(device.kind, memory_format=device.layout))
    return LOSSES[schedule.loss](logits.float().contiguous(), targets.to(device.kind))


def _save(
    path: Path,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    schedule: Schedule,
    step: int,
    scores: list[float],
    best: Weights,
) -> None:
    tensors = {f"network/{key}": value for key, value in network.state_dict().items()}
    tensors |= {f"best/{key}": value for key, value in best.items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{key}": value for key, value in moments.items()}
    with replacing(path) as scratch:
        safetensors.torch.save_file(
            {key: value.cpu().contiguous() for key, value in tensors.items()},
            scratch,
            {"step": str(step), "schedule": json.dumps(asdict(schedule)), "validation": json.dumps(scores)},
        )


def _restore(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule
) -> tuple[int, list[float], Weights]:
    """The step to go on from, the validation losses so far, and the weights that had the lowest."""
    with safetensors.safe_open(path, "pt") as file:
        notes, stored = file.metadata(), file.keys()
        if replace(schedule, **json.loads(notes["schedule"])) != schedule:
            raise MaxFacError(
                f"{path.name} is from a run with other settings: {notes['schedule']}. "
                "Repeat those settings to resume it, or delete the file to start again."
            )
        network.load_state_dict({key: file.get_tensor(f"network/{key}") for key in network.state_dict()})
        for index, parameter in enumerate(network.parameters()):
            for key in ("step", "exp_avg", "exp_avg_sq"):
                if (name := f"optimiser/{index}/{key}") in stored:
                    value = file.get_tensor(name)
                    optimiser.state[parameter][key] = torch.empty_like(value if key == "step" else parameter).copy_(
                        value
                    )
        best = {key.removeprefix("best/"): file.get_tensor(key) for key in stored if key.startswith("best/")}
    return int(notes["step"]), json.loads(notes.get("validation", "[]")), best
