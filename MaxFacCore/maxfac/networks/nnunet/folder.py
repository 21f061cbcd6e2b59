"""An nnU-Net model folder, by name or by path. Opening one does not import torch."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from maxfac.errors import MaxFacError
from maxfac.networks.cache import folder_of, is_name
from maxfac.networks.models import Model
from maxfac.networks.nnunet.checkpoint import describe, read_weights
from maxfac.networks.nnunet.plans import Plans
from maxfac.networks.published import PUBLISHED, recognised

if TYPE_CHECKING:
    from torch import nn

_CHECKPOINTS = ("checkpoint_final.pth", "checkpoint_best.pth")
"""The first that a fold has is taken."""


@dataclass(frozen=True)
class NnUNet(Model):
    """Its card is made up on opening, with one network for each fold."""

    plans: Plans
    orientation: str | None
    """Where the image's x, y and z grew towards in training, if that is known."""

    @classmethod
    def find(cls, model: str | Path, folds: Sequence[int | str] | None = None) -> NnUNet:
        """`model` is a name, the folder with `plans.json`, or one of the two folders above that."""
        key = str(model).lower() if is_name(model) else None
        found = _configurations(folder_of(model))
        if key in PUBLISHED and not found:
            raise MaxFacError(
                f"{PUBLISHED[key].title} is not installed. Press Download under the panel's model choice, "
                f"or run: maxfac models download {key}"
            )
        if len(found) != 1:
            raise MaxFacError(
                f"The folder holds {len(found) or 'no'} nnU-Net models. "
                "Choose the one folder that has plans.json, dataset.json and fold_0 or fold_all."
            )
        [folder] = found
        checkpoints = _checkpoints(folder, folds)
        configurations, digests = zip(*map(describe, checkpoints), strict=True)
        try:
            stored, dataset = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("plans", "dataset"))
            plans, title = Plans.of(stored, dataset, configurations[0]), str(stored.get("dataset_name", "nnU-Net"))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise MaxFacError(
                "The model's plans.json or dataset.json is missing or damaged. Download or copy the model again."
            ) from error
        published = key if key in PUBLISHED else recognised(title, folder.absolute().parent.name)
        known = "RAS" if plans.reorients else PUBLISHED[published].orientation if published else None
        orientation = dataset.get("orientation", known)
        if orientation is not None and not re.fullmatch("[LR][PA][SI]", str(orientation)):
            raise MaxFacError("The orientation in the model's dataset.json must be three letters, such as LPS or RAS.")
        networks = {
            path.parent.name: {"file": path, "sha256": digest}
            for path, digest in zip(checkpoints, digests, strict=True)
        }
        card = {"name": PUBLISHED[published].title if published else title, "networks": networks}
        return cls(folder, card, plans, orientation)

    def network(self, name: str) -> nn.Module:
        from maxfac.networks.nnunet.network import Network

        return Network(read_weights(self.entry(name)["file"]), self.plans)


def choose_models(job: str, model: str | Path | None) -> tuple[Model, NnUNet | None]:
    """MaxFac's own model for a job, and the nnU-Net that is to do the outlining if `model` is one."""
    if model and not (folder_of(model) / "card.json").exists() and (is_name(model) or _configurations(Path(model))):
        return Model.open(job), NnUNet.find(model)
    return Model.open(job, model), None


def _configurations(folder: Path) -> list[Path]:
    """The nearest folders with plans. Archives made on a Mac bring hidden look-alikes."""
    for depth in range(3):
        if found := sorted(folder.glob("[!._]*/" * depth + "plans.json")):
            return [plans.parent for plans in found]
    return []


def _checkpoints(folder: Path, folds: Sequence[int | str] | None) -> list[Path]:
    """As in nnU-Net, the numbered folds make an ensemble, and `fold_all` stands alone."""
    present = {path.parent.name: path for name in reversed(_CHECKPOINTS) for path in folder.glob(f"fold_*/{name}")}
    numbered = sorted(name for name in present if name[5:].isdigit())
    wanted = [f"fold_{fold}" for fold in folds] if folds else numbered or ["fold_all"]
    if missing := [name for name in wanted if name not in present]:
        place = missing[0] if folds else "fold_0"
        raise MaxFacError(f"The model has no {place}/{_CHECKPOINTS[0]}. Download or copy the whole model again.")
    return [present[name] for name in wanted]
