"""The pulp and the resorption lesion of one tooth, as signed distances at points in its own frame."""

import numpy as np
import torch

from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import ellipsoid, ramp, rounded, transform, tube
from maxfac.simulation.tooth.shapes import Shape


def waves(points: torch.Tensor, grain_mm: float, rng: np.random.Generator) -> torch.Tensor:
    """Smooth noise of unit variance. Unlike a canvas's, it is the same in every scan of the tooth."""
    phases, rates = to_tensor(rng.uniform(0, 7, (12, 1))), to_tensor(rng.normal(0, 1.3 / grain_mm, (12, 3)))
    return torch.addmm(phases, rates, points).sin_().sum(0) / 6**0.5


def pulp_of(shape: Shape, points: torch.Tensor, surface: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """A chamber with the neck's outline, horns above it, and one or two canals in each root."""
    if shape.pulp is not None and rng.random() < 0.8:
        return shape.pulp.at(points) + rng.uniform(-0.25, 0.1)
    x, y, z = points
    crown, several = shape.crown_mm, len(shape.roots) > 1
    size = rng.uniform(0.16, 0.42) if rng.random() < 0.85 else rng.uniform(0.42, 0.6)
    roof = crown - rng.uniform(0.5, 3) - 2 * size * (not several)
    floor = crown + rng.uniform(0.8, 3)
    neck = shape.outline(crown + 0.5).mean(axis=0)
    scale = min(size * rng.uniform(1, 1.5), 0.62)
    if rng.random() < 0.25:
        radii = scale * np.ptp(shape.outline(crown + 0.5), axis=0)[:2] / 2 * rng.uniform(1, 1.3)
        pulp = ellipsoid(points, (*neck[:2], (roof + floor) / 2), (*radii, (floor - roof) / 2 + 0.6))
    else:
        section = shape.field.at(transform(points, np.diag([1 / scale, 1 / scale, 0]), neck - (*neck[:2] / scale, 0)))
        pulp = rounded(scale * section, torch.maximum(roof - z, z - floor), rng.uniform(0.4, 1.5))

    levels = np.arange(-4, 32, 0.05)
    at = ((z + 4) / 0.05).long().clamp(0, len(levels) - 1)
    blend, even, least = rng.uniform(0.1, 1), rng.random() < 0.2, rng.uniform(0.08, 0.25)
    closed = rng.uniform(0.5, 5) * (rng.random() < 0.3)
    for root in shape.roots:
        cx, cy, room = (np.interp(levels, root[:, 2], root[:, column]) for column in (0, 1, 3))
        twin = rng.random() < 0.25
        radius = np.maximum(size * room * (0.6 if several else 1) * (0.6 if twin else 1), least)
        radius = np.minimum(radius, np.median(radius[levels > crown]) + 0.15) if even else radius
        stretch = 1 if twin or rng.random() < 0.4 else rng.uniform(1, 1.9)
        for side in (-1, 1) if twin else (0,):
            horn, lean = roof - rng.uniform(0, 2) * (rng.random() < 0.7), rng.normal(0, 0.25, 2) * several
            rise = (crown - levels).clip(0, 4)
            width = np.minimum(radius, 0.45 * (levels - horn)) - (levels - root[-1, 2] + closed - 0.3).clip(min=0)
            table = to_tensor(np.stack([cx + lean[0] * rise, cy + lean[1] * rise + side * 0.42 * room, width]))[:, at]
            canal = torch.hypot(x - table[0], (y - table[1]) / stretch) - table[2]
            pulp = -rounded(-pulp, -canal, blend)
    pulp = pulp + rng.uniform(0, 0.08) * waves(points, 1.5, rng)
    return torch.maximum(pulp, surface + 1.1 - 1.6 * ramp(z, crown, shape.length_mm) ** 2)


def portal_of(shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Where a lesion enters: on the surface, at or below the neck."""
    outline = shape.outline(
        shape.crown_mm + min(rng.uniform(-1, 2) + rng.exponential(0.9), 0.4 * (shape.length_mm - shape.crown_mm))
    )
    return outline[rng.integers(len(outline))]


def lesion_of(
    shape: Shape, portal: np.ndarray, points: torch.Tensor, surface: torch.Tensor, rng: np.random.Generator
) -> torch.Tensor:
    """A bowl or cave at the portal, which may spread round the root and send channels along it.

    It is not yet cut to the dentine.
    """
    middle = shape.outline(portal[2]).mean(axis=0)
    inward = (middle - portal) / max(np.linalg.norm(middle - portal), 0.1)
    reach = np.exp(rng.uniform(np.log(0.95), np.log(3.0)))
    centre = portal + inward * min(rng.uniform(0, 1.5), reach)
    lesion = ellipsoid(points, tuple(centre), tuple(reach * rng.uniform(0.8, [1.3, 1.3, 1.6])))
    for _ in range(rng.integers(1, 5) * (rng.random() < 0.4)):
        lobe = centre + rng.normal(0, 0.55 * reach, 3) + 0.3 * inward
        lesion = torch.minimum(lesion, ellipsoid(points, tuple(lobe), tuple(reach * rng.uniform(0.4, 0.9, 3))))
    if rng.random() < 0.4:
        x, y, z = transform(points, np.eye(3), -middle)
        turn = torch.atan2(-y, -x) - np.arctan2(inward[1], inward[0]) + rng.normal(0, 0.3)
        around = ((turn + np.pi) % (2 * np.pi) - np.pi).abs() / rng.uniform(0.7, 3.4)
        height = rng.uniform(0.9, 3.8)
        band = (torch.hypot(around, (z - rng.uniform(-0.3, 0.7) * height) / height) - 1) * min(height, 2)
        lesion = torch.minimum(lesion, rounded(band, -surface - rng.uniform(1.3, 3.5), 0.5))
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.3)):
        course = (
            centre + 0.7 * inward + np.cumsum([(0, 0, 0), *rng.normal((0, 0, 1.3), (0.6, 0.6, 0.8), (3, 3))], axis=0)
        )
        lesion = torch.minimum(lesion, tube(points, course) - rng.uniform(0.25, 0.6))
    if rng.random() < 0.55:  # a shell of dentine is left, except at the portal, or altogether
        opening = ellipsoid(points, tuple(portal), (rng.uniform(0.5, 1.6),) * 3) + 9 * (rng.random() < 0.25)
        lesion = rounded(lesion, torch.minimum(surface + rng.uniform(0.2, 0.7), opening), 0.3)
    rough = rng.uniform(0.05, 0.3) * (rng.random() < 0.8)
    return lesion + rough * (waves(points, rng.uniform(0.8, 2), rng) + 0.4 * waves(points, 0.45, rng))
