"""The paper's recipe. Its sizes are voxels of 76 µm, and are held here in millimetres."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import kmeans, vq

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Box, Grid, bounding_box
from maxfac.imaging.masks import distance_to
from maxfac.jobs.texture.engines import ENGINES
from maxfac.jobs.texture.features import Window
from maxfac.networks.models import Model
from maxfac.progress import Progress
from maxfac.structures import CALCIFIED, HARD_TISSUE, RADIOLUCENT

VOXEL_MM = 0.076
RADIUS = 5
FEATURES = ("lgre", "hgre")
_BINS = 16
"""The paper does not say."""
_KERNEL_MM = 6 * VOXEL_MM
"""The width of the ball that erodes and dilates."""


def features_of(
    voxels: np.ndarray,
    tooth: np.ndarray,
    grid: Grid,
    radius: float = RADIUS,
    names: Sequence[str] = FEATURES,
    engine: str = "maxfac",
    progress: Progress | None = None,
    box: Box | None = None,
) -> np.ndarray:
    """[z, y, x, feature] of the scan clipped to the 5th and 95th percentile of the tooth's box, scaled and smoothed.

    With a `box`, they are right only within it.
    """
    low, high = np.nanpercentile(voxels[bounding_box(tooth)], (5, 95))
    if not low < high:
        raise MaxFacError("The scan is blank where the tooth should be. Check that the segment is of this scan.")
    spacing = grid.spacing[::-1]
    smooth = ndimage.gaussian_filter(np.nan_to_num((voxels - low) / (high - low)).clip(0, 1), VOXEL_MM / spacing)
    radii = np.maximum(np.round(radius * VOXEL_MM / spacing), 1).astype(int).tolist()
    wanted = np.zeros_like(tooth) if box else tooth
    if box:
        wider = tuple(slice(max(part.start - r, 0), part.stop + r) for part, r in zip(box, radii, strict=True))
        wanted[wider] = tooth[wider]
    return ENGINES[engine](
        smooth, wanted, Window(tuple(radii), tuple(spacing), _BINS, 0, 1 + 1e-6), names, progress or Progress()
    )


@dataclass(frozen=True)
class Classifier:
    """A linear SVM on standardised features."""

    radius: float
    mean: list[float]
    deviation: list[float]
    weights: list[float]
    bias: float

    @classmethod
    def of(cls, model: Model) -> Classifier:
        try:
            return cls(**json.loads(model.file("svm.json", model.entry("svm")["sha256"]).read_text(encoding="utf-8")))
        except (TypeError, ValueError) as error:
            raise MaxFacError("The model's svm.json does not describe a classifier. Copy the folder again.") from error

    def is_lesion(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) / self.deviation @ self.weights + self.bias > 0


def cleaned(lesion: np.ndarray, grid: Grid) -> np.ndarray:
    """Eroded, reduced to its largest part, and dilated."""
    reach = max(_KERNEL_MM / 2, grid.spacing.min()) + 1e-4
    parts, count = ndimage.label(lesion if lesion.all() else distance_to(~lesion, grid) > reach)
    if not count:
        return np.zeros_like(lesion)
    return lesion & (distance_to(parts == np.bincount(parts.ravel())[1:].argmax() + 1, grid) <= reach)


@dataclass(frozen=True)
class Clusters:
    """k-means of the features within a lesion. The second centre is that of the denser voxels."""

    deviation: np.ndarray
    centres: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, greys: np.ndarray) -> Clusters:
        deviation = features.std(axis=0, dtype=float) + 1e-9
        centres = kmeans(features / deviation, min(2, len(features)), iter=5, seed=0)[0]
        members = vq(features / deviation, centres)[0]
        return cls(deviation, centres[np.argsort([greys[members == n].mean() for n in range(len(centres))])])

    def labels(self, features: np.ndarray) -> np.ndarray:
        return np.where(vq(features / self.deviation, self.centres)[0] == 1, CALCIFIED.value, RADIOLUCENT.value)


def segment(
    voxels: np.ndarray, tooth: np.ndarray, grid: Grid, classifier: Classifier, engine: str, progress: Progress
) -> np.ndarray:
    """Labels. The recipe knows no pulp, and always splits a lesion in two."""
    features = features_of(voxels, tooth, grid, classifier.radius, FEATURES, engine, progress)
    labels, lesion = tooth * np.uint8(HARD_TISSUE.value), np.zeros_like(tooth)
    lesion[tooth] = classifier.is_lesion(features[tooth])
    if (lesion := cleaned(lesion, grid)).any():
        labels[lesion] = Clusters.fit(features[lesion], voxels[lesion]).labels(features[lesion])
    return labels
