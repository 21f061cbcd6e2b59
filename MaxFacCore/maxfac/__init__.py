"""MaxFac: bones for maxillofacial surgery, segmented from CT. Research software, not a medical device.

Functions are imported on first use, so that importing the package costs nothing at Slicer's start-up.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from maxfac.errors import MaxFacError, NotFoundError

if TYPE_CHECKING:
    from maxfac.imaging.files import read_scan
    from maxfac.imaging.metrics import compare
    from maxfac.jobs.bone.pipeline import bone
    from maxfac.jobs.fibula.pipeline import fibula
    from maxfac.jobs.mandible.pipeline import mandible

__version__ = "0.2.0"
__all__ = ["MaxFacError", "NotFoundError", "bone", "compare", "fibula", "mandible", "read_scan"]

_HOMES = {
    "bone": "jobs.bone.pipeline",
    "compare": "imaging.metrics",
    "fibula": "jobs.fibula.pipeline",
    "mandible": "jobs.mandible.pipeline",
    "read_scan": "imaging.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'maxfac' has no attribute '{name}'")
    return getattr(import_module(f"maxfac.{_HOMES[name]}"), name)
