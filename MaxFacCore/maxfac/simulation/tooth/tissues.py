"""One tooth as a scanner would see it: dentine, enamel, pulp, a lesion and a dentist's work."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch

from maxfac.simulation.canvas import Canvas, ellipsoid, ramp, rounded, transform
from maxfac.simulation.tooth.cavities import lesion_of, portal_of, pulp_of, waves
from maxfac.simulation.tooth.shapes import Shape
from maxfac.simulation.xray import AMALGAM, STEEL, ZIRCONIA


@dataclass(frozen=True)
class Greys:
    """Hounsfield units."""

    dentine: float
    enamel: float
    pulp: float
    lesion: float


@dataclass(frozen=True)
class Findings:
    lesion: bool = True
    calcified: bool = False
    breaks_through: bool = False
    """Otherwise a wall of dentine, which may be very thin, shields the pulp."""
    growth_mm: float = 0.0
    """How far the lesion's edge has advanced, for a later scan of the same tooth."""
    filling: bool = False
    crown: bool = False
    root_filling: bool = False
    flaws: bool = False
    """What is dark or bright but not resorption: a crack, a pulp stone, a cavity in the biting surface."""

    @property
    def treated(self) -> bool:
        return self.filling or self.crown or self.root_filling

    @classmethod
    def random(cls, rng: np.random.Generator, lesion_share: float) -> Findings:
        lesion, calcified, through, *work = (rng.random(7) < [lesion_share, 0.45, 0.3, 0.22, 0.06, 0.15, 0.25]).tolist()
        return cls(lesion, calcified, through, 0.0, *work)


@dataclass(frozen=True, eq=False)
class Tooth:
    shape: Shape
    findings: Findings
    seed: int
    matrix: np.ndarray
    offset: np.ndarray
    """From the jaw's frame to the tooth's own."""

    def in_jaw(self, points: np.ndarray) -> np.ndarray:
        return (points - self.offset) @ np.linalg.inv(self.matrix).T

    @property
    def portal(self) -> np.ndarray:
        return portal_of(self.shape, np.random.default_rng([self.seed, 0]))


class Tissues:
    """A tooth at points that lie in or next to it. Each tissue is the share of a voxel that it fills.

    Shares are added, not painted over each other, which would leave a trace of the lost surface across a lesion.
    """

    def __init__(self, tooth: Tooth, points: torch.Tensor, surface: torch.Tensor, greys: Greys, canvas: Canvas) -> None:
        self._shape, self._findings, self._greys, self._cover = tooth.shape, tooth.findings, greys, canvas.cover
        self._points, self._surface = transform(points, tooth.matrix, tooth.offset), surface
        self._rng = np.random.default_rng([tooth.seed, 1])
        self._canal = pulp_of(tooth.shape, self._points, surface, self._rng)
        self._cap = self._enamel()
        self.solid = canvas.cover(surface)
        self.pulp = torch.minimum(canvas.cover(self._canal), self.solid)
        self.lesion, self.calcified, self.metal = (torch.zeros_like(surface) for _ in range(3))
        in_hard, in_pulp = self._sound()
        in_hard, in_pulp = self._treated(in_hard, in_pulp)
        in_lesion = self._resorb(tooth) if tooth.findings.lesion else 0.0
        self.hu = (self.solid - self.pulp - self.lesion) * in_hard + self.pulp * in_pulp + self.lesion * in_lesion
        """Already weighted by the share of the voxel that is tooth."""

    def _enamel(self) -> torch.Tensor:
        rng, (x, y, z), crown = self._rng, self._points, self._shape.crown_mm
        if self._shape.enamel is not None:
            return self._shape.enamel.at(self._points) - 0.1
        if rng.random() < 0.15:
            return torch.maximum(-self._surface - rng.uniform(0.7, 3), z - crown * rng.uniform(0.6, 1))
        junction = crown + rng.uniform(0, 1.2) * torch.cos(2 * torch.atan2(x, y)) - 0.3
        thickness = rng.uniform(0.9, 2.2) * (1 - ramp(z / junction, 0.15, 1)) ** rng.uniform(0.5, 1)
        return torch.maximum(-self._surface - thickness, z - junction)

    def _sound(self) -> tuple[torch.Tensor, torch.Tensor]:
        rng, greys, points = self._rng, self._greys, self._points
        slow = rng.uniform(0, 0.03) * waves(points, 2.5, rng) - rng.uniform(-0.03, 0.14) * ramp(points[2], 6, 22)
        slow -= rng.uniform(0, 0.15) * ramp(self._canal, rng.uniform(0.3, 1.5), 0)  # dentine is softer near the pulp
        slow -= rng.uniform(-0.05, 0.12) * ramp(self._surface, -rng.uniform(0.2, 0.8), 0)  # and so is cementum
        dentine = greys.dentine * (1 + slow * (rng.random() < 0.8))
        in_hard = dentine + (greys.enamel - dentine) * self._cover(self._cap)
        in_pulp = torch.full_like(dentine, greys.pulp)
        if self._findings.flaws:
            crown, (crack, stone, decay) = self._shape.crown_mm, rng.random(3) < 0.45
            normal = rng.normal(0, (1, 1, 0.25))
            sheet = (
                transform(points, np.diag(normal / np.linalg.norm(normal))).sum(0)
                + 0.2 * waves(points, 3, rng)
                - rng.normal(0, 1.5)
                - normal[2] * crown
            ).abs()
            dark = crack * rng.uniform(0.1, 0.45) * self._cover(torch.maximum(sheet - 0.08, waves(points, 6, rng)))
            pit = ellipsoid(points, (*rng.normal(0, 1, 2), rng.uniform(1, 2.5)), tuple(rng.uniform(0.8, 1.8, 3)))
            in_hard = in_hard.lerp(in_pulp, torch.maximum(dark, decay * rng.uniform(0.3, 1) * self._cover(pit)))
            lump = torch.maximum(self._canal + rng.uniform(0.1, 0.5), waves(points, 1.5, rng))
            in_pulp = in_pulp.lerp(dentine, stone * rng.uniform(0.5, 1) * self._cover(lump))
        return in_hard, in_pulp

    def _treated(self, in_hard: torch.Tensor, in_pulp: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        rng, findings, points, cover = self._rng, self._findings, self._points, self._cover
        (x, y, z), crown, dentine = points, self._shape.crown_mm, self._greys.dentine
        if findings.filling:
            at_neck = rng.random() < 0.4
            centre = portal_of(self._shape, rng) if at_neck else (rng.normal(0, 2), rng.normal(0, 0.7), 1.5)
            cavity = ellipsoid(points, tuple(centre), tuple(rng.uniform(1, 2.3 if at_neck else 3.8, 3)))
            filled = cover(torch.maximum(cavity, 0.4 - self._canal))
            in_hard = in_hard.lerp(torch.tensor(dentine * rng.uniform(1.15, 3.5), dtype=torch.float32), filled)
            self.metal += (rng.random() < 0.4) * AMALGAM * rng.uniform(0.1, 1) * filled * self.solid
        if findings.crown:
            shell = cover(torch.maximum(-self._surface - rng.uniform(0.6, 1.6), z - crown + 0.5))
            self.metal += rng.choice([STEEL, ZIRCONIA, AMALGAM]) * shell * self.solid
        if findings.root_filling:
            filled = cover(z - self._shape.length_mm + rng.uniform(0, 4))
            in_pulp = in_pulp.lerp(torch.tensor(dentine * rng.uniform(1.3, 4), dtype=torch.float32), filled)
            self.metal += (rng.random() < 0.6) * rng.uniform(0.1, 0.6) * filled * self.pulp
            neck = self._shape.outline(crown).mean(axis=0)
            access = cover(rounded(torch.hypot(x - neck[0], y - neck[1]) - rng.uniform(0.7, 1.6), z - crown + 1, 0.5))
            grey = dentine * (rng.uniform(0.1, 0.7) if rng.random() < 0.2 else rng.uniform(1, 2.5))
            in_hard = in_hard.lerp(torch.tensor(grey, dtype=torch.float32), access * (rng.random() < 0.7))
        return in_hard, in_pulp

    def _resorb(self, tooth: Tooth) -> torch.Tensor:
        rng, findings, points, greys = np.random.default_rng([tooth.seed, 2]), self._findings, self._points, self._greys
        lesion = lesion_of(self._shape, tooth.portal, points, self._surface, rng) - findings.growth_mm
        wall, spares_enamel = rng.uniform(0.15, 0.7), rng.random() < 0.6
        if not findings.breaks_through:
            lesion = torch.maximum(lesion, wall - self._canal)
        if spares_enamel:
            lesion = torch.maximum(lesion, -self._cap)
        self.lesion = torch.minimum(self._cover(lesion), self.solid - self.pulp)
        self.metal *= 1 - self.lesion
        density = rng.uniform(0, 0.1) * waves(points, rng.uniform(0.3, 1.2), rng) * (rng.random() < 0.7)
        if findings.calcified:
            patches = (
                waves(points, rng.uniform(0.5, 2.2), rng)
                + rng.uniform(0, 1.2)
                + rng.uniform(-0.4, 0.6) * (lesion + 0.5)
            )
            repaired = self._cover(0.7 * patches)
            self.calcified = repaired * self.lesion
            bone = rng.uniform(0.4, 0.72) + rng.uniform(0, 0.12) * waves(points, 0.35, rng)
            density = density.lerp(bone, repaired)
        return greys.lesion + (greys.dentine - greys.lesion) * density
