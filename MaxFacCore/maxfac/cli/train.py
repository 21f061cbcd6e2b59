"""`maxfac train`: one network into a model folder. Repeating an interrupted command resumes it."""

import argparse
from pathlib import Path

from maxfac.cli.options import Commands, add_hardware


def register(commands: Commands) -> None:
    parser = commands.add_parser("train", help="train a network into a model folder")
    parser.add_argument("job", choices=["fibula"])
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the public shapes and scans")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--network", choices=["fine", "bilateral", "unilateral"], required=True)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--preset", choices=["narrow", "paper"], default="narrow")
    parser.add_argument("--loss", choices=["dice", "dice+bce"], help="default: the preset's")
    parser.add_argument("--rate", type=float, help="the peak learning rate (default: the preset's)")
    parser.add_argument("--real-share", type=float, default=0.12, metavar="SHARE", help="of patches from real legs")
    parser.add_argument("--start", type=Path, metavar="WEIGHTS", help="a .safetensors file in a model folder")
    parser.add_argument("--seed", type=int, default=0)
    add_hardware(parser)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from maxfac.training.fibula.recipe import train_network

    passed = ("steps", "preset", "loss", "rate", "real_share", "start", "seed", "device", "precision")
    train_network(
        options.network,
        options.data,
        options.output,
        **{name: getattr(options, name) for name in passed},
        report=lambda step, loss: print(f"step {step} of {options.steps}: loss {loss:.4f}", flush=True),
    )
