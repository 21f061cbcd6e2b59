"""The resorption tables in docs/accuracy.md: `python -m benchmarks.ecr_accuracy`."""

import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import maxfac
from benchmarks.tooth_scans import carved_molar, click_in, held_out_shapes, simulated
from scans import overlap

DATA = Path(__file__).resolve().parents[3] / "shared/data"
WAYS = ("network, click", "network, mask", "paper, mask")


def dice(found, truth):
    return overlap(found, truth) if truth.any() else np.nan


def scores(scan, truth, way, seed):
    """Dice of lesion, calcified part, pulp and tooth, and the lesion's volume. A refusal scores nothing."""
    method, given = way.split(", ")
    tooth = {"point": click_in(truth, seed)} if given == "click" else {"tooth": truth > 0}
    true = sitk.GetArrayFromImage(truth)
    try:
        found = sitk.GetArrayFromImage(maxfac.ecr(scan, method=method, with_tooth=True, precision="fp32", **tooth))
    except maxfac.MaxFacError as error:
        print("refused:", error)
        found = np.zeros_like(true)
    parts = [(np.isin(found, values), np.isin(true, values)) for values in ((1, 2), 2, 3, (1, 2, 3, 4))]
    return [*(dice(*part) for part in parts), parts[0][0].sum() * np.prod(scan.GetSpacing())]


def cases():
    shapes = held_out_shapes(DATA)
    for seed in range(30):
        yield "simulated", seed, *simulated(shapes, seed)
    for seed in range(20):
        yield "simulated, sound", seed, *simulated(shapes, seed, lesion=False)
    for seed in range(10):
        yield "real molar, carved", seed, *carved_molar(DATA, seed), None
    yield "real molar, sound", 0, *carved_molar(DATA), None


def scored(some):
    """For each case: its group, what it holds besides a lesion, and each way's scores."""
    logging.disable(logging.WARNING)
    for group, seed, scan, truth, findings in some:
        kind = (
            ""
            if not findings
            else "treated"
            if findings.treated
            else "calcified"
            if findings.calcified and findings.lesion
            else "plain"
        )
        yield group, kind, [scores(scan, truth, way, seed) for way in WAYS]


def report(rows):
    tables = defaultdict(list)
    for group, kind, by_way in rows:
        for name in {group, f"{group} {kind}".strip()}:
            tables[name].append(by_way)
    for name, table in sorted(tables.items()):
        for way, (lesion, *others, mm3) in zip(WAYS, np.transpose(table, (1, 2, 0)), strict=True):
            if "sound" in name:
                text = f"{np.sum(mm3 >= 1)} with 1 mm³ or more, at most {mm3.max():.1f}"
            else:
                text = f"lesion {lesion.mean():.3f}, median {np.median(lesion):.2f}, lowest {lesion.min():.2f}; "
                text += "calcified, pulp, tooth " + " ".join(
                    f"{float(np.ma.filled(np.ma.masked_invalid(one).mean(), np.nan)):.2f}" for one in others
                )
            print(f"{name} ({len(table)}); {way}: {text}")


if __name__ == "__main__":
    report(scored(cases()))
