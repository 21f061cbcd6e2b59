"""Model folders: `card.json`, and one file for each network or classifier that the card describes."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError
from maxfac.networks.cache import folder_of

if TYPE_CHECKING:
    from torch import nn

FORMAT = 1
SHIPPED = Path(__file__).parent.parent / "models"


@dataclass(frozen=True)
class Model:
    """A model folder. Opening one reads only its card and does not import torch."""

    folder: Path
    card: dict[str, Any]

    @classmethod
    def open(cls, job: str, folder: str | Path | None = None) -> Model:
        """The model in `folder` or of that name, or without one the model that ships for the job."""
        path = folder_of(folder) if folder else SHIPPED / job
        try:
            card = json.loads((path / "card.json").read_text(encoding="utf-8"))
            version, made_for, _, _ = (card[key] for key in ("format", "job", "name", "networks"))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise MaxFacError(
                f"'{path.name}' is not a model folder: its card.json is missing or damaged. Choose another model."
            ) from error
        if version != FORMAT:
            raise MaxFacError(f"The model has format {version}, and this MaxFac reads {FORMAT}. Update MaxFac.")
        if made_for != job:
            raise MaxFacError(f"The model is for the {made_for} job, not the {job} job. Choose another model.")
        return cls(path, card)

    @property
    def identity(self) -> str:
        """The model's name and a digest of its weights, for results to record."""
        digests = "".join(entry["sha256"] for _, entry in sorted(self.card["networks"].items()))
        return f"{self.card['name']} {hashlib.sha256(digests.encode()).hexdigest()[:8]}"

    def entry(self, name: str) -> dict[str, Any]:
        if name not in self.card["networks"]:
            raise MaxFacError(f"The model has no {name} network. Train it, or choose another model.")
        return self.card["networks"][name]

    def fingerprint(self, name: str) -> str:
        """Changes with a network's entry, and with any file of the model."""
        files = sorted([*self.folder.glob("*.*"), *self.folder.glob("fold_*/*.pth")])
        return repr((self.folder.absolute(), self.entry(name), [(path, path.stat().st_mtime_ns) for path in files]))

    def file(self, name: str, sha256: str) -> Path:
        """A file of the folder, checked against the card."""
        path = self.folder / name
        if not path.is_file() or digest(path) != sha256:
            raise MaxFacError(f"The model's {path.name} is missing or damaged. Copy the model folder again.")
        return path

    def network(self, name: str) -> nn.Module:
        import safetensors.torch

        entry = self.entry(name)
        path = self.file(f"{name}.safetensors", entry["sha256"])
        try:
            network = build(entry)
            network.load_state_dict(safetensors.torch.load(path.read_bytes()))
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise MaxFacError(f"The model's card does not describe {path.name}. Copy the folder again.") from error
        return network


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def build(entry: dict[str, Any]) -> nn.Module:
    """An untrained network, as a card's entry describes it."""
    from maxfac.networks.msd import MixedScaleDense
    from maxfac.networks.saseg import SASeg
    from maxfac.networks.unet import UNet

    kinds: dict[str, type[nn.Module]] = {"unet": UNet, "saseg": SASeg, "msd": MixedScaleDense}
    return kinds[entry.get("kind", "unet")](**entry["architecture"])


def save_network(folder: Path, header: dict[str, Any], name: str, network: nn.Module, entry: dict[str, Any]) -> None:
    """Add a network to a model folder. `header` starts the card if there is none. Kernels are stored in float16."""
    import safetensors.torch

    weights = {key: (value.half() if value.ndim > 1 else value) for key, value in network.state_dict().items()}
    data = safetensors.torch.save({key: value.cpu().contiguous() for key, value in weights.items()})
    save_part(folder / f"{name}.safetensors", data, header, entry)


def save_part(file: Path, data: bytes, header: dict[str, Any], entry: dict[str, Any]) -> None:
    """Write a network's or a classifier's file, and then its entry in the folder's card."""
    folder, name = file.parent, file.stem
    with replacing(file) as path:
        path.write_bytes(data)
    started = (folder / "card.json").exists()
    card = Model.open(header["job"], folder).card if started else {"format": FORMAT, **header, "networks": {}}
    card["networks"][name] = {**entry, "sha256": hashlib.sha256(data).hexdigest()}
    save_card(folder, card)


def save_card(folder: Path, card: dict[str, Any]) -> None:
    with replacing(folder / "card.json") as path:
        path.write_text(json.dumps(card, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
