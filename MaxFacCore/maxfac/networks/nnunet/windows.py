"""nnU-Net's sliding windows. Only one row of them is held, and each plane is handed on as soon as it is complete."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from maxfac.errors import MaxFacError
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.runtime import Runtime
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.progress import Progress

_PEAK = 10
_LEAST_WEIGHT = 2.0**-24
"""The smallest number in float16."""


def window_starts(length: int, patch: int) -> list[int]:
    """Evenly spread, and at most half a patch apart."""
    return np.linspace(0, length - patch, math.ceil(2 * (length - patch) / patch) + 1).round().astype(int).tolist()


def blended_scores(
    planes: Callable[[slice], torch.Tensor],
    shape: Sequence[int],
    runtime: Runtime[NnUNet],
    progress: Progress,
    wanted: np.ndarray | None = None,
) -> Iterator[torch.Tensor]:
    """The folds' mean scores for each plane of a volume, as [class, y, x]. `planes` gives some of its input.

    With `wanted`, an array of voxel indices, a window is run only if it is the nearest to one of them. Where none ran,
    all scores are 0. Scores are summed in float16 as nnU-Net sums them, which also halves the memory.
    """
    patch = runtime.model.plans.patch
    missing = np.subtract(patch, shape).clip(min=0)
    size, before = (missing + shape).tolist(), (missing // 2).tolist()
    padding = np.stack([before, missing - before], axis=1)[::-1].ravel().tolist()
    starts = [window_starts(*lengths) for lengths in zip(size, patch, strict=True)]
    windows = list(itertools.product(*starts)) if wanted is None else _nearest(wanted + before, starts, patch)
    folds, weight = list(runtime.model.card["networks"]), _gaussian(patch)
    rows, columns = (slice(first, first + length) for first, length in zip(before[1:], shape[1:], strict=True))
    sums = torch.zeros(patch[0], len(folds), runtime.model.plans.outputs, *size[1:], dtype=torch.half)
    weights, done = torch.zeros(patch[0], 1, 1, *size[1:], dtype=torch.half), 0

    for first, following in itertools.pairwise([*starts[0], size[0]]):
        if row := [corner for level, *corner in windows if level == first]:
            inputs = functional.pad(planes(slice(first, min(first + patch[0], shape[0]))), padding)
        for corner in row:
            y, x = (slice(start, start + length) for start, length in zip(corner, patch[1:], strict=True))
            weights[:, 0, 0, y, x] += weight
            for n, fold in enumerate(folds):
                scores = to_tensor(runtime.run(fold, to_array(inputs[None, :, y, x])))
                for level in range(patch[0]):
                    sums[level, n, :, y, x] += scores[:, level] * weight[level]
                del scores
                done += 1
                progress(done / len(windows) / len(folds))
        finished = following - first
        for level in range(max(before[0] - first, 0), min(finished, before[0] + shape[0] - first)):
            mean = (
                sums[level, ..., rows, columns].float()
                / weights[level, ..., rows, columns].float().clamp(_LEAST_WEIGHT)
            ).mean(0)
            if not mean.sum().isfinite():
                raise MaxFacError("The model's scores overflowed. Check that the scan is of the kind that it learned.")
            yield mean
        for held in (sums, weights):
            for level in range(patch[0]):
                held[level] = held[level + finished] if level + finished < patch[0] else 0


def _gaussian(patch: Sequence[int]) -> torch.Tensor:
    z, y, x = (np.exp(-0.5 * ((np.arange(length) - length // 2) / (length / 8)) ** 2) for length in patch)
    return to_tensor(_PEAK * z[:, None, None] * np.outer(y, x)).clamp(_LEAST_WEIGHT).half()


def _nearest(indices: np.ndarray, starts: list[list[int]], patch: Sequence[int]) -> list[tuple[int, ...]]:
    corners = [
        own[np.searchsorted((own[1:] + own[:-1] + length) / 2, column)]
        for own, length, column in zip(map(np.array, starts), patch, indices.T, strict=True)
    ]
    return sorted(set(zip(*(column.tolist() for column in corners), strict=True)))
