"""Line charts, drawn with Pillow, which Slicer has and matplotlib is not."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

_SHARP = 2
"""It is drawn this much larger and then shrunk, which smooths the lines."""
_LEFT, _TOP, _BOTTOM, _RIGHT = 44, 24, 22, 12


@dataclass(frozen=True)
class Line:
    name: str
    colour: Sequence[float]
    x: ArrayLike
    y: ArrayLike
    """None or NaN leaves a gap."""


def charts(panels: dict[str, list[Line]], across: str, size: tuple[int, int] = (380, 130)) -> Image.Image:
    """One chart under the other, by title. All start at zero."""
    width, height = size
    sheet = Image.new("RGB", (_SHARP * width, _SHARP * (height * len(panels) + 18)), "white")
    draw = ImageDraw.Draw(sheet)

    def write(x: float, y: float, text: str, anchor: str, colour: str | tuple[int, ...] = "black") -> float:
        draw.text((_SHARP * x, _SHARP * y), text, colour, anchor=anchor, font_size=11 * _SHARP)
        return draw.textlength(text, font_size=11 * _SHARP) / _SHARP

    for n, (title, lines) in enumerate(panels.items()):
        series = [np.array([line.x, line.y], float) for line in lines]
        xs, ys = (_ticks(np.concatenate([one[axis] for one in series])) for axis in (0, 1))
        origin = np.array([_LEFT, (n + 1) * height - _BOTTOM])
        scale = np.array([(width - _LEFT - _RIGHT) / xs[-1], -(height - _TOP - _BOTTOM) / ys[-1]])
        for y in ys:
            level = origin[1] + scale[1] * y
            draw.line((_SHARP * np.array([_LEFT, level, width - _RIGHT, level])).tolist(), "gainsboro", _SHARP)
            write(_LEFT - 4, level, f"{y:g}", "rm")
        for x in xs:
            write(origin[0] + scale[0] * x, float(origin[1]) + 4, f"{x:g}", "mt")
        write(4, n * height + 4, title, "lt")
        end = float(width - _RIGHT)
        for line, values in zip(lines[::-1], series[::-1], strict=True):
            colour = tuple(round(215 * part) for part in line.colour)
            end -= write(end, n * height + 4, line.name, "rt", colour) + 10
            points = _SHARP * (origin + scale * values.T)
            for run in np.ma.clump_unmasked(np.ma.masked_invalid(values[1])):
                draw.line(points[run].ravel().tolist(), colour, 2 * _SHARP, joint="curve")
    write(width / 2, height * len(panels), across, "mt")
    return sheet.reduce(_SHARP)


def data_address(picture: Image.Image) -> str:
    """For an `<img>` that needs no file."""
    data = io.BytesIO()
    picture.save(data, "PNG")
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"


def _ticks(values: np.ndarray) -> np.ndarray:
    top = np.nanmax(values, initial=0) or 1.0
    steps = 10 ** np.floor(np.log10(top / 5)) * np.array([1, 2, 5, 10])
    step = steps[steps >= top / 5][0]
    return step * np.arange(np.ceil(top / step) + 1)
