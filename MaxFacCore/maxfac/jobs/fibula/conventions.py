"""What training and inference must agree on."""

from typing import TypeVar

CHANNELS = ("fibula", "tibia")
"""The outputs of every network. The tibia only serves to recognise a fibula and to tell its side."""

_Values = TypeVar("_Values")


def scale_hu(hu: _Values) -> _Values:
    """The paper's scaling of an array or tensor: -1024 to 3071 HU becomes 0 to 1."""
    return (hu.clip(-1024, 3071) + 1024) / 4095  # type: ignore[attr-defined]
