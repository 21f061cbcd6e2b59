from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared(checkout):
    """The public scans, shapes and Slicer's widget list, which are too large or not ours to keep in the repository."""
    folder = checkout.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture(scope="session")
def shins():
    """A simulated CT of a short stretch of both legs, and its true labels."""
    from maxfac.simulation.leg.scans import simulate_legs

    return simulate_legs(heights_mm=(100, 200))
