"""The tables in docs/accuracy.md: `python -m benchmarks.fibula_accuracy [--model DIR] [TABLE ...]`."""

import argparse
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import maxfac
from maxfac.choices import CHOICES
from maxfac.simulation.leg.assembly import assemble_legs
from maxfac.simulation.leg.render import Findings
from maxfac.simulation.leg.scans import simulate_legs
from maxfac.simulation.scanner import Scanner

LEGS = Path(__file__).resolve().parents[3] / "shared/data/leg"
CONDITIONS = {
    "0.8 x 0.8 x 1 mm": (Scanner(), Findings()),
    "Contrast in the arteries": (Scanner(), Findings(contrast=True)),
    "Plate or nail": (Scanner(), Findings(metal_at_mm=90)),
    "1 x 1 x 3 mm, noisy": (Scanner(pixel_mm=1.0, slice_mm=3.0, blur_mm=0.7, noise_hu=35), Findings()),
}


def row(*cells):
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def figures(labels, reference, value, whole_bone):
    """Dice, surface distance and HD95; the volume's ratio; and Dice and distance without 7 cm at each end."""
    ours, theirs = sitk.GetArrayViewFromImage(labels), sitk.GetArrayViewFromImage(reference)
    ratio = np.sum((ours == value) & (theirs != 255)) / np.sum(theirs == value)
    whole = maxfac.compare(labels, reference, ignore=255)[value]
    middle = maxfac.compare(labels, reference, ignore=255, ends_mm=70)[value] if whole_bone else {}
    return [*whole.values(), ratio, middle.get("dice", ""), middle.get("asd_mm", "")]


def real(model):
    runs = [{"approach": approach} for approach in CHOICES["approach"]] + [{"postprocess": "paper"}]
    for name, values in {"visible_human_female": (1, 2), "sts_035": (2,)}.items():
        scan, reference = (sitk.ReadImage(LEGS / f"check/{name}{end}.nii.gz") for end in ("", "_label"))
        for options in runs:
            labels = maxfac.fibula(scan, model=model, **options)
            for value in values:
                row(name, *options.values(), value, *figures(labels, reference, value, len(values) == 2))


def simulated(model):
    """Mean and worst over both sides of every shape that was left out of training."""
    shapes = assemble_legs(LEGS / "shapes", held_out=True)
    for name, (scanner, findings) in CONDITIONS.items():
        rows = []
        for seed, shape in enumerate(shapes):
            heights = (-60, shape.knee_mm + 40)
            scan, truth = simulate_legs(shape, seed=seed, heights_mm=heights, scanner=scanner, findings=findings)
            labels = maxfac.fibula(scan, model=model)
            rows += [figures(labels, truth, value, True) for value in (1, 2)]
        row(name, len(rows), *np.mean(rows, axis=0), "worst", np.min(rows, axis=0)[0], np.max(rows, axis=0)[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["real", "simulated"])
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    row("", "Dice", "ASD mm", "HD95 mm", "Volume ratio", "Middle Dice", "Middle ASD mm")
    for table in options.tables:
        {"real": real, "simulated": simulated}[table](options.model)
