"""A picture of a result: three planes and a 3D view, drawn without a graphics card."""

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw
from scipy import ndimage

from maxfac.imaging.grid import Grid, resample
from maxfac.imaging.labels import Record, masks_of
from maxfac.imaging.scan import DARKEST_HU, Scan
from maxfac.imaging.surfaces import Surface, surface_of
from maxfac.structures import HARD_TISSUE, TOOTH_JOBS, Structure

_HEIGHT = 720
_WINDOW_HU = (-300, 1300)
# For each view: the directions in LPS of the picture's right and down, and the letters at its left and right.
_PLANES = {
    "Axial": ((1, 0, 0), (0, 1, 0), "RL"),
    "Coronal": ((1, 0, 0), (0, 0, -1), "RL"),
    "Sagittal": ((0, 1, 0), (0, 0, -1), "AP"),
}


def picture(image: sitk.Image, labels: sitk.Image) -> Image.Image:
    """Planes through the middle of the first structure that is present, and all of them seen from the front."""
    grid, found = masks_of(labels)
    masks = dict(found)
    scan = None if Record.of(labels).job in TOOTH_JOBS else Scan(image)  # a small field cannot be calibrated
    margin = 20 if scan else 4
    window = _WINDOW_HU if scan else np.percentile(sitk.GetArrayViewFromImage(image), (1, 99.5))
    points = grid.points_of(next(iter(masks.values())))
    centre = points[np.argmin(np.linalg.norm(points - points.mean(axis=0), axis=1))]

    views = []
    for title, (right, down, letters) in _PLANES.items():
        axes = np.stack([right, down, np.cross(right, down)], axis=1).astype(float)
        flat = grid.corners - np.outer((grid.corners - centre) @ axes[:, 2], axes[:, 2])
        if title == "Axial":
            flat = np.array(
                [
                    np.minimum(points.min(axis=0), centre - 2 * margin),
                    np.maximum(points.max(axis=0), centre + 2 * margin),
                ]
            )
            flat[:, 2] = centre[2]
        pixel_mm = (np.ptp(flat @ axes[:, 1]) + 2 * margin) / _HEIGHT
        plane = Grid.around(flat, [pixel_mm] * 3, (margin, margin, 0), axes)
        grey = np.interp(
            (scan.hu_on(plane, DARKEST_HU) if scan else resample(image, plane, window[0]))[0], window, (0, 1)
        )
        rgb = np.repeat(grey[..., None], 3, axis=2)
        for structure, mask in masks.items():
            inside = resample(grid.image(mask.astype(np.float32)), plane, 0.0)[0] > 0.5
            rgb[ndimage.binary_dilation(inside, iterations=2) & ~inside] = structure.colour
        views.append((title, letters, rgb))
    views.append(
        (
            "3D, from the front",
            "RL",
            _front_view(
                {s: surface_of(mask, grid) for s, mask in masks.items() if s != HARD_TISSUE or len(masks) == 1}, margin
            ),
        )
    )

    sheet = Image.new("RGB", (sum(rgb.shape[1] + 4 for _, _, rgb in views), _HEIGHT), "dimgray")
    draw, x = ImageDraw.Draw(sheet), 2
    for title, letters, rgb in views:
        sheet.paste(Image.fromarray((rgb * 255).astype(np.uint8)), (x, 0))
        draw.text((x + 6, 4), title, font_size=16)
        draw.text((x + 4, _HEIGHT / 2), letters[0], font_size=16)
        draw.text((x + rgb.shape[1] - 14, _HEIGHT / 2), letters[1], font_size=16)
        x += rgb.shape[1] + 4
    return sheet


def _front_view(surfaces: dict[Structure, Surface], margin_mm: float) -> np.ndarray:
    """Points scattered over every triangle, shaded by their normals and drawn from back to front."""
    every = np.concatenate([surface.points for surface in surfaces.values()])
    low, high = every.min(axis=0) - margin_mm, every.max(axis=0) + margin_mm
    pixel_mm = (high[2] - low[2]) / _HEIGHT
    points, colours = [], []
    for structure, surface in surfaces.items():
        corners = surface.points[surface.triangles]
        count = int(np.clip(np.median(np.ptp(corners, axis=1).max(axis=1)) / pixel_mm + 2, 2, 16))
        weights = np.array([(a, b, count - a - b) for a in range(count + 1) for b in range(count + 1 - a)]) / count
        light = np.clip((weights @ surface.normals[surface.triangles]) @ (-0.35, -0.87, 0.35), 0, 1).reshape(-1, 1)
        points.append((weights @ corners).reshape(-1, 3))
        colours.append((0.2 + 0.8 * light) * structure.colour)
    x, y, z = np.concatenate(points).T
    order = np.argsort(-y)
    rgb = np.zeros((_HEIGHT, int((high[0] - low[0]) / pixel_mm) + 1, 3))
    rgb[((high[2] - z[order]) / pixel_mm).astype(int), ((x[order] - low[0]) / pixel_mm).astype(int)] = np.concatenate(
        colours
    )[order]
    return rgb
