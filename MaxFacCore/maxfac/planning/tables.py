"""Measures as people read them. The panel, the report and the command line show the same."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from maxfac.structures import FIBULAS

if TYPE_CHECKING:
    from PIL import Image

type Table = tuple[list[str], list[list[str]]]
"""The header and the rows."""
type Sides = dict[str, dict[str, Any]]

_SECTION = {
    "area_mm2": "Area, sq. mm",
    "max_width_mm": "Largest width, mm",
    "min_width_mm": "Smallest width, mm",
    "inscribed_mm": "Largest circle, mm",
    "cortex_mm": "Cortex, mm",
    "implant_room_mm": "Room for an implant, mm",
}
_LESION = {
    "lesion_mm3": ("Lesion volume", "{:.1f} mm³"),
    "tooth_share": ("Share of the tooth", "{:.1%}"),
    "calcified_share": ("Calcified share", "{:.0%}"),
    "height_mm": ("Height", "{:.1f} mm"),
    "angle_degrees": ("Angle around the root", "{:.0f}°"),
    "canal_distance_mm": ("Distance to the canal", "{:.2f} mm"),
    "patel_grade": ("Suggested Patel grade", "{}"),
}
_MIDDLE_MM = 50


def lesion_table(found: dict[str, Any]) -> Table:
    rows = [[name, "-" if found[key] is None else form.format(found[key])] for key, (name, form) in _LESION.items()]
    return ["Measure", "Value"], rows


def fibula_table(sides: Sides) -> Table:
    """Both sides, and the left less the right."""
    figures = {
        "Length, mm": [one["length_mm"] for one in sides.values()],
        "Usable length, mm": [one["usable_length_mm"] for one in sides.values()],
        **{f"{name}": [_middle(one, key) for one in sides.values()] for key, name in _SECTION.items()},
    }
    both, rows = len(sides) == 2, []
    for name, values in figures.items():
        difference = "-" if None in values else f"{values[0] - values[-1]:+.1f}"
        rows.append([name, *("-" if value is None else f"{value:.1f}" for value in values), *[difference] * both])
    zones = [
        f"Withheld: {one['withheld']}"
        if one["withheld"]
        else ", ".join(f"{low:.0f} to {high:.0f}" for low, high in one["implant_zones_mm"]) or "Nowhere"
        for one in sides.values()
    ]
    rows.insert(2, ["Implant at, mm from ankle", *zones, *[""] * both])
    return ["Sections are at mid-shaft", *(side.capitalize() for side in sides), *["L - R"] * both], rows


def profile_table(sides: Sides) -> Table:
    keys = ["distance_mm", *_SECTION, "implant_fits"]
    rows = [
        [side, *("" if row[key] is None else str(row[key]) for key in keys)]
        for side, one in sides.items()
        for row in one["profile"]
    ]
    return ["side", *keys], rows


def profile_chart(sides: Sides) -> Image.Image:
    from maxfac.imaging.chart import Line, charts

    def line(side: str, key: str) -> Line:
        x, y = ([row[name] for row in sides[side]["profile"]] for name in ("distance_mm", key))
        return Line(side.capitalize(), FIBULAS[side].colour, x, y)

    whole = not any(one["withheld"] for one in sides.values())
    panels = {title: [line(side, key) for side in sides] for key, title in _SECTION.items()}
    return charts(
        panels, f"Millimetres from {'the tip of the ankle' if whole else 'the lowest part that was outlined'}"
    )


def _middle(side: dict[str, Any], key: str) -> float | None:
    if side["withheld"]:
        return None
    near = (row[key] for row in side["profile"] if abs(row["distance_mm"] - side["length_mm"] / 2) <= _MIDDLE_MM / 2)
    values = [value for value in near if value is not None]
    return float(np.median(values)) if values else None


def score_table(learned: dict[str, Any]) -> Table:
    """A new model beside the old one, as mean and standard deviation."""
    names = {"dice": "Dice", "asd_mm": "surface distance, mm", "hd95_mm": "HD95, mm", "mad_mm": "deviation, mm"}
    old, new = learned["scores"]["old"], learned["scores"]["new"]
    rows = [
        [f"{part.capitalize()}: {name}", *("{:.3f} +- {:.3f}".format(*pair) if pair else "-" for pair in pairs)]
        for part in new
        for key, name in names.items()
        if any(pairs := (old[part][key], new[part][key]))
    ]
    return [f"Scans that neither saw: {learned['scored_scans']}", "Old model", "New model"], rows


def as_text(table: Table) -> str:
    rows = [table[0], *table[1]]
    widths = [max(map(len, column)) + 3 for column in zip(*rows, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_html(table: Table) -> str:
    rows = [("th", table[0]), *(("td", row) for row in table[1])]
    lines = ("".join(f'<{tag} align="left">{escape(cell)}</{tag}>' for cell in row) for tag, row in rows)
    return '<table cellpadding="3">' + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
