"""From a training set to a new model, scored beside the old one on patients that neither saw."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

import maxfac
from maxfac.atomic import replacing
from maxfac.choices import check_choices
from maxfac.errors import MaxFacError
from maxfac.imaging.files.results import IGNORED
from maxfac.imaging.grid import Grid
from maxfac.jobs.ecr.measures import LESION
from maxfac.networks.cache import new_model_folder, work_folder
from maxfac.networks.models import Model, save_card
from maxfac.progress import Listener, Progress
from maxfac.structures import STRUCTURES
from maxfac.training.learning.fitting import Fitting
from maxfac.training.learning.sets import JOBS, Example, open_set

type Scores = dict[str, dict[str, dict[str, list[float] | None]]]
"""By "old" and "new", structure and measure: the mean and the standard deviation over the scans."""

_HELD_SHARE = 0.2
_MEASURES = ("dice", "asd_mm", "hd95_mm", "mad_mm")


def train(
    job: str,
    cases: str | Path,
    output: str | Path,
    *,
    start: str | Path | None = None,
    afresh: bool = False,
    leave_out: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    progress: Listener | None = None,
) -> dict[str, Any]:
    """Fine-tune the shipped model or `start` on a training set, or with `afresh` train its like from nothing.

    `output` is a new folder, or a name for the model list. Calling it again resumes it. With `leave_out`, the scores
    are from leaving out that many patients at a time. See docs/learning.md.
    """
    check_choices(device=device, precision=precision)
    if job not in JOBS or any(count is not None and count < 1 for count in (leave_out, steps)):
        raise MaxFacError(f"The job must be one of {', '.join(JOBS)}, and the steps and patients at least 1.")
    old, folder, whole = Model.open(job, start), new_model_folder(output), Progress(progress)
    whole.part(0, 0, "Reading the cases")
    examples = open_set(Path(cases), job)
    rounds = _rounds(examples, set(old.card.get("learned_from", [])), leave_out)
    settings = [old.identity, afresh, leave_out, steps, seed, [[one.patient, one.key] for one in examples]]
    work = _resumed(work_folder(folder), settings)
    fitting = Fitting(old, afresh, steps, seed, device, precision, work / "cases")

    rows: dict[str, list[dict[str, Any]]] = {"old": [], "new": []}
    for n, tested in enumerate(rounds):
        title = f"Training {n + 1} of {len(rounds)}" if leave_out else "Training"
        step, made = whole.part(n / len(rounds), (n + 1) / len(rounds), title), work / f"model-{n}"
        used = [one for one in examples if one not in tested]
        fitting.fit(made, *_split(used), step.part(0, 0.9))
        step.part(0.9, 1, "Scoring")
        for one in tested:
            for name, model in (("old", old.folder), ("new", made)):
                rows[name].append(_scored(job, *one.read(), {"model": model, "device": device, "precision": precision}))

    scores = {name: _averaged(own) for name, own in rows.items()}
    learned = {"scores": scores, "scored_scans": len(rows["new"]), "leave_out": leave_out}
    seen = sorted({one.digest for one in used} | set([] if afresh else old.card.get("learned_from", [])))
    sources = [*old.card.get("sources", []), {"data": f"{len(used)} corrected cases", "credit": "", "licence": ""}]
    save_card(
        made, Model.open(job, made).card | learned | {"name": folder.name, "learned_from": seen, "sources": sources}
    )
    with replacing(new_model_folder(output)) as scratch:
        made.rename(scratch)
    shutil.rmtree(work)
    whole.part(1, 1, "Done")
    return {"folder": str(folder), **learned}


def _rounds(examples: list[Example], seen: set[str], leave_out: int | None) -> list[list[Example]]:
    """The scans to score after each training. After leaving each group out, the last training leaves out nobody."""
    patients = _patients(examples)
    if len({one.digest for one in examples}) < len(examples):
        raise MaxFacError("The set holds a scan twice, which would be scored after it was learned. Remove one.")
    unseen = [own for own in patients if not any(one.digest in seen for one in own)]
    if len(patients) <= (leave_out or 1) or not unseen:
        raise MaxFacError(
            "Training needs one patient more than are left out for scoring, and one that the old model has not seen. "
            f"The set has {len(patients)}. Add more cases."
        )
    if leave_out:
        groups = [unseen[first : first + leave_out] for first in range(0, len(unseen), leave_out)]
        return [*([one for own in group for one in own] for group in groups), []]
    return [[one for own in unseen[: max(1, round(_HELD_SHARE * len(patients)))] for one in own]]


def _patients(examples: list[Example]) -> list[list[Example]]:
    """In an order that has nothing to do with when they were added."""
    groups = [[one for one in examples if one.patient == number] for number in {one.patient for one in examples}]
    return sorted(groups, key=lambda own: min(one.digest for one in own))


def _split(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and those that say when to stop."""
    patients = _patients(examples)
    count = max(1, round(_HELD_SHARE * len(patients))) if len(patients) > 2 else 0
    watched = [one for own in patients[:count] for one in own]
    return [one for one in examples if one not in watched], watched


def _resumed(work: Path, settings: list[Any]) -> Path:
    """What an earlier run left is of use only if the cases and the settings are the same."""
    file = work / "settings.json"
    if work.exists() and not (file.exists() and json.loads(file.read_bytes()) == settings):
        shutil.rmtree(work)
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(settings), encoding="utf-8")
    return work


def _scored(job: str, scan: sitk.Image, truth: sitk.Image, options: dict[str, Any]) -> dict[str, Any]:
    """Only what was labelled is scored. A refusal has a Dice of 0."""
    true, grid = sitk.GetArrayFromImage(truth), Grid.of(truth)
    ways = {"": options}
    if job == "ecr":
        ways = {
            "lesion": options | {"tooth": truth > 0},
            "lesion by the SVM": options | {"tooth": truth > 0, "method": "paper"},
        }
        true = np.where(true == IGNORED, true, np.isin(true, LESION))
    found: dict[str, Any] = {}
    for way, passed in ways.items():
        try:
            with _quiet():
                labels = sitk.GetArrayFromImage(getattr(maxfac, job)(scan, **passed))
        except MaxFacError:
            labels = np.zeros_like(true)
        labels = np.isin(labels, LESION).view(np.uint8) if job == "ecr" else labels
        scores = maxfac.compare(grid.image(labels), grid.image(true), ignore=IGNORED, deviation=job == "bone")
        found |= {way or one.name.lower(): scores[one.value] for one in STRUCTURES[job] if (true == one.value).any()}
    return found


@contextmanager
def _quiet() -> Iterator[None]:
    """Notices about a scan that is only being scored would puzzle."""
    logger = logging.getLogger("maxfac")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


def _averaged(rows: list[dict[str, Any]]) -> dict[str, dict[str, list[float] | None]]:
    def spread(name: str, measure: str) -> list[float] | None:
        values = [row[name].get(measure) for row in rows if name in row]
        return None if None in values else np.round([np.mean(values), np.std(values)], 3).tolist()

    return {name: {measure: spread(name, measure) for measure in _MEASURES} for row in rows for name in row}
