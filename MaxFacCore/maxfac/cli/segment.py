"""`maxfac mandible`, `bone`, `dental`, `fibula`, `ecr` and `nnunet`: a scan in; labels and surfaces out."""

import argparse
from concurrent.futures import ThreadPoolExecutor, wait
from importlib import import_module
from pathlib import Path

import maxfac
from maxfac.choices import NUMBERS
from maxfac.cli.files import checked_scan, save_result
from maxfac.cli.options import Commands, add_choice, add_hardware, add_outputs, add_point
from maxfac.cli.progress import terminal_progress

_REFUSAL_S = 0.4
"""A file that is refused from its header is refused by then."""


def register(commands: Commands) -> None:
    text = "segment the mandible (1) and the lower teeth (2) in a cone-beam CT or a head CT"
    parser = _add_job(commands, "mandible", text, ("roi", "prior"))
    parser.add_argument("--prior", type=Path, metavar="FILE", help="from maxfac mean-shape (default: the model's)")

    text = "segment all bone and teeth (1) in a cone-beam CT or a head CT"
    parser = _add_job(commands, "bone", text, ("roi", "cutoff", "resolution"))
    text = "the probability above which a voxel is bone (default: %(default)s)"
    parser.add_argument("--cutoff", type=float, default=NUMBERS["cutoff"].default, help=text)
    add_choice(parser, "resolution", "auto averages voxels finer than 0.4 mm; scan keeps them")

    text = "segment skull (1), mandible (2), upper (3) and lower teeth (4) and canal (5) with DentalSegmentator"
    _add_job(commands, "dental", text, ("roi",))

    text = "segment the left (1) and right (2) fibula in a leg CT"
    parser = _add_job(commands, "fibula", text, ("roi", "approach", "side", "postprocess"))
    add_choice(parser, "approach", "find each leg's fibula on its own, or both at once")
    add_choice(parser, "side", "the side of a single leg, if its anatomy leaves that unclear")
    add_choice(parser, "postprocess", "paper erodes and smooths, which shrinks the bone")

    text = "segment resorption in one tooth: radiolucent (1) and calcified (2) lesion, and pulp (3)"
    parser = _add_job(commands, "ecr", text, ("tooth", "point", "method", "with_tooth", "engine"))
    parser.add_argument("--tooth", type=Path, metavar="MASK", help="the tooth's segment")
    add_point(parser, "point", "a place in the tooth")
    add_choice(parser, "method", "paper is the published recipe of texture and SVM")
    parser.add_argument("--with-tooth", action="store_true", help="add the rest of the tooth (4), to measure or follow")
    add_choice(parser, "engine", "what computes the paper's texture")

    text = "run an nnU-Net v2 model as nnU-Net would, without mirroring, and give its own labels"
    parser = _add_job(commands, "nnunet", text, ("folds",))
    parser.add_argument("--folds", nargs="+", metavar="FOLD", help="numbers, or all (default: every numbered fold)")


def _add_job(commands: Commands, job: str, text: str, own: tuple[str, ...]) -> argparse.ArgumentParser:
    """`own` names the job's further options. The caller adds them, except for the region of interest."""
    parser = commands.add_parser(job, help=text)
    parser.add_argument("scan", type=Path, metavar="SCAN", help="NIfTI, NRRD, MetaImage or a DICOM folder")
    add_outputs(parser)
    text = "a model's folder, or the name of an nnU-Net model in maxfac models"
    parser.add_argument("--model", type=Path, required=job == "nnunet", metavar="NAME_OR_FOLDER", help=text)
    if "roi" in own:
        parser.add_argument(
            "--roi", type=_corners, metavar="L,P,S,L,P,S", help="keep to the box between two corners, in mm"
        )
    add_hardware(parser)
    parser.set_defaults(run=_run, job=job, passed=("model", "device", "precision", *own))
    return parser


def _corners(text: str) -> list[list[float]]:
    try:
        l1, p1, s1, l2, p2, s2 = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("give six numbers, such as --roi=-80,-60,0,80,60,400") from None
    return [[l1, p1, s1], [l2, p2, s2]]


def _run(options: argparse.Namespace) -> None:
    import_module("maxfac.imaging.files")  # so that only the reading is timed
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(checked_scan, options)
        if wait([reading], _REFUSAL_S).not_done:
            getattr(maxfac, options.job)  # torch loads while a large scan is unpacked
    reading.result()  # a refusal comes before torch is loaded
    passed = {name: getattr(options, name) for name in options.passed}
    with terminal_progress() as progress:
        labels = getattr(maxfac, options.job)(reading.result(), **passed, progress=progress)
    del reading
    save_result(labels, options.output, options.stl)
