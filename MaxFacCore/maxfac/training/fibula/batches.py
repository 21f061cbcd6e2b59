"""The mix of patches that each fibula network learns from."""

from pathlib import Path

import numpy as np
import torch

from maxfac.imaging.grid import Grid
from maxfac.jobs.fibula.conventions import scale_hu
from maxfac.simulation.canvas import points_of
from maxfac.simulation.leg.assembly import assemble_legs
from maxfac.training.fibula import real, simulated
from maxfac.training.fibula.simulated import Patch

SPACING_MM = {"fine": (0.8, 0.8, 1.0), "bilateral": (2.5, 2.5, 2.5), "unilateral": (2.5, 2.5, 2.5)}

_MIRRORED = {"fine": 0.05, "bilateral": 0.5, "unilateral": 0.3}
"""The share of right legs. The unilateral network needs some: a single leg's side is unknown before it has run."""

# Sizes vary, so that the network cannot lean on its distance from the patch's border.
_SIZES = {
    "fine": [(48, 48, 48), (56, 56, 40), (40, 40, 72), (64, 64, 32), (48, 48, 64)],
    "coarse": [(48, 48, 48), (56, 56, 40), (40, 40, 80), (72, 56, 32), (48, 48, 64), (64, 64, 24)],
}


class FibulaBatches:
    def __init__(self, network: str, data: Path, batch: int, stride: int, real_share: float) -> None:
        self._network = network
        self._batch = batch
        self._stride = stride
        self._real_share = real_share
        self._legs = assemble_legs(data / "leg" / "shapes", held_out=False)
        self._real_legs = real.read_legs(data, SPACING_MM[network][0])
        self._heads = [] if network == "fine" else real.read_heads(data, SPACING_MM[network][0])

    def __call__(self, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        size = rng.choice(_SIZES["fine" if self._network == "fine" else "coarse"])
        grid = Grid.centred((0, 0, 0), np.diag(SPACING_MM[self._network]), size + -size % self._stride)
        images, targets = zip(*(_varied(self._patch(grid, rng), grid, rng) for _ in range(self._batch)), strict=True)
        return scale_hu(torch.stack(images)[:, None]), torch.stack(targets)

    def _patch(self, grid: Grid, rng: np.random.Generator) -> Patch:
        mirrored, draw = _MIRRORED[self._network], rng.random()
        if rng.random() < self._real_share and self._real_legs:
            return self._real_legs[rng.integers(len(self._real_legs))].patch(grid, rng, mirrored, 0.75)
        if self._network == "fine":
            return simulated.fine_patch(grid, self._legs, rng, mirrored)
        if draw < 0.14 and self._heads:
            return self._heads[rng.integers(len(self._heads))].patch(grid, rng, 0.5, 0.0)
        if draw < 0.23:
            return simulated.clutter_patch(grid, rng)
        return simulated.coarse_patch(grid, self._legs, rng, mirrored)


def _varied(patch: Patch, grid: Grid, rng: np.random.Generator) -> Patch:
    """Cut the field of view, and miscalibrate."""
    hu, target = patch
    if rng.random() < 0.2:
        direction = rng.normal(0, [1, 1, 0.1] if rng.random() < 0.6 else [0.1, 0.1, 1])
        depth = sum(
            axis * share for axis, share in zip(points_of(grid), direction / np.linalg.norm(direction), strict=True)
        )
        outside = depth > rng.uniform(0, 22) * grid.spacing[0]
        hu[outside] = -1024
        target[:, outside] = 0
    bone_gain = rng.uniform(0.55, 1.3) if rng.random() < 0.25 else 1.0
    hu = hu + (bone_gain - 1) * (hu - 60).clamp(0, 2000)
    return (hu + 1000) * rng.normal(1, 0.025) - 1000 + rng.normal(0, 12), target
