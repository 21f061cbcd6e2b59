"""Presets, and the training of the locator, SASeg and MS-D."""

import shutil
from pathlib import Path

import numpy as np
import torch

from maxfac.errors import MaxFacError, NotFoundError
from maxfac.imaging.scan import Scan
from maxfac.jobs.mandible.conventions import CHANNELS, PRIOR_FILE
from maxfac.jobs.mandible.locator import locate
from maxfac.jobs.mandible.prior import Prior
from maxfac.networks.models import SHIPPED, Model, digest
from maxfac.networks.msd import MixedScaleDense
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress
from maxfac.training.head import overviews, slices
from maxfac.training.head.cases import Case, Volume, open_cases
from maxfac.training.runs import Preset, Run
from maxfac.training.trainer import EPOCH_STEPS

_LOCATOR = {"encoder": [[8, 8], [24, 24], [48, 48], [80, 80]], "decoder": [48, 24, 8], "outputs": len(CHANNELS)}
_SASEG = {"widths": [16, 32, 48, 64], "outputs": len(CHANNELS), "prior": [8, 16, 16], "views": 5, "guides": 2}
_PAPER_SASEG = {
    "widths": [64, 128, 160, 352],
    "outputs": len(CHANNELS),
    "prior": [80, 112, 240],
    "views": 1,
    "guides": 0,
}

PRESETS = {
    "locator": {"narrow": Preset("unet", _LOCATOR, "dice+bce", 4e-3, 2)},
    "saseg": {
        "narrow": Preset("saseg", _SASEG, "combo", 3e-3, 10),
        "paper": Preset("saseg", _PAPER_SASEG, "combo", 1e-4, 3, 50 * EPOCH_STEPS, False, 0, patience=5),
    },
    "msd": {
        "narrow": Preset("msd", {"layers": 100}, "dice+bce@0.7", 2e-3, 5, weight_decay=0.01),
        "paper": Preset("msd", {"layers": 100}, "bce", 1e-3, 1, 10 * EPOCH_STEPS, False, 0),
    },
}

_SHAPES = [
    ("Head and neck CT outlines", "Google DeepMind, github.com/google-deepmind/tcia-ct-scan-dataset", "CC BY 4.0"),
    ("Skull, mandible, teeth and canal", "Test file of github.com/gaudot/SlicerDentalSegmentator", "Apache-2.0"),
    ("Numbered teeth, model-labelled by ToothSeg", "github.com/ainem-m/segmentation_w_mps", "Apache-2.0, CC BY 4.0"),
    ("SPL Head and Neck Atlas", "Surgical Planning Laboratory", "3D Slicer licence"),
    ("BodyParts3D teeth", "Database Center for Life Science", "CC BY-SA 2.1 JP"),
    ("Visible Human head CT, model-labelled", "Courtesy of the U.S. National Library of Medicine", "public domain"),
]
_SCANS = [
    ("OpenKBP head CT with mandible outlines", "Babier et al.", "MIT"),
    ("Soft-tissue-Sarcoma leg CT, as scans without a jaw", "Vallières et al., TCIA; cropped by IBSI", "CC BY 3.0"),
]


def train_locator(run: Run, data: Path, cases: Path | None) -> None:
    preset = _preset(run)
    network, entry = run.begin(preset)
    batches = overviews.OverviewBatches(data, _cases(cases) if cases else [], preset.batch, run.real_share)
    entry |= {"spacing_mm": [overviews.SPACING_MM] * 3, "channels": CHANNELS}
    run.finish(network, entry, preset, batches, _SHAPES + _SCANS, " --data DATA" + " --cases CASES" * bool(cases))


def train_saseg(run: Run, cases: Path, prior: Path | None = None, without: tuple[str, ...] = ()) -> None:
    """The model folder must hold a locator already. `without` names parts to leave out: prior, recurrence."""
    preset, located_by = _preset(run), Model.open("mandible", run.folder)
    changes: dict[str, dict[str, object]] = {"prior": {"prior": None}, "recurrence": {"recurrent": False}}
    network, entry = run.begin(preset, **{key: value for part in without for key, value in changes[part].items()})
    source = prior or SHIPPED / "mandible" / PRIOR_FILE
    guided = guided_cases(_cases(cases), Runtime(located_by, run.device, run.precision), source)
    if source.resolve() != (run.folder / PRIOR_FILE).resolve():
        shutil.copyfile(source, run.folder / PRIOR_FILE)

    def batches(some: list[Case]) -> slices.MandibleBatches:
        views, guides = (entry["architecture"][key] for key in ("views", "guides"))
        return slices.MandibleBatches(
            {case: guided[case] for case in some}, views, guides, preset.batch, run.real_share
        )

    held_back = list(guided)[-1:] if preset.patience and len(guided) > 1 else []
    taught = batches([case for case in guided if case not in held_back])
    entry |= {"spacing_mm": [slices.SASEG_MM] * 3, "channels": CHANNELS, "prior_sha256": digest(source)}
    arguments = " --cases CASES" + " --prior PRIOR" * bool(prior) + "".join(f" --without {part}" for part in without)
    run.finish(network, entry, preset, taught, _SHAPES + _SCANS, arguments, batches(held_back) if held_back else None)


def train_msd(run: Run, cases: Path) -> None:
    preset = _preset(run)
    network, entry = run.begin(preset)
    batches = slices.BoneBatches(_cases(cases), preset.batch, run.real_share)
    if isinstance(network, MixedScaleDense) and not run.start:
        network.standardise(torch.cat([batches(np.random.default_rng(n))[0].flatten() for n in range(30)]))
    entry |= {"spacing_mm": [slices.MSD_MM] * 3, "channels": ["bone"]}
    run.finish(network, entry, preset, batches, _SHAPES, " --cases CASES")


def _preset(run: Run) -> Preset:
    if run.preset not in PRESETS[run.network]:
        raise MaxFacError(f"The {run.network} network has no {run.preset} preset.")
    return PRESETS[run.network][run.preset]


def _cases(folder: Path) -> list[Case]:
    if not (cases := open_cases(folder)):
        raise MaxFacError("The cases folder is empty. Fill it with 'maxfac simulate'.")
    return cases


def guided_cases(cases: list[Case], runtime: Runtime, prior: Path) -> dict[Case, Volume]:
    """What the locator makes of each case in which it finds a jaw. That is kept in the case's folder."""
    name = f"guide-{runtime.model.entry('locator')['sha256'][:8]}-{digest(prior)[:8]}.npy"
    mean, guided = Prior.read(prior), {}
    for case in cases:
        if not (case.folder / name).exists():
            try:
                located = locate(Scan(case.hu.grid.image(case.hu.voxels), head=True), None, runtime, mean, Progress())
            except MaxFacError:
                continue
            Volume(located.grid, located.guide.astype(np.float16)).save(case.folder / name)
        guided[case] = Volume.open(case.folder / name)
    if not guided:
        raise NotFoundError("The locator finds no mandible in any case. Train it for longer.")
    return guided
