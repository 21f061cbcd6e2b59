"""Some voxels of a canvas, as a list. Bones and teeth fill little of a head, so they are painted on these alone."""

from __future__ import annotations

import torch
from numpy.typing import ArrayLike

from maxfac.simulation.canvas import Canvas, transform


class Spots:
    def __init__(self, canvas: Canvas, chosen: torch.Tensor) -> None:
        self.canvas, self.rng = canvas, canvas.rng
        self.index = chosen.flatten().nonzero()[:, 0]
        width, height, _ = canvas.grid.size
        indices = torch.stack([self.index % width, self.index // width % height, self.index // (width * height)])
        self.points = transform(indices.float(), canvas.grid.steps, canvas.grid.origin)
        self.hu = self.take(canvas.hu)

    def take(self, volume: torch.Tensor) -> torch.Tensor:
        return volume.flatten().index_select(0, self.index)

    def spread(self, values: torch.Tensor, onto: torch.Tensor | None = None) -> torch.Tensor:
        volume = torch.zeros(self.canvas.grid.shape, dtype=values.dtype) if onto is None else onto
        volume.view(-1)[self.index] = values
        return volume

    def noise(self, grain_mm: ArrayLike) -> torch.Tensor:
        return self.take(self.canvas.noise(grain_mm))

    def paint(self, distance: torch.Tensor, hu: torch.Tensor | float, some: torch.Tensor | None = None) -> None:
        """`some` are the indices of the spots that `distance` is given for."""
        part = slice(None) if some is None else some
        self.hu[part] = torch.lerp(self.hu[part], torch.as_tensor(hu, dtype=torch.float32), self.canvas.cover(distance))
