"""How far a surface lies outside or inside a reference, as the MS-D paper measures it."""

from pathlib import Path

import numpy as np

from maxfac.atomic import replacing
from maxfac.imaging.surfaces import Surface

LIMIT_MM = 5.0
SCALE = {
    -LIMIT_MM: (0.0, 0.1, 0.7),
    -1.0: (0.2, 0.7, 1.0),
    0.0: (0.95, 0.95, 0.95),
    1.0: (1.0, 0.65, 0.1),
    LIMIT_MM: (0.7, 0.0, 0.0),
}
"""Colours by deviation. Most of the change lies within a millimetre, as most deviations do."""


def deviations(surface: Surface, reference: Surface) -> np.ndarray:
    """For each point, in millimetres and positive outside."""
    from scipy.spatial import KDTree

    gaps, nearest = KDTree(reference.points, balanced_tree=False).query(surface.points, workers=-1)
    along = np.einsum("ij,ij->i", surface.points - reference.points[nearest], reference.normals[nearest])
    # The nearest corner lies a little to the side of the nearest place. Only an offset beyond that is real.
    corners = reference.points[reference.triangles]
    slack = np.percentile(np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1), 95)
    aside = (np.sqrt(np.maximum(gaps**2 - along**2, 0)) - slack).clip(min=0)
    return np.copysign(np.hypot(along, aside), along)


def summary(surface: Surface, values: np.ndarray) -> dict[str, float | None]:
    """Means by area, of what lies within the limit; and the share that does not."""
    areas = np.bincount(surface.triangles.ravel(), np.repeat(np.linalg.norm(surface.area_vectors, axis=1), 3))
    counted = areas * (np.abs(values) <= LIMIT_MM)
    absolute, signed = (
        float(np.average(one, weights=counted)) if counted.any() else None for one in (abs(values), values)
    )
    return {"mad_mm": absolute, "mean_deviation_mm": signed, "beyond_5_mm": float(1 - counted.sum() / areas.sum())}


def write_map(surface: Surface, values: np.ndarray, path: Path) -> None:
    """A coloured PLY in LPS, with the deviation as a further property of each point."""
    points = np.zeros(len(values), [("place", "<f4", 3), ("colour", "u1", 3), ("deviation", "<f4")])
    points["place"], points["deviation"] = surface.points, values
    points["colour"] = 255 * np.transpose(
        [np.interp(values, list(SCALE), part) for part in np.transpose([*SCALE.values()])]
    )
    faces = np.zeros(len(surface.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, surface.triangles
    fields = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue", "float deviation"]
    header = ["ply", "format binary_little_endian 1.0", "comment SPACE=LPS", f"element vertex {len(points)}"]
    header += [f"property {field}" for field in fields]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    with replacing(path) as scratch:
        scratch.write_bytes("\n".join(header).encode() + points.tobytes() + faces.tobytes())
