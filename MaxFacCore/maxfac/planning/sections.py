"""One cross-section of a long bone. Pictures are [v, u], with square pixels."""

import numpy as np

PIXEL_MM = 0.2
_ANGLES = np.radians(np.arange(0, 180, 5))
_RAYS = np.radians(np.arange(0, 360, 15))
_DISTINCT = 0.25
"""Marrow is at least this much darker than the cortex, as a share of the cortex's rise over the tissue around it."""


def section_measures(inside: np.ndarray, greys: np.ndarray | None, implant_width_mm: float) -> dict[str, float | None]:
    from scipy import ndimage

    depth = ndimage.distance_transform_edt(inside)
    v, u = np.nonzero(inside & (depth < 2))
    along, across = (
        PIXEL_MM * (np.outer(np.cos(a), u) + np.outer(np.sin(a), v)) for a in (_ANGLES, _ANGLES + np.pi / 2)
    )
    widths = np.ptp(along, axis=1) + 0.4 * PIXEL_MM  # the outermost centres lie a little inside
    centre = np.unravel_index(depth.argmax(), depth.shape)
    return {
        "area_mm2": np.count_nonzero(inside) * PIXEL_MM**2,
        "max_width_mm": widths.max(),
        "min_width_mm": widths.min(),
        "inscribed_mm": 2 * PIXEL_MM * depth.max(),
        "cortex_mm": None if greys is None else _cortex(inside, greys, centre),
        "implant_room_mm": _room(along, across, implant_width_mm),
    }


def _room(along: np.ndarray, across: np.ndarray, width_mm: float) -> float:
    """The longest strip of this width between the outline's near and far sides. Each row is one direction."""
    from scipy import ndimage

    lanes = ((across - across.min(axis=1, keepdims=True)) / PIXEL_MM).astype(int)
    shape, count = (len(lanes), lanes.max() + 1), round(width_mm / PIXEL_MM)
    cells = (lanes + shape[1] * np.arange(len(lanes))[:, None]).ravel()
    reaches = []
    for way in (along, -along):
        furthest = np.full(shape, -np.inf)
        np.maximum.at(furthest.ravel(), cells, way.ravel())
        reaches.append(ndimage.minimum_filter1d(furthest, count, mode="constant", cval=-np.inf))
    return max(0.0, float(np.add(*reaches).max()))


def _cortex(inside: np.ndarray, greys: np.ndarray, centre: tuple[np.intp, ...]) -> float | None:
    """The median over rays from the middle: from half-way between marrow and cortex in grey, out to the outline."""
    from scipy import ndimage

    radii = np.arange(0, max(inside.shape) / 2, 0.5)
    rays = np.reshape(centre, (2, 1, 1)) + np.array([np.sin(_RAYS), np.cos(_RAYS)])[..., None] * radii
    within = ndimage.map_coordinates(inside.astype(np.float32), rays, order=1) >= 0.5
    around, thicknesses = np.median(greys[~inside]), []
    for values, end in zip(ndimage.map_coordinates(greys, rays, order=1), within.argmin(axis=1), strict=True):
        peak = int(values[: end + 1].argmax())
        marrow = np.sort(values[: peak + 1])[peak // 7]
        if values[peak] - marrow > _DISTINCT * (values[peak] - around) > 0:
            last = np.flatnonzero(values[:peak] < (values[peak] + marrow) / 2)[-1]
            thicknesses.append((radii[end] - radii[last + 1]) * PIXEL_MM)
    return float(np.median(thicknesses)) if len(thicknesses) > len(_RAYS) / 2 else None
