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


@pytest.fixture(scope="session")
def head():
    """A simulated cone-beam CT of 0.7 mm with braces, fillings and crowns, and its truth."""
    from scans import simulated_head

    return simulated_head(restored=0.3, braces=True)


@pytest.fixture(scope="session")
def small_field():
    """The same, of the left molars only."""
    from scans import simulated_head

    return simulated_head(restored=0.3, pixel_mm=0.4, width_mm=55, height_mm=45, centre=(20, -20, -5))


@pytest.fixture(scope="session")
def tooth():
    """A simulated small-field scan of a premolar with a partly calcified lesion, and its true labels."""
    from teeth import simulated_tooth

    return simulated_tooth(calcified=True)
