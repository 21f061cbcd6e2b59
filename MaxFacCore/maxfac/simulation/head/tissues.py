"""The soft tissue and air of a head. They are not anatomy so much as its ingredients, in about the right places."""

import torch

from maxfac.imaging.grid import Grid
from maxfac.simulation.canvas import Canvas, ellipsoid
from maxfac.simulation.head.anatomy import CONDYLE, Anatomy
from maxfac.simulation.head.findings import Findings
from maxfac.simulation.head.pose import Places
from maxfac.simulation.scanner import regrid


def paint_tissues(
    canvas: Canvas, grid: Grid, places: Places, bone: torch.Tensor, anatomy: Anatomy, findings: Findings
) -> None:
    """`places`, and `bone` as the distance to any bone or tooth, are on the coarse `grid`."""
    rng, coarse = canvas.rng, Canvas(grid, canvas.rng)
    x, y, z = places.upper
    skin = torch.minimum(anatomy.body.at(places.upper), anatomy.body.at(places.lower))
    skin += 1.5 * coarse.noise(14) - rng.uniform(0, 13)
    nose = ellipsoid(places.upper, (0, -56, 38), (13, 20, 22))
    skin = torch.minimum(torch.minimum(skin, nose), bone - 3)

    fat = torch.minimum(-skin - rng.uniform(3, 12), 3 * coarse.noise(rng.uniform(4, 9)) + rng.uniform(0, 4))
    fat = torch.maximum(fat, torch.maximum(skin + 1.5, rng.uniform(0, 3) - bone))
    coarse.hu = rng.uniform(20, 70) + rng.uniform(3, 15) * coarse.noise(5)
    coarse.paint(fat, rng.uniform(-130, -50))
    vessels = 7 * torch.hypot(coarse.noise([13, 13, 45]), coarse.noise([13, 13, 45])) - rng.uniform(0.5, 2.2)
    vessels = torch.maximum(vessels + (10 - y).relu() / 25, torch.maximum(skin + 5, 1.5 - bone))
    coarse.paint(vessels, rng.uniform(150, 520) if findings.contrast else 55.0)

    wobble = coarse.noise(7)
    pharynx = ellipsoid(places.upper, (0, rng.uniform(20, 30), -20), (rng.uniform(6, 16), rng.uniform(3, 9), 75))
    mouth = ellipsoid(places.upper, (0, -20, 8), (rng.uniform(15, 38), rng.uniform(22, 42), rng.uniform(4, 13)))
    mouth = torch.maximum(mouth, 3 * coarse.noise(10) + rng.uniform(-4, 4) - findings.opening_degrees)
    sinuses = torch.maximum(ellipsoid(places.upper, (0, -8, 48), (42, 40, 28)), 3 * wobble - rng.uniform(0.5, 6))
    ears = torch.maximum(torch.hypot(y - CONDYLE[1] - 14, z - CONDYLE[2] - 2) - 3.5, 42 - x.abs())
    air = torch.stack([pharynx + wobble, mouth, torch.maximum(sinuses, rng.uniform(-1, 2) - bone), ears, -skin]).amin(0)
    if canvas.chance(0.35):  # a chin rest, a head holder or a mask
        holder = torch.maximum((skin - rng.uniform(3, 9)).abs() - rng.uniform(1, 3), 9 * coarse.noise(30) + 4)
        coarse.hu[holder < 1.5] = rng.uniform(-150, 450)
        air = torch.maximum(air, -holder)
    canvas.paint(-regrid(air, grid, canvas.grid), regrid(coarse.hu, grid, canvas.grid))
