"""Options that several sub-commands share."""

import argparse
from pathlib import Path

from maxfac.choices import CHOICES

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def add_choice(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(
        f"--{name}", choices=CHOICES[name], default=CHOICES[name][0], help=f"{text} (default: %(default)s)"
    )


def add_hardware(parser: argparse.ArgumentParser) -> None:
    add_choice(parser, "device", "auto takes a GPU that passes a trial run")
    add_choice(parser, "precision", "auto takes bfloat16 where it is faster")


def add_scan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, metavar="SCAN", help="NIfTI, NRRD, MetaImage or DICOM")
    parser.add_argument("--series", metavar="NUMBER", help="of the DICOM series, if there are several; or its UID")


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="LABELS", help=".nii.gz, .nrrd or .seg.nrrd"
    )
    parser.add_argument("--stl", type=Path, metavar="DIR", help="also write one STL file per structure, in LPS")


def add_point(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    def point(given: str) -> list[float]:
        try:
            left, posterior, superior = map(float, given.split(","))
        except ValueError:
            raise argparse.ArgumentTypeError(f"give three numbers, such as --{name}=-12.5,3,40") from None
        return [left, posterior, superior]

    parser.add_argument(f"--{name}", type=point, metavar="L,P,S", help=f"{text}, in mm")
