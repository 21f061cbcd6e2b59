"""What training and inference must agree on."""

from maxfac.imaging.scan import BRIGHTEST_HU, DARKEST_HU

CHANNELS = ("fibula", "tibia")
"""The outputs of every network. The tibia only serves to recognise a fibula and to tell its side."""


def scale_hu[Values](hu: Values) -> Values:
    """The paper's scaling of an array or tensor: -1024 to 3071 HU becomes 0 to 1."""
    clipped = hu.clip(DARKEST_HU, BRIGHTEST_HU)  # type: ignore[attr-defined]
    return (clipped - DARKEST_HU) / (BRIGHTEST_HU - DARKEST_HU)
