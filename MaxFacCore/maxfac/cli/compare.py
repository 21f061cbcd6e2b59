"""`maxfac compare`: scores of labels against a reference."""

import argparse
import json
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("compare", help="print Dice and surface distances by label value, as JSON")
    parser.add_argument("labels", type=Path, metavar="LABELS")
    parser.add_argument("reference", type=Path, metavar="REFERENCE")
    parser.add_argument(
        "--ends-mm", type=float, default=0.0, metavar="MM", help="leave out this much at each end of a bone"
    )
    parser.add_argument("--ignore", type=int, metavar="VALUE", help="leave out voxels with this value in the reference")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    scores = maxfac.compare(options.labels, options.reference, ends_mm=options.ends_mm, ignore=options.ignore)
    print(json.dumps(scores, indent=2))
