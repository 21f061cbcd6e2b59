"""A tooth in its setting: between neighbours in bone, under its opponents, or extracted."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.simulation.canvas import Canvas, ramp, rounded, transform
from maxfac.simulation.fields import FAR_MM
from maxfac.simulation.tooth.shapes import Shape, made_shape
from maxfac.simulation.tooth.tissues import Findings, Greys, Tissues, Tooth

_AIR = -1000.0


@dataclass(frozen=True)
class Truth:
    """Shares of each voxel. The first four are of the middle tooth alone."""

    tooth: torch.Tensor
    pulp: torch.Tensor
    lesion: torch.Tensor
    calcified: torch.Tensor
    surface: torch.Tensor
    """Signed distance to the middle tooth."""
    nearest: torch.Tensor
    """Signed distance to the nearest tooth."""
    metal: torch.Tensor


@dataclass(frozen=True, eq=False)
class Jaw:
    """Its frame is close to that of the middle tooth, which is the first."""

    teeth: list[Tooth]
    greys: Greys
    medium: float
    """What surrounds bone and teeth."""
    in_bone: bool
    seed: int

    @classmethod
    def draw(
        cls, shape: Shape, others: list[Shape], findings: Findings, in_bone: bool, rng: np.random.Generator
    ) -> Jaw:
        dentine = rng.uniform(1050, 2000)
        medium = rng.uniform(-80, 200) if rng.random() < (0.88 if in_bone else 0.5) else _AIR
        if not in_bone and rng.random() < 0.15:
            medium = rng.uniform(-500, 0.45 * dentine)
        pulp = rng.choice(
            [medium + rng.uniform(0, 250), rng.uniform(0, 0.35 * dentine), _AIR],
            p=[0.6, 0.36, 0.04] if in_bone else [0.45, 0.25, 0.3],
        )
        lesion = rng.choice(
            [pulp, medium, rng.uniform(0, 0.3 * dentine), pulp + rng.uniform(0.1, 0.5) * (dentine - pulp)]
        )
        greys = Greys(
            dentine,
            dentine + rng.uniform(300, 1700) * (rng.random() < 0.94),
            pulp,
            min(lesion, (0.3 if findings.calcified else 0.55) * dentine),
        )

        def place(shape: Shape, findings: Findings, tip: tuple[float, ...], size: float, flip: int = 1) -> Tooth:
            turn = Rotation.from_rotvec(rng.normal(0, (0.06, 0.05, 0.12))).as_matrix()
            matrix = np.diag(rng.uniform(0.94, 1.06, 3) * (1, int(rng.choice([-1, 1])), flip) / size) @ turn
            return Tooth(shape, findings, int(rng.integers(2**31)), matrix, -matrix @ tip)

        size = rng.uniform(0.85, 1.2)
        teeth = [place(shape, findings, (0, 0, 0), size)]
        for flip in (1, -1)[: in_bone * (1 + (rng.random() < 0.6))]:
            bite, curve = rng.uniform(-0.3, 1.5) - rng.exponential(3) * (rng.random() < 0.4), rng.uniform(0, 0.03)
            start, overjet = rng.uniform(-5, 5), rng.uniform(-2.5, 2.5)
            for side in (0, 1):
                edge, way = size * shape.contacts[side] if flip > 0 else start, 2 * side - 1
                for _ in range(2):
                    other, found = others[rng.integers(len(others))], Findings.random(rng, 0.25)
                    x = edge - size * other.contacts[1 - side] + way * rng.uniform(-0.6, 0.3)
                    edge = x + size * other.contacts[side]
                    y = curve * x**2 + rng.normal(0, 0.5) + overjet * (flip < 0)
                    z = rng.normal(0, 0.4) + bite * (flip < 0)
                    if rng.random() < 0.88:
                        teeth.append(place(other, found, (x, y, z), size, flip))
        return cls(teeth, greys, medium, in_bone, int(rng.integers(2**31)))

    def paint(self, canvas: Canvas, points: torch.Tensor) -> Truth:
        """`points` says where in the jaw each voxel of the canvas lies."""
        flat = points.flatten(1)
        nearest = torch.full_like(flat[0], FAR_MM)
        hu, solid, metal = torch.zeros(3, flat.shape[1])
        own = torch.zeros(4, flat.shape[1])
        surfaces = []
        for tooth in self.teeth:
            scale = np.cbrt(abs(np.linalg.det(tooth.matrix)))
            surface = tooth.shape.field.at(transform(flat, tooth.matrix, tooth.offset)) / scale
            surface = torch.maximum(surface, 0.5 * ramp(flat[2].abs(), 6, 10) - nearest)  # crowns touch, roots do not
            nearest = torch.minimum(nearest, surface)
            surfaces.append(surface)
            if len(some := (surface < 4 * canvas.edge_mm).nonzero()[:, 0]):
                tissues = Tissues(tooth, flat[:, some], surface[some], self.greys, canvas)
                for total, part in ((hu, tissues.hu), (solid, tissues.solid), (metal, tissues.metal)):
                    total.index_add_(0, some, part)
                if tooth is self.teeth[0]:
                    own[:, some] = torch.stack([tissues.solid, tissues.pulp, tissues.lesion, tissues.calcified])
        shape = canvas.grid.shape
        canvas.hu = hu.view(shape) + self._surroundings(
            canvas, points, nearest.view(shape), (1 - solid).relu().view(shape)
        )
        return Truth(*(values.view(shape) for values in (*own, surfaces[0], nearest, metal * (metal > 0.01))))

    def _surroundings(
        self, canvas: Canvas, points: torch.Tensor, teeth: torch.Tensor, free: torch.Tensor
    ) -> torch.Tensor:
        rng, (x, y, z), cover = np.random.default_rng(self.seed), points, canvas.cover
        depth, swell = z.abs(), canvas.noise(5.0)
        crown = self.teeth[0].in_jaw(np.array([0, 0, self.teeth[0].shape.crown_mm]))[2]
        gum = crown + rng.uniform(-2, 1) if self.in_bone else rng.uniform(0, 14)
        air = cover(torch.maximum(depth - gum + 0.6 * swell, y.abs() - rng.uniform(4, 14) + 2 * swell))
        soft = self.medium + (_AIR - self.medium) * air * (rng.random() < (0.55 if self.in_bone else 0.2))
        if not self.in_bone:
            return free * soft
        plain = rng.random() < 0.25
        swell = swell * (not plain)
        crest = crown + rng.uniform(0, 2) + rng.exponential(0.8)
        width = rng.uniform(2.5, 9 if plain else 6) + rng.uniform(0, 4) * ramp(depth, crest, crest + 12) + 0.5 * swell
        ridge = (y - rng.normal(0, 1) - rng.uniform(0, 0.02) * x**2).abs() - width
        ridge = -rounded(-ridge, rng.uniform(0, 1.5) - teeth, 1.5)
        ends = torch.maximum(crest - depth + 0.5 * swell, depth - rng.uniform(22, 38))
        bone = rounded(ridge, ends, 0.1 if plain else rng.uniform(1, 4))
        if rng.random() < 0.25:  # a sinus, a nerve canal or a cyst
            hollow = torch.hypot(y - rng.normal(0, 2), depth - rng.uniform(21, 27)) - rng.uniform(1.2, 7) + swell
            bone = torch.maximum(bone, -hollow)
        ligament = (rng.uniform(0.1, 0.4) * (1 + 0.25 * swell)).relu() * (rng.random() < 0.96)
        dense = self.medium + (self.greys.dentine - self.medium) * rng.uniform(0.45 if plain else 0.68, 1.06)
        grain = rng.uniform(0.3, 0.9)
        struts = canvas.noise(grain) if rng.random() < 0.5 else 1 - 1.6 * canvas.noise(1.6 * grain).abs()
        spongy = (rng.uniform(0.2, 0.8) + rng.uniform(0.05, 0.4) * struts + 0.08 * swell).clamp(0, 1)
        cortex = rng.uniform(0.4, 1.5) + rng.uniform(0, 2.2) * ramp(depth, crest, crest + 12)
        compact = torch.maximum(
            cover(-bone - cortex), rng.uniform(0, 1) * cover(teeth - ligament - rng.uniform(0.2, 0.5))
        )
        if plain and rng.random() < 0.6:
            spongy, compact = 0.9 + rng.uniform(0, 0.15) * struts, 0 * compact
        share = torch.minimum(cover(bone), 1 - cover(teeth - ligament))
        return free * soft + torch.minimum(share, free) * (dense - self.medium) * spongy.lerp(torch.ones(()), compact)


def sample_jaw(findings: Findings, seed: int = 2, in_bone: bool = True) -> Jaw:
    """A premolar between its like, with usual grey values. It needs no data."""
    shapes = [made_shape(np.random.default_rng([seed, n]), 1) for n in range(3)]
    jaw = Jaw.draw(shapes[0], shapes, findings, in_bone, np.random.default_rng(seed))
    return replace(jaw, greys=Greys(1500, 2500, 150, 120), medium=40.0)
