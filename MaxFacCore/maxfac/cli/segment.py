"""`maxfac mandible`, `maxfac bone` and `maxfac fibula`: a scan in; labels and surfaces out."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import maxfac
from maxfac.choices import NUMBERS
from maxfac.cli.options import Commands, add_choice, add_hardware
from maxfac.errors import MaxFacError

if TYPE_CHECKING:
    import SimpleITK as sitk


def register(commands: Commands) -> None:
    text = "segment the mandible (1) and the lower teeth (2) in a cone-beam CT or a head CT"
    parser = _add_job(commands, "mandible", text, ("prior",))
    parser.add_argument("--prior", type=Path, metavar="FILE", help="from maxfac mean-shape (default: the model's)")

    text = "segment all bone and teeth (1) in a cone-beam CT or a head CT"
    parser = _add_job(commands, "bone", text, ("cutoff", "resolution"))
    text = "the probability above which a voxel is bone (default: %(default)s)"
    parser.add_argument("--cutoff", type=float, default=NUMBERS["cutoff"].default, help=text)
    add_choice(parser, "resolution", "auto averages voxels finer than 0.4 mm; scan keeps them")

    text = "segment the left (1) and right (2) fibula in a leg CT"
    parser = _add_job(commands, "fibula", text, ("approach", "side", "postprocess"))
    add_choice(parser, "approach", "find each leg's fibula on its own, or both at once")
    add_choice(parser, "side", "the side of a single leg, if its anatomy leaves that unclear")
    add_choice(parser, "postprocess", "paper erodes and smooths, which shrinks the bone")


def _add_job(commands: Commands, job: str, text: str, own: tuple[str, ...]) -> argparse.ArgumentParser:
    """`own` names the options that the caller adds."""
    parser = commands.add_parser(job, help=text)
    parser.add_argument("scan", type=Path, metavar="SCAN", help="NIfTI, NRRD, MetaImage or a DICOM folder")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="LABELS", help=".nii.gz, .nrrd or .seg.nrrd"
    )
    parser.add_argument("--stl", type=Path, metavar="DIR", help="also write one STL file per structure, in LPS")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder (default: the shipped model)")
    parser.add_argument(
        "--roi", type=_corners, metavar="L,P,S,L,P,S", help="keep to the box between two corners, in mm"
    )
    add_hardware(parser)
    parser.set_defaults(run=_run, job=job, passed=("model", "roi", "device", "precision", *own))
    return parser


def _corners(text: str) -> list[list[float]]:
    try:
        l1, p1, s1, l2, p2, s2 = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("give six numbers, such as --roi=-80,-60,0,80,60,400") from None
    return [[l1, p1, s1], [l2, p2, s2]]


def _run(options: argparse.Namespace) -> None:
    from maxfac.imaging.files import check_label_path

    check_label_path(options.output)
    if options.output.exists() and options.scan.exists() and options.output.samefile(options.scan):
        raise MaxFacError("The output would overwrite the scan. Give it another name.")
    scan = maxfac.read_scan(options.scan)
    check_label_path(options.output, scan)
    labels = getattr(maxfac, options.job)(scan, **{name: getattr(options, name) for name in options.passed})
    save_result(labels, options.output, options.stl)


def save_result(labels: sitk.Image, output: Path, stl: Path | None) -> None:
    """Write the labels, and surfaces that are named after them, and print what was found."""
    from maxfac.imaging.files import write_labels
    from maxfac.imaging.labels import Record, masks_of

    grid, masks = masks_of(labels)
    if stl:
        from maxfac.imaging.surfaces import surface_of, write_surface

        stem = output.name.removesuffix(".gz").rpartition(".")[0].removesuffix(".seg")
        for structure, mask in masks.items():
            write_surface(surface_of(mask, grid), stl / f"{stem}_{structure.key}.stl")
    write_labels(labels, output)
    for structure, mask in masks.items():
        print(f"{structure.name}: label {structure.value}, {mask.sum() * grid.voxel_mm3 / 1000:.1f} ml")
    record = Record.of(labels)
    print(f"Model {record.model}, on {record.device}")
