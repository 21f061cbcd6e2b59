"""One individual's bones and teeth, painted, with their labels."""

from dataclasses import dataclass

import numpy as np
import torch

from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import ramp, rounded, transform
from maxfac.simulation.head.anatomy import CONDYLE, Anatomy, Tooth
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.pose import Places
from maxfac.simulation.head.surgery import Surgery
from maxfac.simulation.head.teeth import Arch, Dentition
from maxfac.simulation.spots import Spots


@dataclass(frozen=True)
class Painted:
    """One value for each spot."""

    jaw: torch.Tensor
    teeth: torch.Tensor
    bone: torch.Tensor
    metal: torch.Tensor


class Skeleton:
    def __init__(self, anatomy: Anatomy, findings: Findings, own_share: float, rng: np.random.Generator) -> None:
        """`own_share` is how much of the mandible's surface is the jaw's own, and how little the finer mandible's."""
        self._anatomy, self._findings, self._own_share = anatomy, findings, own_share
        self._dentition = Dentition.draw(anatomy.teeth, findings, rng)
        self._surgery = Surgery(findings, rng)
        self._neck, self._throat = rng.normal([0, 2, -2], [1, 3, 2]), rng.normal(0, [1, 3, 5])
        self._thinning = rng.uniform(0.0, 0.7)  # outlines drawn for radiotherapy are generous
        self._wasting = rng.uniform(0, 0.9)
        self._resorption = rng.uniform(1.0, 5.5)

    def nearness(self, places: Places) -> torch.Tensor:
        """Roughly the distance to any bone or tooth, from few points."""
        distance = torch.minimum(self._anatomy.jaw.field.at(places.own), self._anatomy.mandible.at(places.lower))
        for part in self._rest(places):
            distance = torch.minimum(distance, part)
        teeth = self._dentition.erupted + self._dentition.buried
        for lower, points in ((False, places.upper), (True, places.lower)):
            own = [tooth for tooth in teeth if tooth.lower == lower]
            depths = (2.0, 6.0, 11.0, 16.0, 21.0)
            distance = torch.minimum(distance, _to_teeth(points, own, depths) - 6.5)
        return distance

    def _rest(self, places: Places) -> tuple[torch.Tensor, ...]:
        anatomy, same = self._anatomy, np.eye(3)
        return (
            anatomy.skull.at(places.upper),
            anatomy.spine.at(transform(places.upper, same, -self._neck)),
            anatomy.hyoid.at(transform(places.lower, same, self._throat)),
        )

    def paint(self, spots: Spots, places: Places) -> Painted:
        rng, findings = spots.rng, self._findings
        places = self._surgery.displaced(places)
        upper = Arch(spots, places.upper, self._dentition, False, findings)
        lower = Arch(spots, places.lower, self._dentition, True, findings)
        bumps, patches, gap = spots.noise(rng.uniform(3, 6)), spots.noise(12), self._surgery.gap(places.lower)

        whole = -rounded(-self._mandible(places, bumps), -lower.everywhere(lower.alveolus), 1.5)
        jaw = torch.maximum(whole, -gap)
        upper_teeth = upper.everywhere(upper.distance)
        teeth = torch.maximum(torch.maximum(lower.everywhere(lower.distance), -upper_teeth), -gap)
        jaw = torch.maximum(jaw, 1 - upper_teeth)
        others = self._others(places, jaw, teeth, upper, bumps, patches, rng)

        cortex = rng.uniform(1000, 1900)
        x, y, z = places.lower
        condyle = ramp(torch.hypot(y - CONDYLE[1], z - CONDYLE[2]), 24, 8)
        alveolar = ramp(z - 0.15 * (y + 40), -16, -4) * ramp(y, 12, 0)
        thickness = rng.uniform(1.0, 3.2) * (1 - rng.uniform(0.5, 0.9) * condyle) * (1 - 0.6 * alveolar)
        texture = spots.noise(rng.uniform(0.5, 1.3)) * rng.uniform(40, 260) + bumps * rng.uniform(20, 110)
        marrow = (rng.uniform(30, 600) + rng.uniform(30, 150) * patches + texture).clamp(min=-110)
        spongy = marrow + (rng.uniform(-80, 200) * condyle + rng.uniform(0, 350) * alveolar)
        dense = cortex * (1 - rng.uniform(0.15, 0.6) * condyle - rng.uniform(0, 0.4) * alveolar) + 0.3 * texture
        _paint_bone(spots, jaw, thickness * torch.exp(0.2 * patches + 0.12 * bumps), dense, spongy)
        canal = torch.maximum(self._anatomy.canal.at(places.lower), jaw + 1)
        spots.paint(canal - 0.4, torch.maximum(spongy, torch.tensor(rng.uniform(200, 900))))
        spots.paint(canal, 30.0)
        if rng.random() < 0.2:  # a cyst
            centre = to_tensor([int(rng.choice([-1, 1])) * 27, rng.uniform(-25, 5), -12])[:, None]
            spots.paint(torch.maximum((places.lower - centre).norm(dim=0) - rng.uniform(4, 13), jaw + 0.7), 30.0)

        face = ramp(places.upper[2], 55, 30)
        thickness = (
            rng.uniform(1.2, 2.8) * (1 - rng.uniform(0.3, 0.65) * face) * torch.exp(0.3 * bumps - 0.25 * patches)
        )
        dense = cortex * (rng.uniform(0.65, 1.0) - rng.uniform(0, 0.2) * face + 0.09 * patches) + 0.3 * texture
        _paint_bone(spots, others, thickness, dense, marrow + rng.uniform(0, 200))
        x, y, z = places.upper
        mastoid = torch.hypot(torch.hypot(x.abs() - 50, y - CONDYLE[1] - 24), z - CONDYLE[2]) - rng.uniform(10, 20)
        cells = torch.stack([mastoid, others + 1.2, 0.8 * texture / (texture.std() + 1)]).amax(0)
        spots.paint(cells, -900.0)

        lamina = cortex * rng.uniform(0.3, 0.9)
        for arch, own, bone in ((upper, upper_teeth, others), (lower, teeth, jaw)):
            some, pocket = arch.some, torch.maximum(arch.pocket, bone[arch.some])
            spots.paint(torch.maximum(pocket - 0.4, bone[some]), spots.hu[some].clamp(min=lamina), some)
            spots.paint(pocket, 150.0, some)
            spots.paint(own[some], arch.hu, some)

        metal = upper.everywhere(upper.metal, 0.0) + lower.everywhere(lower.metal, 0.0) * (gap > 0)
        metal += self._surgery.plate(spots.canvas, places.lower, whole, self._anatomy.mandible)
        every = torch.stack([jaw, teeth, upper_teeth, torch.maximum(others, -cells)]).amin(0)
        return Painted(jaw < 0, teeth < 0, every < 0, metal)

    def _mandible(self, places: Places, bumps: torch.Tensor) -> torch.Tensor:
        _, y, z = places.lower
        alveolar = ramp(z - 0.15 * (y + 40), -18, -8) * ramp(y, 10, 0) * (self._findings.missing_lower < 1)
        own, fine = self._anatomy.jaw.field.at(places.own), self._anatomy.mandible.at(places.lower)
        own += self._thinning * ramp(z, 25, 8) + 0.1
        share = self._own_share * (1 - 0.8 * alveolar)
        distance = torch.lerp(fine, own, share)
        # The middle of a ramus, and the coronoid process above it, can be nearly as thin as paper.
        ramus = ramp(torch.hypot(y - 22, (z - 18) / 1.7), 17, 6)
        own, fine = self._anatomy.jaw.field.deepest.at(places.own), self._anatomy.mandible.deepest.at(places.lower)
        distance += self._wasting * ramus * (-torch.lerp(fine, own, share) - 1.1).relu()
        return distance + 0.13 * bumps + self._shrinkage(places.lower, True) * ramp(z - 0.2 * (y + 45), -24, -4)

    def _others(
        self,
        places: Places,
        jaw: torch.Tensor,
        teeth: torch.Tensor,
        upper: Arch,
        bumps: torch.Tensor,
        patches: torch.Tensor,
        rng: np.random.Generator,
    ) -> torch.Tensor:
        """Skull, spine and hyoid. The skull is made to fit the condyles, across a joint space of any width."""
        skull, spine, hyoid = self._rest(places)
        x, y, z = places.upper
        skull += rng.uniform(-0.25, 0.1) + 0.12 * bumps + self._shrinkage(places.upper, False) * ramp(z, 28, 12)
        skull = -rounded(-skull, -upper.everywhere(upper.alveolus), 2.0)
        joint = rng.uniform(0.7, 3.0) * torch.exp(0.25 * patches)
        fossa = torch.stack([jaw - joint - rng.uniform(1, 3), skull - 4, CONDYLE[2] - 1 - z, CONDYLE[1] - 14 - y]).amax(
            0
        )
        styloid = torch.hypot(x.abs() - 38 - 0.25 * (z - 25), y - 48 - 0.5 * (z - 25)) - rng.uniform(0.8, 2)
        styloid = torch.maximum(styloid, (z - 35).abs() - rng.uniform(10, 40))
        skull = rounded(torch.minimum(torch.minimum(skull, styloid), fossa), joint - jaw, 1.0)
        hyoid += rng.uniform(0, 0.8) + ramp(places.lower[2], -32, -40) * (rng.uniform(0, 3) + patches).relu()
        neck = torch.minimum(torch.maximum(spine + 0.2 * bumps + 0.3, 1.2 - skull), hyoid)
        return torch.maximum(torch.minimum(skull, torch.maximum(neck, 2.5 - jaw)), 0.8 - teeth)

    def _shrinkage(self, points: torch.Tensor, lower: bool) -> torch.Tensor:
        """The ridge wastes away where teeth are lost."""
        lost = [tooth for tooth in self._dentition.lost if tooth.lower == lower]
        reach = 9 + 9 * len(lost) / 14
        return self._resorption * (0.5 + len(lost) / 28) * ramp(_to_teeth(points, lost, (8.0,)), reach, 0.3 * reach)


def _to_teeth(points: torch.Tensor, teeth: list[Tooth], depths_mm: tuple[float, ...]) -> torch.Tensor:
    """Distance to the nearest of some points on the teeth's axes, where that is under 20 mm."""
    distance = torch.full_like(points[0], 20.0)
    if teeth:
        marks = to_tensor([t.tip + depth * t.axes[2] for t in teeth for depth in depths_mm])
        low, high = (limit.view(3, *[1] * distance.ndim) for limit in marks.aminmax(dim=0))
        near = ((points > low - 20) & (points < high + 20)).all(0)
        distance[near] = torch.cdist(points[:, near].T, marks).amin(1).clamp(max=20)
    return distance


def _paint_bone(
    spots: Spots, distance: torch.Tensor, cortex_mm: torch.Tensor, dense: torch.Tensor, spongy: torch.Tensor
) -> None:
    spots.paint(distance, torch.lerp(dense, spongy, spots.canvas.cover((distance + cortex_mm) * 0.7)))
