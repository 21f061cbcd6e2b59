"""Losses on logits. Targets are shares of a voxel between 0 and 1; a negative target is unknown and left out."""

from collections.abc import Callable

import torch
from torch.nn import functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

UNKNOWN = -1.0


def dice(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Each channel's Dice loss over the whole batch. The squares put its minimum at the target, also for shares."""
    predicted, target = logits.sigmoid() * (target >= 0), target.clamp(min=0)
    axes = (0, *range(2, logits.ndim))
    smoothing = 50.0  # voxels; keeps batches without the structure from dominating
    return (((predicted - target) ** 2).sum(axes) / ((predicted**2 + target**2).sum(axes) + smoothing)).mean()


def dice_and_cross_entropy(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    entropy = functional.binary_cross_entropy_with_logits(logits, target.clamp(min=0), (target >= 0).float())
    return dice(logits, target) + 4 * entropy


LOSSES: dict[str, Loss] = {"dice": dice, "dice+bce": dice_and_cross_entropy}
