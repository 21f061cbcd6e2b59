"""The features' names, in ITK's order, and the settings that they are computed with."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

COOCCURRENCE = {
    "energy": "Energy",
    "entropy": "Entropy",
    "correlation": "Correlation",
    "idm": "Inverse difference moment",
    "inertia": "Inertia",
    "cluster_shade": "Cluster shade",
    "cluster_prominence": "Cluster prominence",
    "haralick_correlation": "Haralick correlation",
}
RUN_LENGTH = {
    "sre": "Short run emphasis",
    "lre": "Long run emphasis",
    "gln": "Grey level non-uniformity",
    "rln": "Run length non-uniformity",
    "lgre": "Low grey level run emphasis",
    "hgre": "High grey level run emphasis",
    "srlge": "Short run low grey level emphasis",
    "srhge": "Short run high grey level emphasis",
    "lrlge": "Long run low grey level emphasis",
    "lrhge": "Long run high grey level emphasis",
}
FEATURES = COOCCURRENCE | RUN_LENGTH


@dataclass(frozen=True)
class Window:
    """Triples are in [z, y, x] order."""

    radius: tuple[int, ...]
    spacing: tuple[float, ...]
    bins: int
    low: float
    high: float
    """Grey values from `low` up to, but not including, `high` are counted."""
    max_run_mm: float | None = None

    @property
    def run_range_mm(self) -> float:
        """Runs are sorted into `bins` lengths up to this one. By default it is just over the window's diagonal."""
        return self.max_run_mm or 1.001 * float(np.linalg.norm(2 * np.multiply(self.radius, self.spacing)))
