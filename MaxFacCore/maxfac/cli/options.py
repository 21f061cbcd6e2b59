"""Options that several sub-commands share."""

import argparse
from typing import TypeAlias

from maxfac.choices import CHOICES

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_choice(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument(
        f"--{name}", choices=CHOICES[name], default=CHOICES[name][0], help=f"{text} (default: %(default)s)"
    )


def add_hardware(parser: argparse.ArgumentParser) -> None:
    add_choice(parser, "device", "auto takes a GPU that passes a trial run")
    add_choice(parser, "precision", "auto takes bfloat16 where it is faster")
