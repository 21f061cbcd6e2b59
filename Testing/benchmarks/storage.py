"""The table "The same patient, stored otherwise" in docs/accuracy.md: `python -m benchmarks.storage [JOB ...]`."""

import logging
import sys
from collections import defaultdict

import numpy as np
import SimpleITK as sitk

import maxfac
from maxfac.simulation.leg.scans import simulate_legs
from scans import oblique, same_part, simulated_head
from teeth import simulated_tooth

PARTS = {
    "mandible": {"Mandible": [1], "Lower teeth": [2]},
    "bone": {"All bone": [1]},
    "fibula": {"Fibulas": [1, 2]},
    "ecr": {"Tooth": [1, 2, 3, 4], "Pulp": [3], "Lesion": [1, 2]},
}
TURNS = [(11, 8, 14.6), (-16, 9, -8), (5, -12, -15)]
"""Each is 20 degrees in all."""


def scan_for(job, seed):
    if job == "fibula":
        return simulate_legs(seed=seed)[0]
    if job == "ecr":
        return simulated_tooth(seed=seed + 2, calcified=seed != 1)[0]
    field = {"pixel_mm": 0.3, "width_mm": 60, "height_mm": 50, "centre": (20 - 20 * seed, -22, -5)}
    return simulated_head(seed=seed + 1, restored=0.3, **field).scan


def rows(job):
    options = {"point": (0, 0, 0), "with_tooth": True} if job == "ecr" else {}
    dices = defaultdict(list)
    for seed, turn in enumerate(TURNS):
        scan = scan_for(job, seed)
        stored = scan, sitk.ConstantPad(scan, (3, 3, 3), (0, 0, 0), -3024), oblique(scan, turn)
        try:
            plain, *others = (getattr(maxfac, job)(image, **options) for image in stored)
        except maxfac.MaxFacError as error:
            print(f"scan {seed} refused: {error}")
            continue
        for name, values in PARTS[job].items():
            dices[name].append([same_part(other, plain, values) for other in others])
    for name, table in dices.items():
        print(f"| {name} |", *(f"{own.mean():.3f} ({own.min():.3f}) |" for own in np.transpose(table)), flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for job in sys.argv[1:] or PARTS:
        rows(job)
