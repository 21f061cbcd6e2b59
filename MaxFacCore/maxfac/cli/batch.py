"""`maxfac batch`: one job on a folder of scans."""

import argparse
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands
from maxfac.cli.progress import terminal_progress
from maxfac.cli.segment import JOBS, add_job_options
from maxfac.errors import MaxFacError

_OF_ONE_SCAN = ("roi", "side", "tooth", "point", "with_tooth")


def register(commands: Commands) -> None:
    choice = commands.add_parser("batch", help="run a job on a folder of scans, with a summary").add_subparsers(
        required=True, dest="job"
    )
    for job, (text, names) in JOBS.items():
        parser, own = choice.add_parser(job, help=text), tuple(name for name in names if name not in _OF_ONE_SCAN)
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="of image files or DICOM series, at any depth")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
        parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster that sees both folders")
        add_job_options(parser, job, own)
        parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    passed = {name: getattr(options, name) for name in ("scheduler", *options.passed)}
    with terminal_progress(logged=True) as progress:
        rows = maxfac.batch(options.job, options.folder, options.output, **passed, progress=progress)
    if failed := sum(row["status"] != "done" for row in rows):
        raise MaxFacError(f"{failed} of {len(rows)} scans failed. summary.csv says which, and why.")
    print(f"Scans done: {len(rows)}. See summary.csv.")
