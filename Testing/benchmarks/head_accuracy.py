"""The head tables in docs/accuracy.md: `python -m benchmarks.head_accuracy [--ablations MODEL ...]`."""

import argparse
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import maxfac
from maxfac.imaging.grid import Grid, bounding_box, resample
from maxfac.imaging.masks import distance_to
from maxfac.imaging.metrics import score
from maxfac.simulation.head.assembly import Parts
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.scans import Protocol, simulate_head
from maxfac.simulation.scanner import Scanner
from maxfac.simulation.xray import Beam
from scans import jaw_dice, voxels

DATA = Path(__file__).resolve().parents[3] / "shared/data/head"
NEAR_MM = 3
COMPARED = 4
"""The methods are compared on this many heads. SASeg is also scored on all."""


def heavy_metal_head(parts, number):
    """Closed bite, braces, and metal in half the teeth; every third head has a plate too."""
    rng = np.random.default_rng([7, number])
    scanner = Scanner(pixel_mm=0.3, slice_mm=0.3, blur_mm=0.3, noise_hu=60, shading_hu=60)
    beam = Beam(scatter=0.1, photons=2000, hardening=0.5, streaks=1.0, truncation=0.5)
    protocol = Protocol(scanner, beam, 150, 102, (0, 2, 8), tuple(rng.normal(0, [4, 2, 2])))
    findings = Findings(missing_upper=0.05, missing_lower=0.05, restored=0.55, braces=True, plates=number % 3 == 0)
    return simulate_head(parts.anatomy(rng, number), findings, protocol, rng)


def best_threshold(hu, truth):
    """The one with the highest Dice, which only the truth can tell."""
    levels = np.arange(0, 1500, 10)
    inside, every = (np.histogram(values, [*levels, np.inf])[0][::-1].cumsum()[::-1] for values in (hu[truth], hu))
    return levels[np.argmax(inside / (every + truth.sum()))]


def snake(scan, threshold):
    """Region competition from seeds in certain bone, as in ITK-SNAP, at twice the voxel size."""
    small = sitk.Cast(sitk.BinShrink(scan, [2] * 3), sitk.sitkFloat32)
    seeds = sitk.SignedMaurerDistanceMap(small > 1.5 * threshold, squaredDistance=False) - 0.5
    speed = sitk.Clamp(small, lowerBound=threshold - 300.0, upperBound=threshold + 300.0) / 300
    level = sitk.ThresholdSegmentationLevelSet(
        seeds, sitk.Cast(speed, sitk.sitkFloat32), threshold / 300, 99, 0.005, 1, 0.3, 40
    )
    return resample(level, Grid.of(scan), None) < 0


def baselines(head):
    """Neither can tell the mandible from other bone, so for that they are given the space within 3 mm of it."""
    hu, solid = voxels(head.scan), head.jaw | head.teeth
    threshold, box = best_threshold(hu, head.bone), bounding_box(solid, 12)
    near = np.zeros_like(solid)
    near[box] = distance_to(solid[box], head.grid.part(box)) < NEAR_MM
    grown = snake(head.scan, float(threshold))
    yield "Bone, best threshold", hu > threshold, head.bone
    yield "Bone, snake", grown, head.bone
    yield "Mandible with teeth, best threshold", near & (hu > best_threshold(hu[near], solid[near])), solid
    yield "Mandible with teeth, snake", near & grown, solid


def mandibles(head, model):
    labels, name = voxels(maxfac.mandible(head.scan, model=model, precision="fp32")), model.name if model else "SASeg"
    yield f"Mandible, {name}", labels == 1, head.jaw & ~head.teeth
    yield f"Lower teeth, {name}", labels == 2, head.teeth
    yield f"Mandible with teeth, {name}", labels > 0, head.jaw | head.teeth


def bones(head):
    yield "Bone, MS-D", voxels(maxfac.bone(head.scan, precision="fp32")) > 0, head.bone


def scores(head, comparisons):
    return {name: astuple(score(mask, truth, head.grid)) for name, mask, truth in comparisons}


def print_table(heads):
    rows = defaultdict(list)
    for name, values in (item for head in heads for item in head.items()):
        rows[name].append(values)
    for name, values in sorted(rows.items()):
        (dice, asd, hd95), worst = np.mean(values, axis=0), np.min(values, axis=0)[0]
        print(f"| {name} | {dice:.3f} | {asd:.2f} | {hd95:.2f} | {worst:.3f} |")


def radiotherapy():
    dices = []
    for path in sorted(DATA.glob("check/openkbp/*[0-9].nii.gz")):
        reference = sitk.ReadImage(path.with_name(path.name.replace(".nii", "_label.nii")))
        dices.append(jaw_dice(maxfac.mandible(path, precision="fp32"), reference))
    print(f"OpenKBP, {len(dices)} scans: mean Dice {np.mean(dices):.3f}, from {min(dices):.3f} to {max(dices):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ablations", type=Path, nargs="+", default=[], help="further mandible models to score")
    ablations = parser.parse_args().ablations
    radiotherapy()
    parts, shipped, others = Parts.read(DATA / "shapes", held_out=True), [], []
    for number in (number for number, jaw in enumerate(parts.jaws) if jaw.whole):
        head = heavy_metal_head(parts, number)
        shipped.append(scores(head, mandibles(head, None)))
        if number < COMPARED:
            methods = (baselines(head), bones(head), *(mandibles(head, model) for model in ablations))
            others += [scores(head, method) for method in methods]
    print_table(shipped)
    print(f"The first {COMPARED} heads:")
    print_table(shipped[:COMPARED] + others)
