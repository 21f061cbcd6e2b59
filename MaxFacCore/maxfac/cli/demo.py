"""`maxfac demo`: every job, on a scan that is simulated on the spot."""

import argparse
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands
from maxfac.cli.segment import save_result


def register(commands: Commands) -> None:
    parser = commands.add_parser("demo", help="run every job on a simulated scan")
    parser.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help="default: %(default)s")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    import SimpleITK as sitk

    from maxfac.imaging.picture import picture
    from maxfac.simulation.leg.render import Findings
    from maxfac.simulation.leg.scans import simulate_legs

    folder = options.output
    folder.mkdir(parents=True, exist_ok=True)
    print("Simulating a CT angiogram of two legs")
    scan, truth = simulate_legs(findings=Findings(contrast=True))
    sitk.WriteImage(scan, str(folder / "legs.nrrd"))
    labels = maxfac.fibula(scan)
    save_result(labels, folder / "fibula.seg.nrrd", folder)
    picture(scan, labels).save(folder / "fibula.png")
    dice = " and ".join(f"{scores['dice']:.3f}" for scores in maxfac.compare(labels, truth).values())
    print(f"Dice against the simulated truth: {dice}\nScan, labels, surfaces and a picture are in {folder}")
