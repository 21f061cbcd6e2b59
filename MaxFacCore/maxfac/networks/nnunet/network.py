"""nnU-Net's plain and residual U-Nets, built from their weights, for inference.

Feature maps flow from layer to layer as planes of [y, x, channel]. A CPU takes four planes at a time, so the work stays
in its cache and a layer frees its input while it writes its output. A GPU takes all at once. Instance normalisation
needs a whole patch's mean and variance, so a layer yields its first plane only when it has convolved the last.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from maxfac.errors import MaxFacError
from maxfac.networks.nnunet.plans import Plans
from maxfac.networks.scratch import scratch
from maxfac.networks.tensors import to_tensor

Planes = Iterable[torch.Tensor]
type Weights = dict[str, np.ndarray]

_SLAB = 4
_LEAST_PIXELS = 256
"""Smaller planes are too little work to be worth a call each."""
_ALL = 10**6

# Winograd's F(4, 3) along z: four planes come from six 2D convolutions in place of twelve. It is exact but for
# rounding, which it magnifies too much for bfloat16.
_OF_PLANES = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_OF_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OF_PRODUCTS = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])


def _taken(weights: Weights, name: str) -> nn.Parameter:
    return nn.Parameter(to_tensor(weights.pop(name)), requires_grad=False)


def _numbered(weights: Weights, prefix: str) -> list[str]:
    """The prefix with 0, 1 and so on, for as long as there are such weights."""
    names = (f"{prefix}.{n}" for n in itertools.count())
    return list(itertools.takewhile(lambda name: any(key.startswith(f"{name}.") for key in weights), names))


class Layer(nn.Module):
    """Convolution, instance normalisation and a leaky ReLU."""

    def __init__(
        self, weights: Weights, name: str, plans: Plans, stride: Sequence[int], activated: bool = True
    ) -> None:
        super().__init__()
        self.kernel = _taken(weights, f"{name}.conv.weight")
        weights.pop(f"{name}.conv.bias", None)  # the normalisation would take it off again
        weights.setdefault(f"{name}.norm.weight", np.ones(len(self.kernel)))
        weights.setdefault(f"{name}.norm.bias", np.zeros(len(self.kernel)))
        # Not parameters, so that they stay in float32.
        self.affine = [_taken(weights, f"{name}.norm.{part}").data for part in ("weight", "bias")]
        self.stride, self.epsilon, self.slope = tuple(stride), plans.epsilon, plans.slope if activated else None
        self.padding = [length // 2 for length in self.kernel.shape[2:]]

    def forward(self, planes: Planes) -> Iterator[torch.Tensor]:
        slabs: deque[torch.Tensor] = deque()
        moments = []
        for window in self._windows(planes):
            slabs.append(self._convolved(window))
            if window.is_cpu:
                moments.append(_moments(slabs[-1]))
        del window
        scale, shift = (part.to(slabs[0].device) for part in self.affine)
        mean, variance = _pooled(moments, [len(slab) for slab in slabs]) if len(slabs) > 1 else (None, None)
        while slabs:
            slab = slabs.popleft()
            if mean is None:
                slab = functional.batch_norm(slab, None, None, scale, shift, True, 0, self.epsilon)
            else:  # the same in place, which only this form can do
                spare = (slab, torch.empty(0), torch.empty(0))
                torch.native_batch_norm(slab, scale, shift, mean, variance, False, 0, self.epsilon, out=spare)
            yield from (slab if self.slope is None else functional.leaky_relu_(slab, self.slope)).permute(0, 2, 3, 1)

    def _windows(self, planes: Planes) -> Iterator[torch.Tensor]:
        """What each slab of the output needs of the input, which is padded with zeros."""
        planes = iter(planes)
        held = [next(planes)]
        depth, step = self.kernel.shape[2], self.stride[0]
        count = _SLAB if held[0].is_cpu and held[0][..., 0].numel() >= _LEAST_PIXELS else _ALL
        zeros = [torch.zeros_like(held[0])] * self.padding[0]
        held = zeros + held
        for plane in itertools.chain(planes, zeros):
            held.append(plane)
            if len(held) == count * step + max(depth - step, 0):
                yield _stacked("window", held)
                del held[: count * step]
        if len(held) >= depth:
            yield _stacked("window", held)

    def _convolved(self, window: torch.Tensor) -> torch.Tensor:
        """From [z, y, x, channel] to [z, channel, y, x], both with the channels last in memory."""
        suits = self.kernel.shape[2] == 3 and self.stride[0] == 1 and window.shape[-1] > 1
        if suits and len(window) == _SLAB + 2 and window.is_cpu and window.dtype == torch.float32:
            parts = _mixed(_OF_PLANES, window, scratch("parts", window.shape, window)).permute(0, 3, 1, 2).split(1)
            products = [
                functional.conv2d(part, kernel, None, self.stride[1:], self.padding[1:])[0].permute(1, 2, 0)
                for part, kernel in zip(parts, self._winograd_kernels, strict=True)
            ]
            return _mixed(_OF_PRODUCTS, _stacked("products", products)).permute(0, 3, 1, 2)
        volume = window[None].permute(0, 4, 1, 2, 3)
        return functional.conv3d(volume, self.kernel, None, self.stride, (0, *self.padding[1:]))[0].transpose(0, 1)

    @cached_property
    def _winograd_kernels(self) -> torch.Tensor:
        return _mixed(_OF_KERNEL, self.kernel.permute(2, 0, 3, 4, 1)).permute(0, 1, 4, 2, 3)


def _stacked(name: str, planes: list[torch.Tensor]) -> torch.Tensor:
    return torch.stack(planes, out=scratch(name, (len(planes), *planes[0].shape), planes[0]))


def _mixed(matrix: np.ndarray, planes: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
    flat = torch.mm(to_tensor(matrix), planes.flatten(1), out=None if out is None else out.flatten(1))
    return flat.unflatten(1, planes.shape[1:])


def _moments(slab: torch.Tensor) -> torch.Tensor:
    """Each channel's mean and variance. Running statistics in float32 make torch sum and answer in float32."""
    mean, variance = torch.zeros(2, slab.shape[1])
    return torch.stack(torch.batch_norm_update_stats(slab, mean, variance, 1.0))


def _pooled(moments: list[torch.Tensor], sizes: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    shares, (means, variances) = torch.tensor(sizes) / sum(sizes), torch.stack(moments, dim=1)
    mean = shares @ means
    return mean, shares @ (variances + (means - mean) ** 2)


class Residual(nn.Module):
    def __init__(self, weights: Weights, name: str, plans: Plans, stride: Sequence[int]) -> None:
        super().__init__()
        self.stride, self.slope = tuple(stride), plans.slope
        self.first = Layer(weights, f"{name}.conv1", plans, stride)
        self.second = Layer(weights, f"{name}.conv2", plans, (1, 1, 1), activated=False)
        skip = f"{name}.skip.{int(max(stride) > 1)}"
        projects = f"{skip}.conv.weight" in weights
        self.projection = Layer(weights, skip, plans, (1, 1, 1), activated=False) if projects else nn.Identity()

    def forward(self, planes: Planes) -> Iterator[torch.Tensor]:
        held = list(planes)
        changes = self.second(self.first(held))
        for change, kept in zip(changes, self.projection(self._averaged(held)), strict=True):
            yield functional.leaky_relu_(change + kept, self.slope)

    def _averaged(self, planes: list[torch.Tensor]) -> Planes:
        z, y, x = self.stride
        if z == y == x == 1:
            return planes
        groups = (torch.stack(planes[first : first + z]) for first in range(0, len(planes), z))
        return (group.unflatten(2, (-1, x)).unflatten(1, (-1, y)).mean((0, 2, 4)) for group in groups)


class Pointwise(nn.Module):
    """A product at each voxel: the last layer, or a transposed convolution whose kernel is as large as its stride."""

    def __init__(self, weights: Weights, name: str, transposed: bool) -> None:
        super().__init__()
        kernel = weights.pop(f"{name}.weight")
        kernel = kernel.transpose(2, 3, 4, 1, 0) if transposed else kernel.transpose(2, 3, 4, 0, 1)
        self.block = kernel.shape[:4]
        bias = np.broadcast_to(weights.pop(f"{name}.bias", 0), self.block)
        self.matrix, self.bias = (
            nn.Parameter(to_tensor(values), requires_grad=False)
            for values in (kernel.reshape(-1, kernel.shape[4]), bias.ravel())
        )

    def forward(self, planes: Planes) -> Iterator[torch.Tensor]:
        """Each plane as [y, y in the block, x, x in the block, channel]."""
        for plane in planes:
            blocks = functional.linear(plane, self.matrix, self.bias).unflatten(2, self.block)
            yield from blocks.permute(2, 0, 3, 1, 4, 5)


class Network(nn.Module):
    def __init__(self, weights: Weights, plans: Plans) -> None:
        super().__init__()
        try:
            self.down = nn.ModuleList(_stage(weights, plans, n) for n in range(len(plans.strides)))
            levels = range(len(plans.strides) - 1)
            enlarge = [Pointwise(weights, f"decoder.transpconvs.{n}", True) for n in levels]
            self.enlarge = nn.ModuleList(enlarge)
            self.up = nn.ModuleList(nn.Sequential(*_layers(weights, f"decoder.stages.{n}", plans)) for n in levels)
            self.head = Pointwise(weights, f"decoder.seg_layers.{levels[-1]}", False)
            blocks = [part.block[:3] for part in enlarge]
            fits = blocks == plans.strides[:0:-1] and self.head.block[3] == plans.outputs
        except (LookupError, ValueError):
            fits = False
        whole = not np.any(plans.patch % np.prod(plans.strides, axis=0))
        if not (fits and whole and all(name.startswith("decoder.seg_layers.") for name in weights)):
            raise MaxFacError(
                "The model's weights are not those of the U-Net in its plans. "
                "Its files may be of different models, or its trainer may have had a network of its own."
            )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips: list[list[torch.Tensor]] = []
        for stage in self.down:
            skips.append(list(stage(skips[-1] if skips else x[0].permute(1, 2, 3, 0))))
        planes: Planes = skips.pop()
        for enlarge, stage in zip(self.enlarge, self.up, strict=True):
            planes = stage(_joined(enlarge(planes), deque(skips.pop())))
        return torch.stack([plane[:, 0, :, 0].permute(2, 0, 1) for plane in self.head(planes)], dim=1)[None]


def _joined(enlarged: Planes, skipped: deque[torch.Tensor]) -> Iterator[torch.Tensor]:
    for blocks in enlarged:
        beside = skipped.popleft()
        yield torch.cat([blocks, beside.reshape(*blocks.shape[:4], -1)], dim=-1).view(*beside.shape[:2], -1)


def _layers(weights: Weights, name: str, plans: Plans, stride: Sequence[int] = (1, 1, 1)) -> list[nn.Module]:
    names = _numbered(weights, f"{name}.convs")
    return [Layer(weights, each, plans, (1, 1, 1) if n else stride) for n, each in enumerate(names)]


def _stage(weights: Weights, plans: Plans, number: int) -> nn.Sequential:
    name, stride = f"encoder.stages.{number}", plans.strides[number]
    stem, blocks = _layers(weights, "encoder.stem", plans), _numbered(weights, f"{name}.blocks")
    residuals = [Residual(weights, each, plans, (1, 1, 1) if n else stride) for n, each in enumerate(blocks)]
    return nn.Sequential(*stem, *residuals, *_layers(weights, f"{name}.0", plans, stride))
