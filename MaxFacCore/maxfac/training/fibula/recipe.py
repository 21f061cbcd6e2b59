"""Presets, and the training of one fibula network."""

from pathlib import Path

from maxfac.jobs.fibula.conventions import CHANNELS
from maxfac.training.fibula.batches import SPACING_MM, FibulaBatches
from maxfac.training.runs import Preset, Run

_NARROW = {"encoder": [[8, 8], [24, 24], [48, 48], [80, 80]], "decoder": [48, 24, 8], "outputs": len(CHANNELS)}
_WIDE = _NARROW | {"encoder": [[16, 32], [32, 64], [64, 128], [128, 256], [256, 512]], "decoder": [256, 128, 64, 32]}

PRESETS = {
    "narrow": Preset("unet", _NARROW, "dice", 3e-3, 2),
    # The paper's Table 1, Adam and Dice loss. It states no rate, so this is Adam's customary one.
    "paper": Preset("unet", _WIDE, "dice", 1e-3, 2, anneal=False, weight_decay=0),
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


def train_fibula(run: Run, data: Path) -> None:
    """Train the `fine`, `bilateral` or `unilateral` network."""
    preset = PRESETS[run.preset]
    network, entry = run.begin(preset)
    stride = 2 ** len(entry["architecture"]["decoder"])
    batches = FibulaBatches(run.network, data, preset.batch, stride, run.real_share)
    entry |= {"spacing_mm": SPACING_MM[run.network], "channels": CHANNELS}
    run.finish(network, entry, preset, batches, _SOURCES, " --data DATA")
