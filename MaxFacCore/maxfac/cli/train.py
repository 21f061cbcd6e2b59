"""`maxfac train`: a model from corrected cases, or one network from the public data.

Repeating an interrupted command resumes it.
"""

import argparse
from dataclasses import fields
from pathlib import Path

import maxfac
from maxfac.cli.options import Commands, add_hardware
from maxfac.cli.progress import terminal_progress
from maxfac.errors import MaxFacError

_DATA = "the public shapes and scans"
_CASES = "labelled heads, from maxfac simulate"


def register(commands: Commands) -> None:
    jobs = commands.add_parser("train", help="train a model on corrected cases, or one network").add_subparsers(
        required=True, dest="job"
    )
    parser = _add_job(jobs, "fibula", ["fine", "bilateral", "unilateral"], 0.12)
    parser.add_argument("--data", type=Path, metavar="DIR", help=_DATA)

    parser = _add_job(jobs, "mandible", ["locator", "saseg"], 0.25)
    parser.add_argument("--data", type=Path, metavar="DIR", help=f"{_DATA}; the locator needs them")
    parser.add_argument("--cases", type=Path, metavar="DIR", help=f"{_CASES}; SASeg needs them")
    parser.add_argument("--prior", type=Path, metavar="FILE", help="from maxfac mean-shape (default: the shipped one)")
    parser.add_argument(
        "--without", action="append", choices=["prior", "recurrence"], default=[], help="leave a part of SASeg out"
    )

    parser = _add_job(jobs, "bone", ["msd"], 0.2)
    parser.add_argument("--cases", type=Path, metavar="DIR", help=_CASES)

    parser = _add_job(jobs, "ecr", ["svm", "locator", "lesion"], 0.08)
    parser.add_argument("--data", type=Path, metavar="DIR", help=f"{_DATA}; the two networks need them")
    parser.add_argument("--cases", type=Path, metavar="DIR", help="PATIENT/VISIT/ folders; the SVM needs them")
    parser.add_argument("--radius", type=int, choices=[2, 5, 7, 9], default=5, help="of the SVM that is kept")


def _add_job(jobs: Commands, job: str, networks: list[str], real_share: float) -> argparse.ArgumentParser:
    parser = jobs.add_parser(job, help=f"train {' or '.join(networks)}")
    parser.add_argument(
        "-o", "--output", dest="folder", type=Path, required=True, metavar="MODEL", help="the new model's folder"
    )
    parser.add_argument("--network", choices=networks, default=networks[0] if len(networks) == 1 else None)
    parser.add_argument("--set", type=Path, metavar="SET", help="corrected cases, to train the whole model on")
    parser.add_argument("--afresh", action="store_true", help="with --set: start from nothing, not from a model")
    parser.add_argument(
        "--leave-out", type=int, metavar="K", help="with --set: score by leaving out K patients in turn"
    )
    parser.add_argument("--preset", choices=["narrow", "wide" if job == "ecr" else "paper"], default="narrow")
    parser.add_argument("--steps", type=int, help="default: the preset's")
    parser.add_argument(
        "--loss", choices=["dice", "bce", "dice+bce", "combo", "dice+bce@0.7"], help="default: the preset's"
    )
    parser.add_argument("--rate", type=float, help="the peak learning rate (default: the preset's)")
    parser.add_argument(
        "--real-share", type=float, default=real_share, metavar="SHARE", help="of patches from real scans (%(default)s)"
    )
    parser.add_argument(
        "--start", type=Path, metavar="WEIGHTS", help="a .safetensors file in a model folder; with --set, a model"
    )
    parser.add_argument("--seed", type=int, default=0)
    add_hardware(parser)
    parser.set_defaults(run=_run)
    return parser


def _learn(options: argparse.Namespace) -> None:
    from maxfac.planning import tables

    if options.loss or options.rate or options.preset != "narrow" or (options.network and options.job != "bone"):
        raise MaxFacError("--set trains the whole model with its own settings. Leave out the network's.")
    passed = ("start", "afresh", "leave_out", "steps", "seed", "device", "precision")
    with terminal_progress(logged=True) as progress:
        learned = maxfac.train(
            options.job,
            options.set,
            options.folder,
            **{name: getattr(options, name) for name in passed},
            progress=progress,
        )
    print(tables.as_text(tables.score_table(learned)))


def _run(options: argparse.Namespace) -> None:
    if options.set:
        _learn(options)
        return
    if options.network is None or options.afresh or options.leave_out:
        raise MaxFacError("Give --set, to train on corrected cases; or --network alone, to train on the public data.")
    needed = "cases" if options.network in ("saseg", "msd", "svm") else "data"
    if getattr(options, needed) is None:
        raise MaxFacError(f"The {options.network} network needs --{needed}.")
    if options.network == "svm":
        from maxfac.training.tooth.svm import score_table, train_svm

        print(score_table(train_svm(options.cases, options.folder, options.radius)))
        return
    from maxfac.training.fibula.recipe import train_fibula
    from maxfac.training.head.recipe import train_locator, train_msd, train_saseg
    from maxfac.training.runs import Run
    from maxfac.training.tooth.recipe import train_network

    given = {field.name: getattr(options, field.name) for field in fields(Run) if field.name != "report"}
    run = Run(**given, report=lambda step, loss: print(f"step {step}: loss {loss:.4f}", flush=True))
    if run.job == "fibula":
        train_fibula(run, options.data)
    elif run.job == "ecr":
        train_network(run, options.data)
    elif run.network == "locator":
        train_locator(run, options.data, options.cases)
    elif run.network == "saseg":
        train_saseg(run, options.cases, options.prior, tuple(options.without))
    else:
        train_msd(run, options.cases)
