"""Five corrected cases from a scanner that a model handles badly: `python -m benchmarks.adaptation JOB`."""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

import maxfac
from maxfac.planning.tables import as_text, score_table
from maxfac.simulation.head.assembly import Parts
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.scans import Protocol, simulate_head
from maxfac.simulation.scanner import Scanner
from scans import overlap, voxels, with_voxels

DATA = Path(__file__).resolve().parents[3] / "shared/data/head"
CORRECTED = OTHERS = 5


def poor_scan(parts, number):
    """A low-dose cone beam with a third of the usual bone contrast, rings, and coarse noise."""
    rng = np.random.default_rng([11, number])
    jaw = number if number < CORRECTED else CORRECTED + number % (len(parts.jaws) - CORRECTED)
    protocol = Protocol(Scanner(0.6, 0.6, blur_mm=0.45, noise_hu=30), width_mm=150, height_mm=96, centre=(0, 2, 8))
    head = simulate_head(parts.anatomy(rng, jaw), Findings(restored=0.1), protocol, rng)
    hu = voxels(head.scan).astype(np.float32)
    y, x = np.indices(hu.shape[1:]) - len(hu[0]) / 2
    rings = rng.normal(0, 35, len(y))[(np.hypot(x, y) / 2).astype(int)]
    noise = ndimage.gaussian_filter(rng.standard_normal(hu.shape, np.float32), 0.8)
    seen = hu - 0.67 * (hu - 60).clip(0, 2200) + (hu > -1020) * (rings + 55 * noise / noise.std())
    return with_voxels(head.scan, seen.astype(np.int16)), head


def error(job, scan, truth, model):
    try:
        found = voxels(getattr(maxfac, job)(scan, model=model)) > 0
    except maxfac.MaxFacError:
        return 1.0
    return 1 - overlap(found, voxels(truth) > 0)


def main(job, folder):
    parts = Parts.read(DATA / "shapes", held_out=True)
    scans = (poor_scan(parts, number) for number in range(CORRECTED + OTHERS))
    cases = [(scan, getattr(head, f"{job}_labels")) for scan, head in scans]
    for case in cases[:CORRECTED]:
        maxfac.add_case(*case, folder / "set", job=job)
    logging.disable(logging.WARNING)
    before = [error(job, *case, None) for case in cases[CORRECTED:]]
    print("1 - Dice, shipped:", np.round(before, 3), f"mean {np.mean(before):.3f}", flush=True)
    start = time.perf_counter()
    print(as_text(score_table(maxfac.train(job, folder / "set", folder / "model"))))
    print(f"Trained and scored in {time.perf_counter() - start:.0f} s")
    after = [error(job, *case, folder / "model") for case in cases[CORRECTED:]]
    print("1 - Dice, fine-tuned:", np.round(after, 3), f"mean {np.mean(after):.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
