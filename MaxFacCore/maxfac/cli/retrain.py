"""`maxfac retrain`: a shipped model, from the public data. Repeating an interrupted command resumes it."""

import argparse
import math
import re
from pathlib import Path

from maxfac.cli.options import Commands
from maxfac.errors import MaxFacError
from maxfac.training.shipped import RECIPES


def register(commands: Commands) -> None:
    parser = commands.add_parser("retrain", help="train a shipped model again from the public data")
    parser.add_argument("job", choices=RECIPES)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the public shapes and scans")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="gets DIR/JOB and DIR/work")
    parser.add_argument("--scale", type=float, default=1.0, help="of the steps and the simulated cases")
    parser.add_argument("--list", action="store_true", help="only print the commands")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from maxfac.cli import main

    work = options.output / "work" / options.job
    folders = {"DATA": options.data, "WORK": work, "MODEL": options.output / options.job}
    for n, recipe in enumerate(RECIPES[options.job]):
        command = re.sub(
            r"(?:(?<=--steps )|(?<=--count ))\d+", lambda m: str(math.ceil(int(m[0]) * options.scale)), recipe
        )
        print(f"maxfac {command}", flush=True)
        if options.list or (work / f"{n}.done").exists():
            continue
        words = [word.partition("/") for word in command.split()]
        if main([str(folders[first] / rest) if first in folders else first for first, _, rest in words]):
            raise MaxFacError("That step failed. Repeat the command to go on from it.")
        (work / f"{n}.done").touch()
