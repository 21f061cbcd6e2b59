"""`maxfac measure`: figures from labels, as JSON."""

import argparse
import json
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands, add_choice, add_point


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


def _ecr(options: argparse.Namespace) -> None:
    found = maxfac.measure_ecr(options.labels, junction=options.junction, crest=options.crest, pulp=options.pulp)
    print(json.dumps(found, indent=2))
