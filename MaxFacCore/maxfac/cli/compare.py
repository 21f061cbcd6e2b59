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
    parser.add_argument("--deviation", action="store_true", help="add the signed deviation between the surfaces")
    parser.add_argument("--maps", type=Path, metavar="DIR", help="also write the deviation as coloured PLY files")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    passed = {name: getattr(options, name) for name in ("ends_mm", "ignore", "deviation", "maps")}
    scores = maxfac.compare(options.labels, options.reference, **passed)
    print(json.dumps(scores, indent=2))
