"""The values that options may take. The command line and the panels read them without importing torch."""

from numbers import Real
from typing import NamedTuple

from maxfac.errors import MaxFacError

CHOICES = {
    "device": ("auto", "cpu", "cuda", "mps"),
    "precision": ("auto", "fp32"),
    "approach": ("unilateral", "bilateral"),
    "side": ("auto", "left", "right"),
    "postprocess": ("none", "paper"),
    "structure": ("mandible", "bone", "dental"),
    "resolution": ("auto", "scan"),
    "method": ("network", "paper"),
    "engine": ("maxfac", "itk"),
    "pulp": ("auto", "d", "p"),
    "maps": ("paper", "all"),
}
"""The first of each is the default."""


class Range(NamedTuple):
    default: float
    least: float
    most: float


NUMBERS = {
    "cutoff": Range(0.7, 0.01, 0.99),
    "radius": Range(5, 1, 15),
    "bins": Range(16, 2, 256),
    "proximal_mm": Range(70, 0, 200),
    "distal_mm": Range(70, 0, 200),
    "implant_diameter_mm": Range(4, 1, 10),
    "implant_length_mm": Range(10, 1, 30),
    "ends_mm": Range(0, 0, 1000),
}


def check_choices(**options: object) -> None:
    for name, value in options.items():
        if name in NUMBERS:
            _, least, most = NUMBERS[name]
            if not (isinstance(value, Real) and least <= float(value) <= most):
                raise MaxFacError(f"{name} is {value!r}, but must be a number from {least} to {most}.")
        elif name not in CHOICES:
            raise TypeError(f"There is no option {name!r}.")
        elif value not in CHOICES[name]:
            raise MaxFacError(f"{name} is {value!r}, but must be one of: {', '.join(CHOICES[name])}.")
