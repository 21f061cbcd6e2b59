"""Where each voxel of a scan lies in the anatomy, for one individual in one position."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.canvas import Canvas, points_of, transform
from maxfac.simulation.fields import sample
from maxfac.simulation.head.anatomy import CONDYLE, Jaw
from maxfac.simulation.head.findings import Findings


@dataclass(frozen=True)
class Places:
    """Points of shape (3, ...): in the mean's frame for the skull and for the lower jaw, and in the jaw's own."""

    upper: torch.Tensor
    lower: torch.Tensor
    own: torch.Tensor


class Pose:
    """A smooth map, held on a coarse grid."""

    def __init__(
        self, scanned: Grid, jaw: Jaw, findings: Findings, degrees: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._grid = Grid.around(scanned.corners, [4.0] * 3, 8)
        canvas = Canvas(self._grid, rng)
        self.size = rng.uniform(0.72, 0.88) if findings.child else rng.normal(0.98, 0.04)
        stretch = np.exp(rng.normal(0, 0.03, 3)) * (int(rng.choice([-1, 1])), 1, 1) / self.size
        turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        head = transform(points_of(self._grid), stretch[:, None] * turn)
        head += rng.uniform(0.3, 1.3) * torch.stack([canvas.noise(28) for _ in range(3)])
        for side in (-1, 1):  # condyles differ more than the rest: wide or narrow, flat or round, turned and bent
            offsets = transform(head, np.eye(3), -CONDYLE * (side, 1, 1))
            change = rng.normal(np.diag([-0.08, 0, 0.05]), 0.16)
            head += transform(offsets, change) * torch.exp(-0.5 * offsets.square().sum(0) / 13**2)

        hinge = Rotation.from_euler("x", -findings.opening_degrees, degrees=True).as_matrix()
        axis = CONDYLE * (0, 1, 1)
        glide = np.array([0, 0.5, 0.25]) * max(0.0, findings.opening_degrees - 4) + rng.normal(0, [0.7, 1.3, 0.1])
        own = transform(head, hinge, axis - hinge @ axis + glide)
        upper, lower = (to_tensor(jaw.to_mean(to_array(p.flatten(1).T)).T).view(p.shape) for p in (head, own))
        self._maps = torch.cat([upper, lower, own])

    def places(self, points: torch.Tensor) -> Places:
        return Places(*sample(self._maps, self._grid, points).split(3))
