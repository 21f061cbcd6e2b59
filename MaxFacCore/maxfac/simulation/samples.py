"""The demo's scans. They need no data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from maxfac.simulation.head.findings import Findings as HeadFindings
from maxfac.simulation.head.procedural import procedural_head
from maxfac.simulation.head.scans import Protocol, simulate_head
from maxfac.simulation.leg.render import Findings as LegFindings
from maxfac.simulation.leg.scans import simulate_legs


@dataclass(frozen=True)
class Sample:
    name: str
    description: str
    jobs: tuple[str, ...]
    simulate: Callable[[], tuple[sitk.Image, ...]]
    """Returns the scan, and the true labels for each job."""


def _head() -> tuple[sitk.Image, ...]:
    head = simulate_head(
        procedural_head(), HeadFindings(restored=0.3, braces=True), Protocol(), np.random.default_rng(0)
    )
    return head.scan, head.mandible_labels, head.bone_labels


SAMPLES = (
    Sample("head", "a cone-beam CT with braces, fillings and crowns", ("mandible", "bone"), _head),
    Sample(
        "legs", "a CT angiogram of two legs", ("fibula",), lambda: simulate_legs(findings=LegFindings(contrast=True))
    ),
)
