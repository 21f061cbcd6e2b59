"""MaxFac: bones and tooth lesions, segmented from CT. Research software, not a medical device.

Functions are imported on first use, so that importing the package costs nothing at Slicer's start-up.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from maxfac.errors import MaxFacError, NotFoundError

if TYPE_CHECKING:
    from maxfac.cohorts.batch import batch
    from maxfac.imaging.files.reading import read_scan
    from maxfac.imaging.metrics import compare
    from maxfac.jobs.bone.pipeline import bone
    from maxfac.jobs.dental.pipeline import dental
    from maxfac.jobs.ecr.follow_up import follow
    from maxfac.jobs.ecr.measures import measure_ecr
    from maxfac.jobs.ecr.pipeline import ecr
    from maxfac.jobs.fibula.pipeline import fibula
    from maxfac.jobs.mandible.pipeline import mandible
    from maxfac.jobs.nnunet.pipeline import nnunet
    from maxfac.jobs.texture.pipeline import texture
    from maxfac.networks.installing import download_model, import_model
    from maxfac.planning.fibula import measure_fibula
    from maxfac.planning.planner import planner
    from maxfac.planning.report import report
    from maxfac.simulation.samples import write_sample
    from maxfac.training.learning.learn import train
    from maxfac.training.learning.sets import add_case

__version__ = "0.6.0"
__all__ = [
    "MaxFacError",
    "NotFoundError",
    "add_case",
    "batch",
    "bone",
    "compare",
    "dental",
    "download_model",
    "ecr",
    "fibula",
    "follow",
    "import_model",
    "mandible",
    "measure_ecr",
    "measure_fibula",
    "nnunet",
    "planner",
    "read_scan",
    "report",
    "texture",
    "train",
    "write_sample",
]

_HOMES = {
    "add_case": "training.learning.sets",
    "batch": "cohorts.batch",
    "bone": "jobs.bone.pipeline",
    "compare": "imaging.metrics",
    "dental": "jobs.dental.pipeline",
    "download_model": "networks.installing",
    "ecr": "jobs.ecr.pipeline",
    "fibula": "jobs.fibula.pipeline",
    "follow": "jobs.ecr.follow_up",
    "import_model": "networks.installing",
    "mandible": "jobs.mandible.pipeline",
    "measure_ecr": "jobs.ecr.measures",
    "measure_fibula": "planning.fibula",
    "nnunet": "jobs.nnunet.pipeline",
    "planner": "planning.planner",
    "read_scan": "imaging.files.reading",
    "report": "planning.report",
    "texture": "jobs.texture.pipeline",
    "train": "training.learning.learn",
    "write_sample": "simulation.samples",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'maxfac' has no attribute '{name}'")
    return getattr(import_module(f"maxfac.{_HOMES[name]}"), name)
