"""Which leg is the left one, from anatomy and never from its place in the scan."""

from dataclasses import dataclass

import numpy as np

from maxfac.errors import MaxFacError
from maxfac.jobs.fibula.coarse import Overview
from maxfac.jobs.fibula.legs import Leg

_CALF_RADIUS_MM = 70
_LEAST_EVIDENCE = 0.25
_CHECK_ORIENTATION = (
    "Check the scan's orientation: the patient's position may have been entered wrongly at the scanner."
)


@dataclass(frozen=True)
class _Signs:
    """Each lies between -1 and 1. The first two are positive for a left leg."""

    lateral: float
    """The fibula lies lateral to its tibia. This fades, then reverses, as the leg rolls outwards."""
    calf: float
    """The calf's bulk lies behind the line from tibia to fibula. No roll changes this; a narrow field weakens it."""
    posterior: float
    upside_down: bool

    @property
    def leftness(self) -> float:
        return self.lateral + self.calf


def tell_sides(legs: list[Leg], overview: Overview, side: str) -> dict[str, Leg]:
    """Legs by "left" and "right". `side` is the user's word for a single leg, or "auto"."""
    if len(legs) > 2:
        raise MaxFacError(f"{len(legs)} bones look like a fibula. Draw a region of interest around the lower legs.")
    if side != "auto":
        if len(legs) > 1:
            raise MaxFacError("A side was given, but the scan shows two fibulas. Leave the side on automatic.")
        return {side: legs[0]}
    signs = [_signs(leg, overview) for leg in legs]
    if any(sign.upside_down for sign in signs):
        raise MaxFacError(f"The ankle lies above the knee, so left and right cannot be trusted. {_CHECK_ORIENTATION}")
    if len(legs) == 1:
        if abs(signs[0].leftness) < _LEAST_EVIDENCE:
            raise MaxFacError(
                "A fibula was found, but the leg is turned so far that its side is unclear. "
                "Choose the side under Advanced, or with --side."
            )
        return {"left" if signs[0].leftness > 0 else "right": legs[0]}

    right, left = np.argsort([leg.tibia[:, 0].mean() for leg in legs])
    face_down = all(sign.posterior < -0.3 for sign in signs) and signs[left].calf < -0.3 < 0.3 < signs[right].calf
    if face_down or signs[left].leftness < -_LEAST_EVIDENCE or signs[right].leftness > _LEAST_EVIDENCE:
        raise MaxFacError(
            f"The legs' anatomy contradicts their places in the scan, so their sides are unclear. {_CHECK_ORIENTATION} "
            "Or run one leg at a time, with a region of interest and its side."
        )
    return {"left": legs[left], "right": legs[right]}


def side_notice(leg: Leg, overview: Overview, side: str) -> str:
    """What to say of a side that the user gave."""
    leftness = _signs(leg, overview).leftness
    seen = "left" if leftness > 0 else "right"
    if seen != side and abs(leftness) >= _LEAST_EVIDENCE:
        return f"The side was given as {side}, but this looks like a {seen} leg. {_CHECK_ORIENTATION}"
    return f"The side was given as {side}, not found from the anatomy."


def _signs(leg: Leg, overview: Overview) -> _Signs:
    grid = overview.grid
    fibula, tibia = (_centres(grid.indices(bone)) for bone in (leg.fibula, leg.tibia))
    y, x = np.ogrid[: grid.shape[1], : grid.shape[2]]
    rows = []
    for level in sorted(fibula.keys() & tibia.keys()):
        direction = fibula[level] - tibia[level]
        direction /= max(np.linalg.norm(direction), 1e-6)
        middle = (fibula[level] + tibia[level]) / 2
        near = np.hypot(x - middle[0], y - middle[1]) * grid.spacing[0] < _CALF_RADIUS_MM
        flesh = np.argwhere(near & (overview.hu[level] > -30))[:, ::-1]
        dx, dy = (flesh.mean(axis=0) - middle) * grid.spacing[0] if len(flesh) else (0, 0)
        rows.append((*direction, direction[0] * dy - direction[1] * dx, len(flesh)))
    if not rows:
        return _Signs(0, 0, 0, False)
    lateral, posterior, behind_mm, _ = np.median(rows, axis=0)
    _, lower, _, upper, _ = (np.median(part) if len(part) else 0 for part in np.array_split(np.array(rows)[:, 3], 5))
    upside_down = len(rows) * grid.spacing[2] > 250 and lower > 1.5 * upper
    return _Signs(lateral, np.clip(behind_mm / 20, -0.8, 0.8), posterior, bool(upside_down))


def _centres(indices: np.ndarray) -> dict[int, np.ndarray]:
    levels = indices[:, 2].round().astype(int)
    return {int(level): indices[levels == level, :2].mean(axis=0) for level in np.unique(levels)}
