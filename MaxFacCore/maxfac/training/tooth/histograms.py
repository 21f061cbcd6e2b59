"""A sheet with each feature's histogram in healthy tooth and in lesion."""

import numpy as np
from PIL import Image, ImageDraw

_COLUMNS = 6
_CELL = (260, 190)
_BINS = 45
_COLOURS = {"healthy": (40, 110, 200), "lesion": (215, 55, 45)}


def histograms(features: np.ndarray, lesion: np.ndarray, titles: list[str]) -> Image.Image:
    """`features` has a row for each voxel. Each class's histogram has the same area."""
    width, height = _CELL
    sheet = Image.new("RGB", (_COLUMNS * width, -(-len(titles) // _COLUMNS) * height + 30), "white")
    draw = ImageDraw.Draw(sheet, "RGBA")
    for n, (name, colour) in enumerate(_COLOURS.items()):
        draw.text((15 + 80 * n, 6), name, colour, font_size=16)
    for n, (title, values) in enumerate(zip(titles, features.T, strict=True)):
        left, top = n % _COLUMNS * width + 15, n // _COLUMNS * height + 35
        right, bottom = left + width - 30, top + height - 35
        span = np.percentile(values, 0.5), np.percentile(values, 99.5)
        shares = [np.histogram(values[part], _BINS, span)[0] / max(part.sum(), 1) for part in (~lesion, lesion)]
        xs = np.repeat(np.linspace(left, right, _BINS + 1), 2)
        for share, colour in zip(shares, _COLOURS.values(), strict=True):
            ys = bottom - np.r_[0, np.repeat(share, 2), 0] / np.max(shares) * (bottom - top - 22)
            draw.polygon(np.c_[xs, ys].ravel().tolist(), (*colour, 90), colour)
        draw.text((left, top), title, "black", font_size=13)
        draw.text((left, bottom + 3), f"{span[0]:.3g}", "black", font_size=12)
        draw.text((right, bottom + 3), f"{span[1]:.3g}", "black", anchor="ra", font_size=12)
    return sheet
