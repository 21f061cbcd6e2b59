"""How a lesion changed between two scans. It works on labels, so that corrections count."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

import maxfac
from maxfac.choices import check_choices
from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid, resample
from maxfac.imaging.labels import Record, embedded
from maxfac.imaging.masks import signed_distance
from maxfac.imaging.region import Region
from maxfac.imaging.registration import Warp
from maxfac.jobs.ecr import paper
from maxfac.jobs.ecr.alignment import View, align
from maxfac.jobs.ecr.measures import LESION
from maxfac.jobs.ecr.visit import Visit
from maxfac.progress import Listener, Progress
from maxfac.structures import CALCIFIED, GROWN, PULP, RADIOLUCENT, REPAIRED, UNCHANGED

TOLERANCE_MM = 0.2
"""An edge that moved less than this is taken not to have moved, since voxels and registration are not exact."""
_FAR_MM = 10.0


def follow(
    image: sitk.Image | str | Path,
    labels: sitk.Image | str | Path,
    earlier_image: sitk.Image | str | Path,
    earlier_labels: sitk.Image | str | Path,
    *,
    method: str = "network",
    progress: Listener | None = None,
) -> sitk.Image:
    """Compare two results that include the tooth: 1 is unchanged lesion, 2 grown and 3 repaired, on the later grid.

    The result's record holds the volumes and the registration. With the paper's method, calcified parts come from
    k-means that is fitted on the earlier scan. See docs/scripting.md.
    """
    check_choices(method=method)
    whole = Progress(progress)
    whole.part(0, 0.6, "Registering the scans on the tooth")
    later, earlier = Visit(image, labels), Visit(earlier_image, earlier_labels)
    warp, mismatch = align(View.of(later), View.of(earlier))
    back = Warp(warp.matrix.T, -warp.matrix.T @ warp.offset)
    for visit, move, other in ((later, warp, earlier), (earlier, back, later)):
        if (Region.covered_by(other.scanned).depth_mm(move(visit.grid.points_of(visit.lesion))) < -TOLERANCE_MM).any():
            raise MaxFacError("Part of the lesion lies outside the other scan, so its change cannot be measured.")
    whole.part(0.6, 1, "Comparing the lesions")
    if method == "paper":
        _split(later, _split(earlier, None))

    then = Grid(warp(later.grid.origin[None])[0], warp.matrix @ later.grid.steps, later.grid.size)

    def now_and_then(*values: int) -> tuple[np.ndarray, np.ndarray]:
        return _distance(later, values), resample(earlier.grid.image(_distance(earlier, values)), then, _FAR_MM)

    (lesion, was_lesion), (soft, was_soft) = now_and_then(*LESION), now_and_then(RADIOLUCENT.value)
    hard = (later.labels > 0) & ~np.isin(later.labels, (RADIOLUCENT.value, PULP.value))
    changes = later.lesion * np.uint8(UNCHANGED.value)
    changes[later.lesion & (was_lesion > 0) & (was_lesion - lesion > TOLERANCE_MM)] = GROWN.value
    changes[hard & (was_soft < 0) & (soft - was_soft > TOLERANCE_MM)] = REPAIRED.value

    volumes = _volumes(earlier, "earlier") | _volumes(later, "later")
    volumes |= {
        f"{part.key}_mm3": np.count_nonzero(changes == part.value) * later.grid.voxel_mm3 for part in (GROWN, REPAIRED)
    }
    figures = {key: round(value, 3) for key, value in (volumes | {"surface_mismatch_mm": mismatch}).items()}
    to_earlier = np.vstack([np.c_[warp.matrix, warp.offset], (0, 0, 0, 1)]).round(6).tolist()
    record = Record(
        "follow", maxfac.__version__, "none", "CPU", {"method": method}, [], figures | {"to_earlier": to_earlier}
    )
    result = record.attach(embedded(changes, later.box, later.scanned))
    whole.part(1, 1, "Done")
    return result


def _distance(visit: Visit, values: tuple[int, ...]) -> np.ndarray:
    mask = np.isin(visit.labels, values)
    return signed_distance(mask, visit.grid) if mask.any() else np.full(mask.shape, _FAR_MM, np.float32)


def _split(visit: Visit, clusters: paper.Clusters | None) -> paper.Clusters | None:
    """Relabel the lesion's parts by the paper's clusters, which are fitted here if there are none yet."""
    if visit.lesion.any():
        features = paper.features_of(visit.voxels, visit.labels > 0, visit.grid)[visit.lesion]
        clusters = clusters or paper.Clusters.fit(features, visit.voxels[visit.lesion])
        visit.labels[visit.lesion] = clusters.labels(features)
    return clusters


def _volumes(visit: Visit, when: str) -> dict[str, float]:
    parts = {
        "lesion": visit.lesion,
        "radiolucent": visit.labels == RADIOLUCENT.value,
        "calcified": visit.labels == CALCIFIED.value,
    }
    return {f"{when}_{name}_mm3": np.count_nonzero(mask) * visit.grid.voxel_mm3 for name, mask in parts.items()}
