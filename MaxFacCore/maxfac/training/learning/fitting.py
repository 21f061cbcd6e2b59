"""One model from some examples: each of its networks in turn, with the losses plotted as they come."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from maxfac.atomic import replacing
from maxfac.imaging.chart import Line, charts
from maxfac.networks.models import Model, build, save_network
from maxfac.networks.msd import MixedScaleDense
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress
from maxfac.training.learning.blocks import block_batches
from maxfac.training.learning.heads import head_batches
from maxfac.training.learning.sets import Example
from maxfac.training.trainer import Schedule, train

_STEPS = {
    "mandible": {"locator": 250, "saseg": 1000},
    "bone": {"msd": 1200},
    "fibula": {"fine": 500, "unilateral": 250, "bilateral": 150},
    "ecr": {"lesion": 600},
}
_AFRESH = 8
"""Times as many steps."""
_CHECKS, _PATIENCE = 10, 4
_COLOURS = {"Training": (0.33, 0.69, 0.90), "Validation": (0.95, 0.66, 0.25)}


@dataclass(frozen=True)
class Fitting:
    start: Model
    afresh: bool
    steps: int | None
    """Of the network that takes the most. The others keep their proportion."""
    seed: int
    device: str
    precision: str
    work: Path

    def fit(self, folder: Path, taught: list[Example], watched: list[Example], progress: Progress) -> None:
        """`watched` decides when to stop. Calling it again goes on where it was stopped."""
        job = self.start.card["job"]
        if not folder.exists():
            with replacing(folder) as scratch:
                shutil.copytree(self.start.folder, scratch, copy_function=shutil.copyfile, ignore=_not_of_a_model)
                scratch.chmod(0o755)
        usual = _STEPS[job]
        scale = self.steps / max(usual.values()) if self.steps else _AFRESH if self.afresh else 1
        ends = np.cumsum([0, *usual.values()]) / sum(usual.values())
        for n, (name, steps) in enumerate(usual.items()):
            step = progress.part(ends[n], ends[n + 1], f"{progress.text}: {name}")
            if Model.open(job, folder).entry(name) == self.start.entry(name):
                self._fit_network(Model.open(job, folder), name, max(1, round(scale * steps)), taught, watched, step)
        if job == "ecr":
            from maxfac.training.tooth.svm import fit_svm

            progress.part(1, 1, f"{progress.text}: svm")
            fit_svm(((one.patient, *one.read()) for one in taught + watched), folder, "maxfac train ecr --set SET")

    def _fit_network(
        self, model: Model, name: str, steps: int, taught: list[Example], watched: list[Example], progress: Progress
    ) -> None:
        runtime, entry = Runtime(model, self.device, self.precision), model.entry(name)
        source = head_batches if model.card["job"] in ("mandible", "bone") else block_batches
        batches, validation = (source(name, some, self.work, runtime) if some else None for some in (taught, watched))
        assert batches
        torch.manual_seed(self.seed)
        network = build(entry) if self.afresh else self.start.network(name)
        if self.afresh and isinstance(network, MixedScaleDense):
            network.standardise(torch.cat([batches(np.random.default_rng(n))[0].flatten() for n in range(30)]))
        schedule = Schedule(
            steps,
            3e-3 if self.afresh else 1.2e-3,
            entry["training"][-1]["loss"],
            self.seed,
            settled_share=0.5 if self.afresh else 1.0,
            patience=_PATIENCE if watched else None,
            epoch_steps=max(1, steps // _CHECKS),
        )

        def note(kind: str, step: int, loss: float) -> None:
            _plot(model.folder, name, kind, step, loss, self.work.parent)
            progress(step / steps)

        checkpoint = model.folder / f"{name}.checkpoint"
        train(
            network,
            batches,
            schedule,
            checkpoint,
            runtime.device,
            lambda step, loss: note("Training", step, loss),
            every=min(20, steps),
            validation=validation,
            validated=lambda step, loss: note("Validation", step, loss),
        )
        stage = {"command": f"maxfac train {model.card['job']} --set SET", "cases": len(taught), **asdict(schedule)}
        history = [*([] if self.afresh else entry["training"]), stage]
        save_network(model.folder, model.card, name, network, entry | {"training": history})
        checkpoint.unlink()


def _not_of_a_model(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith("loss.") or name.endswith(".checkpoint")]


def _plot(folder: Path, name: str, kind: str, step: int, loss: float, shown_in: Path) -> None:
    file = folder / "loss.json"
    losses = json.loads(file.read_bytes()) if file.exists() else {}
    losses.setdefault(name, {}).setdefault(kind, {})[str(step)] = round(loss, 4)
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(losses), encoding="utf-8")
    panels = {
        f"Loss: {network}": [
            Line(key, _COLOURS[key], list(map(int, one)), list(one.values())) for key, one in own.items()
        ]
        for network, own in losses.items()
    }
    chart = charts(panels, "Steps")
    for place in (folder, shown_in):
        with replacing(place / "loss.png") as scratch:
            chart.save(scratch)
