"""One individual's teeth: which there are, how they stand, what has been done to them, and how they look."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.simulation.canvas import ramp, rounded, transform, tube
from maxfac.simulation.fields import FAR_MM
from maxfac.simulation.head.anatomy import Tooth
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.spots import Spots
from maxfac.simulation.xray import AMALGAM, STEEL, TITANIUM, ZIRCONIA

_REACH_MM = 4.5


@dataclass(frozen=True)
class Dentition:
    erupted: list[Tooth]
    buried: list[Tooth]
    """Impacted wisdom teeth, and a child's buds."""
    lost: list[Tooth]

    @classmethod
    def draw(cls, teeth: list[Tooth], findings: Findings, rng: np.random.Generator) -> Dentition:
        dentition = cls([], [], [])
        crowding, size = rng.uniform(0.2, 1.3), rng.uniform(0.94, 1.08) + 0.05 * findings.child
        for tooth in teeth:
            turn = Rotation.from_rotvec(rng.normal(0, [0.05, 0.05, 0.12]) * crowding).as_matrix()
            tooth = tooth.moved(size * turn, rng.normal(0, [0.4, 0.4, 0.3]) * crowding)
            missing = findings.missing_lower if tooth.lower else findings.missing_upper
            if rng.random() < missing ** (1.5 - tooth.place / 8):  # molars go first
                dentition.lost.append(tooth)
                continue
            if findings.child and tooth.place in (3, 4, 5, 7):
                depth = 7.0 if tooth.place == 7 else 13.5
                dentition.buried.append(tooth.moved(0.8 * np.eye(3), depth * tooth.axes[2]))
                if tooth.place == 7:
                    continue
                tooth = tooth.moved(0.75 * np.eye(3), np.zeros(3))
            dentition.erupted.append(tooth)
            if tooth.place == 7 and rng.random() < 0.4:
                impacted = rng.random() < 0.55
                tilt = Rotation.from_euler("x", rng.uniform(0, 1.4) * impacted * (1 if tooth.lower else -0.5))
                shift = np.array([2.5 * np.sign(tooth.tip[0]), 9.5, 2]) + impacted * rng.uniform(3, 8) * tooth.axes[2]
                wisdom = tooth.moved(0.88 * tilt.as_matrix(), shift, tooth.number + 1)
                (dentition.buried if impacted else dentition.erupted).append(wisdom)
        return dentition


class Arch:
    """The teeth of one jaw at some spots. Distances are in the anatomy's millimetres."""

    def __init__(
        self, spots: Spots, points: torch.Tensor, dentition: Dentition, lower: bool, findings: Findings
    ) -> None:
        rng = self._rng = spots.rng
        self._spots = spots
        low, high = (-32, 22) if lower else (-6, 44)
        self.some = ((points[0].abs() < 45) & (points[1] < 30) & (points[2] > low) & (points[2] < high)).nonzero()[:, 0]
        self._points = points[:, self.some]
        far = torch.full((len(self.some),), FAR_MM)
        self.distance, self.alveolus, self.pocket = far.clone(), far.clone(), far.clone()
        """To the teeth, to the bone that must hold them, and to the soft tissue around their roots."""
        self.hu, self.metal = torch.zeros_like(far), torch.zeros_like(far)
        self._dentine, self._enamel = rng.uniform(1250, 1900), rng.uniform(600, 1300)
        self._recession, self._ligament = rng.uniform(1, 2.5) + rng.exponential(1), rng.uniform(0.05, 0.3)
        self._pulp = rng.uniform(0.55, 0.85) - 0.12 * findings.child
        brackets = {}
        for tooth in dentition.erupted:
            if tooth.lower == lower and (bracket := self._add(tooth, findings, buried=False)) is not None:
                brackets[(tooth.place - 0.5) * np.sign(tooth.tip[0])] = bracket
        for tooth in dentition.buried:
            if tooth.lower == lower:
                self._add(tooth, findings, buried=True)
        if len(brackets) > 1:
            self._wire(np.array([brackets[place] for place in sorted(brackets)]))

    def _add(self, tooth: Tooth, findings: Findings, buried: bool) -> np.ndarray | None:
        """Returns where the tooth's bracket holds the wire, if it has one."""
        rng, cover = self._rng, self._spots.canvas.cover
        local = transform(self._points, tooth.axes, -tooth.axes @ tooth.tip)
        near = (local[:2].abs().amax(0) < 11) & (local[2] > -_REACH_MM) & (local[2] < tooth.length_mm + _REACH_MM)
        some = near.nonzero()[:, 0]
        (along, out, depth), distance = local[:, some], tooth.field.at(self._points[:, some])
        crown, radius = tooth.crown_mm, torch.hypot(along, out)
        work = "none"
        if not buried and rng.random() < findings.restored * (1.3 if tooth.place > 3 else 0.5):
            work = rng.choice(["filling", "crown", "implant"], p=[0.5, 0.37, 0.13])
        if buried and findings.child:
            distance = torch.maximum(distance, depth - crown - 1)
        metal = torch.zeros_like(distance)
        if work == "implant":
            screw = torch.maximum(radius - rng.uniform(1.6, 2.3), (depth - crown - 4).abs() - rng.uniform(6, 8))
            distance = torch.minimum(torch.maximum(distance, depth - crown), screw)
            metal = TITANIUM * cover(screw)

        thickest = float(np.clip(-tooth.field.distance.min(), 1.5, 5))
        core = self._pulp * thickest * (1 - 0.6 * ramp(depth, crown + 1, tooth.length_mm))
        pulp = torch.maximum(distance + core, 0.6 * crown - depth)
        enamel = cover(-distance - 1.5 * (1 - ramp(depth, 0.3 * crown, crown)) ** 0.6 + 0.05) * (depth < crown)
        hu = self._dentine * (1 - 0.15 * ramp(depth, crown, tooth.length_mm)) + self._enamel * enamel
        filled = work != "none" and rng.random() < 0.35
        hu = hu.lerp(torch.tensor(rng.uniform(2500, 5000) if filled else rng.uniform(50, 500)), cover(pulp))
        if work == "filling":
            cavity = torch.hypot(torch.hypot(along / rng.uniform(1, 2.2), out), depth / 2) - rng.uniform(1.5, 3)
            metal = AMALGAM * rng.uniform(0.2, 1.2) * cover(torch.maximum(cavity, distance))
        elif work != "none":
            shell = torch.maximum(torch.maximum(distance, -distance - rng.uniform(0.6, 2)), depth - crown)
            metal = metal + rng.choice([STEEL, ZIRCONIA, AMALGAM]) * cover(shell)

        bracket = None
        face = out[(distance < 0) & ((depth - 4.5).abs() < 1) & (along.abs() < 1.5)]
        if findings.braces and not buried and tooth.place < 8 and len(face):
            reach = float(face.max())
            block = torch.stack([along.abs() - 1.6, (depth - 4.5).abs() - 1.5, (out - reach - 0.6).abs() - 1.1]).amax(0)
            metal = metal + 0.7 * STEEL * cover(torch.maximum(block, -distance))
            bracket = tooth.tip + np.array([0, reach + 1.1, 4.5]) @ tooth.axes

        wall = rng.uniform(0.7, 1.6) + 1.2 * ramp(depth, crown + 2, crown + 10)
        alveolus = distance - wall - 0.7 if buried else rounded(distance - wall, crown + self._recession - depth, 1.0)
        pocket = distance - (0.7 if buried else 0.0 if work == "implant" else self._ligament)
        self.hu[some] = torch.where(distance < self.distance[some], hu, self.hu[some])
        self.metal[some] += metal * (metal > 0.01)
        self.distance[some] = torch.minimum(self.distance[some], distance)
        self.pocket[some] = torch.minimum(self.pocket[some], pocket)
        self.alveolus[some] = -rounded(-self.alveolus[some], -alveolus, 2.0)
        return bracket

    def _wire(self, brackets: np.ndarray) -> None:
        some = ((self._points[2] > brackets[:, 2].min() - 2) & (self._points[2] < brackets[:, 2].max() + 2)).nonzero()[
            :, 0
        ]
        metal = 0.7 * STEEL * self._spots.canvas.cover(tube(self._points[:, some], brackets) - 0.25)
        self.metal[some] += metal * (metal > 0.01)

    def everywhere(self, values: torch.Tensor, elsewhere: float = FAR_MM) -> torch.Tensor:
        """From one value for each of this arch's spots to one for each spot."""
        return torch.full(self._spots.hu.shape, elsewhere).index_copy_(0, self.some, values)
