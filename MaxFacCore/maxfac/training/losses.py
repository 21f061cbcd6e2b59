"""Losses on logits. Targets are shares of a voxel between 0 and 1; a negative target is unknown and left out."""

import math
from collections.abc import Callable

import torch
from torch.nn import functional

type Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

UNKNOWN = -1.0
_SMOOTHING = 50.0
"""Voxels. It keeps batches without the structure from dominating a Dice loss."""


def dice(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Each channel's Dice loss over the whole batch. The squares put its minimum at the target, also for shares."""
    predicted, target = logits.sigmoid() * (target >= 0), target.clamp(min=0)
    axes = (0, *range(2, logits.ndim))
    return (((predicted - target) ** 2).sum(axes) / ((predicted**2 + target**2).sum(axes) + _SMOOTHING)).mean()


def cross_entropy(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target.clamp(min=0), (target >= 0).float())


def dice_and_cross_entropy(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return dice(logits, target) + 4 * cross_entropy(logits, target)


def combo(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """SASeg's: cross entropy plus Dice without the squares, in equal parts."""
    predicted, known = logits.sigmoid() * (target >= 0), target.clamp(min=0)
    axes = (0, *range(2, logits.ndim))
    overlap = (2 * (predicted * known).sum(axes) + _SMOOTHING) / ((predicted + known).sum(axes) + _SMOOTHING)
    return cross_entropy(logits, target) + (1 - overlap).mean()


LOSSES: dict[str, Loss] = {
    "dice": dice,
    "bce": cross_entropy,
    "dice+bce": dice_and_cross_entropy,
    "combo": combo,
    # Puts the true surface at a probability of 0.7, MS-D's cut-off, rather than at 0.5.
    "dice+bce@0.7": lambda logits, target: dice_and_cross_entropy(logits - math.log(0.7 / 0.3), target),
}
