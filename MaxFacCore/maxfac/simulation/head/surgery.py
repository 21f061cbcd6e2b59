"""Fractures, resections, and the plates that bridge them."""

import numpy as np
import torch

from maxfac.simulation.canvas import Canvas
from maxfac.simulation.fields import FAR_MM, Field
from maxfac.simulation.head.anatomy import ARCH_CENTRE_Y
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.pose import Places
from maxfac.simulation.xray import TITANIUM

_MM_PER_RADIAN = 38.0


def _along(points: torch.Tensor) -> torch.Tensor:
    """Roughly the way along the jaw from the chin, in millimetres: positive to the left, and 95 at the condyle."""
    return _MM_PER_RADIAN * torch.atan2(points[0], ARCH_CENTRE_Y - points[1])


class Surgery:
    def __init__(self, findings: Findings, rng: np.random.Generator) -> None:
        self._findings = findings
        self._middle, self._slant = rng.uniform(-75, 75), rng.normal(0, 0.3)
        self._half_gap = rng.uniform(8, 35) if findings.resected else rng.uniform(0.2, 1.5)
        self._cut = findings.resected or findings.fractured
        self._step = rng.normal(0, 1.3, 3) * findings.fractured

    def _beyond(self, points: torch.Tensor) -> torch.Tensor:
        return _along(points) + self._slant * (points[2] + 10) - self._middle

    def displaced(self, places: Places) -> Places:
        """One fragment has moved at the fracture, and less so further away."""
        if not self._findings.fractured:
            return places
        beyond = self._beyond(places.lower)
        share = (1 - beyond / 45).relu() * (beyond > 0)
        step = torch.stack([float(move) * share for move in self._step])
        return Places(places.upper, places.lower + step, places.own + step)

    def gap(self, points: torch.Tensor) -> torch.Tensor:
        """Distance to the part of the lower jaw that is gone."""
        return self._beyond(points).abs() - self._half_gap if self._cut else torch.full_like(points[0], FAR_MM)

    def plate(self, canvas: Canvas, points: torch.Tensor, whole: torch.Tensor, mandible: Field) -> torch.Tensor:
        """Attenuation of a plate with screws on the outer face of the `whole` jaw, near its lower border."""
        rng, metal = canvas.rng, torch.zeros_like(whole)
        x, y, z = points
        height = z + 24 - 0.2 * (y + 45) - rng.uniform(0, 7)
        reach = self._half_gap + rng.uniform(10, 25)
        near = (height.abs() < 6) & (self._beyond(points).abs() < reach + 2) & (whole < 4)
        some = (near & self._findings.plates).nonzero()[:, 0]
        if len(some):
            points, whole, height, beyond = points[:, some], whole[some], height[some], self._beyond(points[:, some])
            inwards = -torch.stack([x[some], y[some] - ARCH_CENTRE_Y - 25, 0 * whole])
            outer = mandible.at(points + 3 * inwards / inwards.norm(dim=0)) - mandible.at(
                points - 3 * inwards / inwards.norm(dim=0)
            )
            thickness, half_width = (2.4, 3.8) if self._findings.resected else (1.1, 2.2)
            plate = torch.stack([-whole, whole - thickness, height.abs() - half_width, beyond.abs() - reach, outer])
            holes = torch.hypot(beyond % 7 - 3.5, height)
            screws = torch.stack([holes - 1.1, whole - 0.3, self._half_gap + 2 - beyond.abs(), beyond.abs() - reach])
            metal[some] = TITANIUM * canvas.cover(torch.minimum(plate.amax(0), screws.amax(0)))
        return metal * (metal > 0.01)
