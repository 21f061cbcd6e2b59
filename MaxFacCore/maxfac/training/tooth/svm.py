"""The paper's classifier, trained on labelled teeth and scored on each patient in turn."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.jobs.ecr import paper
from maxfac.jobs.ecr.visit import Visit
from maxfac.jobs.texture.features import FEATURES
from maxfac.networks.models import save_part
from maxfac.planning.tables import as_text
from maxfac.training.runs import card_header
from maxfac.training.tooth.cases import open_cases
from maxfac.training.tooth.histograms import histograms

RADII = (2, 5, 7, 9)
SCORES = ("dice", "precision", "recall", "lesion_precision", "lesion_recall")
_MARGIN_MM = 5 * paper.VOXEL_MM
_MOST_SAMPLES = 50_000
"""From one scan. Three parameters need no more."""

type Scores = dict[str, dict[str, list[float]]]
"""By radius and name: the mean over the scans, and the standard deviation."""


@dataclass(frozen=True)
class _Case:
    """`lesion` and the features have one row for each voxel of the tooth."""

    patient: int
    grid: Grid
    tooth: np.ndarray
    lesion: np.ndarray
    taught: np.ndarray
    """The rows to train on: those within the lesion's box and its margin."""
    by_radius: dict[int, np.ndarray]
    every_feature: np.ndarray
    """Of the taught rows."""


def train_svm(cases: Path, folder: Path, radius: int = paper.RADIUS) -> Scores:
    """Write `svm.json` and `histograms.png` into a model folder. There are scores only with two patients or more."""
    if (folder / "svm.json").exists():
        raise MaxFacError("The model folder already has an SVM. Choose another folder.")
    pairs = ((n, *files) for n, patient in enumerate(open_cases(cases)) for files in patient)
    command = f"maxfac train ecr -o {folder.name} --network svm --cases CASES --radius {radius}"
    return fit_svm(pairs, folder, command, radius)


def fit_svm(pairs: Iterable[tuple[int, Any, Any]], folder: Path, command: str, radius: int = paper.RADIUS) -> Scores:
    """From each patient's number, scan and labels."""
    visits = ((patient, Visit(scan, labels)) for patient, scan, labels in pairs)
    every = [_case(patient, visit, radius) for patient, visit in visits if visit.lesion.any()]
    if not every:
        raise MaxFacError("No case has a lesion. Label it 1, or 1 and 2.")
    patients, scores = {case.patient for case in every}, {}
    for size in RADII if len(patients) > 1 else ():
        fitted = {left: _fit([case for case in every if case.patient != left], size) for left in patients}
        rows = np.array([_scores(fitted[case.patient], case, size) for case in every])
        scores[str(size)] = dict(zip(SCORES, np.c_[rows.mean(axis=0), rows.std(axis=0)].round(3).tolist(), strict=True))

    lesion = np.concatenate([case.lesion[case.taught] for case in every])
    with replacing(folder / "histograms.png") as scratch:
        histograms(np.vstack([case.every_feature for case in every]), lesion, list(FEATURES.values())).save(scratch)
    entry = {
        "kind": "svm",
        "training": [{"command": command, "patients": len(patients), "scans": len(every)}],
        "leave_one_patient_out": scores,
    }
    data = json.dumps(asdict(_fit(every, radius)), indent=1).encode() + b"\n"
    save_part(folder / "svm.json", data, card_header("ecr", folder, []), entry)
    return scores


def score_table(scores: Scores) -> str:
    if not scores:
        return "Trained. Scores need at least two patients."
    rows = [[size, *(f"{mean:.2f} +- {spread:.2f}" for mean, spread in row.values())] for size, row in scores.items()]
    return as_text((["radius", *SCORES], rows))


def _case(patient: int, visit: Visit, radius: int) -> _Case:
    tooth, near = visit.labels > 0, np.zeros(visit.grid.shape, bool)
    box = bounding_box(visit.lesion, round(_MARGIN_MM / visit.grid.spacing.min()))
    near[box] = True
    taught = np.random.default_rng(0).permutation(np.flatnonzero(near[tooth]))[:_MOST_SAMPLES]
    by_radius = {size: paper.features_of(visit.voxels, tooth, visit.grid, size)[tooth] for size in {*RADII, radius}}
    maps = paper.features_of(visit.voxels, tooth, visit.grid, radius, list(FEATURES), box=box)
    return _Case(patient, visit.grid, tooth, visit.lesion[tooth], taught, by_radius, maps[tooth][taught])


def _fit(cases: list[_Case], radius: int) -> paper.Classifier:
    features = np.vstack([case.by_radius[radius][case.taught] for case in cases]).astype(float)
    scaler = StandardScaler().fit(features)
    svm = LinearSVC(dual=False, class_weight="balanced").fit(
        scaler.transform(features), np.concatenate([case.lesion[case.taught] for case in cases])
    )
    return paper.Classifier(
        radius, scaler.mean_.tolist(), scaler.scale_.tolist(), svm.coef_[0].tolist(), float(svm.intercept_[0])
    )


def _scores(classifier: paper.Classifier, case: _Case, radius: int) -> list[float]:
    """The paper's precision and recall are of both classes, near the lesion. The others are of the cleaned result."""
    raw, found = classifier.is_lesion(case.by_radius[radius]), np.zeros_like(case.tooth)
    found[case.tooth] = raw
    weighted = precision_recall_fscore_support(
        case.lesion[case.taught], raw[case.taught], average="weighted", zero_division=0
    )
    cleaned = paper.cleaned(found, case.grid)[case.tooth]
    hits = np.count_nonzero(cleaned & case.lesion)
    return [
        2 * hits / (cleaned.sum() + case.lesion.sum()),
        *weighted[:2],
        hits / max(cleaned.sum(), 1),
        hits / case.lesion.sum(),
    ]
