"""Presets, and the training of the tooth locator and the lesion network."""

from pathlib import Path
from typing import Any

from maxfac.errors import MaxFacError
from maxfac.jobs.ecr.conventions import LESION_CHANNELS, LOCATOR_CHANNELS
from maxfac.simulation.tooth.shapes import scanned_molar, training_shapes
from maxfac.training.runs import Preset, Run
from maxfac.training.tooth.batches import LESION_MM, LOCATOR_MM, batches_of, lesion_patch, locator_patch

_WIDTHS: dict[str, dict[str, Any]] = {
    "narrow": {"encoder": [[8, 8], [24, 24], [48, 48], [64, 64]], "decoder": [48, 24, 8]},
    "wide": {"encoder": [[16, 16], [32, 32], [64, 64], [96, 96]], "decoder": [64, 32, 16]},
}
_SIZES = {"locator": [(2, 48)], "lesion": [(2, 48), (3, 40), (3, 40)]}
_NETWORKS = {
    "locator": (1, locator_patch, LOCATOR_MM, LOCATOR_CHANNELS),
    "lesion": (2, lesion_patch, LESION_MM, LESION_CHANNELS),
}

SOURCES = [
    ("Numbered teeth, model-labelled by ToothSeg", "github.com/ainem-m/segmentation_w_mps", "Apache-2.0, CC BY 4.0"),
    ("BodyParts3D teeth", "Database Center for Life Science", "CC BY-SA 2.1 JP"),
    ("Micro-CT of a sound molar", "Seg3DData, SCI Institute", "MIT"),
]


def train_network(run: Run, data: Path) -> None:
    """The run's `real_share` is the share of teeth that have the scanned molar's shape, pulp and enamel."""
    inputs, patch, spacing_mm, channels = _NETWORKS[run.network]
    if run.preset not in _WIDTHS or not 0 <= run.real_share < 1:
        raise MaxFacError("The resorption networks have the narrow and wide presets, and a real share below 1.")
    widths, wide = _WIDTHS[run.preset], run.preset == "wide"
    preset = Preset(
        "unet",
        widths | {"outputs": len(channels), "inputs": inputs},
        "dice+bce",
        3e-3,
        2,
        weight_decay=0.05,
        optimiser="muon",
        settled_share=1.0 if run.start else 0.7,  # two patches make batch statistics noisy
        echoes=3 if wide else 1,
    )
    network, entry = run.begin(preset, **(widths if wide else {}))
    shapes = training_shapes(data, run.seed)
    shapes += [scanned_molar(data)] * round(len(shapes) * run.real_share / (1 - run.real_share))
    entry |= {"spacing_mm": [spacing_mm] * 3, "channels": channels}
    run.finish(network, entry, preset, batches_of(patch, shapes, _SIZES[run.network]), SOURCES, " --data DATA")
