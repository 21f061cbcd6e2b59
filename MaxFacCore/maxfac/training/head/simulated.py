"""Writing simulated heads as cases to train on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from maxfac.simulation.head.assembly import Parts
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.procedural import procedural_head
from maxfac.simulation.head.scans import Protocol, simulate_head
from maxfac.training.head.cases import Case


def simulate_cases(data: Path, folder: Path, seeds: range, report: Callable[[int], None] = lambda seed: None) -> None:
    """One case for each seed. Those that are there already are kept, so a run can be resumed or shared out."""
    parts = Parts.read(data / "head" / "shapes", held_out=False)
    for seed in seeds:
        case = Case(folder / f"simulated_{seed:05}")
        if not case.complete:
            rng = np.random.default_rng(seed)
            anatomy = procedural_head() if rng.random() < 0.06 else parts.anatomy(rng)
            case.save_head(simulate_head(anatomy, Findings.random(rng), Protocol.random(rng), rng, rng.beta(0.6, 0.6)))
        report(seed)
