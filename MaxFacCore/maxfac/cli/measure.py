"""`maxfac measure`: figures from labels, as JSON."""

import argparse
import json
from pathlib import Path
from typing import Any

import maxfac
from maxfac.choices import NUMBERS
from maxfac.cli.options import Commands, add_choice, add_point

_FIBULA_SETTINGS = {
    "proximal_mm": "fibula to leave at the knee",
    "distal_mm": "fibula to leave at the ankle",
    "implant_diameter_mm": "the implant's diameter",
    "implant_length_mm": "the implant's length",
}


def register(commands: Commands) -> None:
    jobs = commands.add_parser("measure", help="print a result's measures as JSON").add_subparsers(
        required=True, dest="job"
    )
    parser = jobs.add_parser("ecr", help="a resorption lesion's size, spread and suggested grade")
    parser.add_argument("labels", type=Path, metavar="LABELS", help="from maxfac ecr --with-tooth")
    add_point(parser, "junction", "where the enamel ends, next to the lesion")
    add_point(parser, "crest", "the top of the bone, next to the lesion")
    add_choice(parser, "pulp", "the grade's last letter; auto is p within 0.25 mm of the canal")
    parser.set_defaults(run=_ecr)

    parser = jobs.add_parser("fibula", help="each fibula's lengths and sections, and where an implant fits")
    parser.add_argument("labels", type=Path, metavar="LABELS", help="1 is the left fibula and 2 the right")
    parser.add_argument("--scan", type=Path, metavar="SCAN", help="adds the cortex's thickness")
    add_fibula_settings(parser)
    parser.add_argument(
        "--files", type=Path, metavar="DIR", help="also write the tables, the plot and the usable parts"
    )
    parser.set_defaults(run=_fibula)


def add_fibula_settings(parser: argparse.ArgumentParser) -> None:
    for name, text in _FIBULA_SETTINGS.items():
        text += f" (default: {NUMBERS[name].default:g})"
        parser.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="MM", help=text)


def fibula_settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _FIBULA_SETTINGS if (value := getattr(options, name)) is not None}


def _fibula(options: argparse.Namespace) -> None:
    settings = fibula_settings(options)
    print(
        json.dumps(maxfac.measure_fibula(options.labels, scan=options.scan, files=options.files, **settings), indent=2)
    )


def _ecr(options: argparse.Namespace) -> None:
    found = maxfac.measure_ecr(options.labels, junction=options.junction, crest=options.crest, pulp=options.pulp)
    print(json.dumps(found, indent=2))
