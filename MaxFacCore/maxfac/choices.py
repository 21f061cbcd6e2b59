"""The values that options may take. The command line and the panels read them without importing torch."""

from maxfac.errors import MaxFacError

CHOICES = {
    "device": ("auto", "cpu", "cuda", "mps"),
    "precision": ("auto", "fp32"),
    "approach": ("unilateral", "bilateral"),
    "side": ("auto", "left", "right"),
    "postprocess": ("none", "paper"),
}
"""The first of each is the default."""


def check_choices(**options: str) -> None:
    for name, value in options.items():
        if name not in CHOICES:
            raise TypeError(f"There is no option {name!r}.")
        if value not in CHOICES[name]:
            raise MaxFacError(f"{name} is {value!r}, but must be one of: {', '.join(CHOICES[name])}.")
