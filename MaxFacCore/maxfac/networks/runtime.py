"""Running a model's networks on volumes of any size, in bounded memory, on a device that works."""

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final

import numpy as np
import torch

from maxfac.imaging.grid import Box
from maxfac.networks.devices import Device, choose_device
from maxfac.networks.models import Model
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.networks.unet import Convolution
from maxfac.progress import Progress

_TILE_VOXELS = 2_500_000
_MOST_LANES = 4
_HALO = 16
"""Voxels of context on each side of a tile."""


class Runtime[Kind: Model]:
    def __init__(self, model: Kind, device: str = "auto", precision: str = "auto") -> None:
        self.model: Final = model
        self.device, self.notices = choose_device(device, precision)
        self._precision = precision
        self._ready: dict[str, torch.nn.Module] = {}

    def beside[Other: Model](self, model: Other) -> "Runtime[Other]":
        """For a second model of the same job, which shares the notices."""
        other = Runtime(model, self.device.kind, self._precision)
        other.notices = self.notices
        return other

    def spacing_mm(self, name: str) -> np.ndarray:
        return np.array(self.model.entry(name)["spacing_mm"])

    def logits(self, name: str, volume: np.ndarray, progress: Progress) -> np.ndarray:
        """The named network's output as [channel, z, y, x], for a volume of that form or of one channel's."""
        architecture = self.model.entry(name)["architecture"]
        stride = 2 ** len(architecture["decoder"])
        shape = volume.shape[-3:]
        padded = np.pad(volume.reshape(-1, *shape), [(0, 0), *((0, -length % stride) for length in shape)], mode="edge")
        result = np.empty((architecture["outputs"], *padded.shape[1:]), np.float32)
        tiles = _tiles(padded.shape[1:], stride)
        for done, core in enumerate(tiles, 1):
            seen = tuple(slice(max(part.start - _HALO, 0), part.stop + _HALO) for part in core)
            kept = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(core, seen, strict=True))
            result[:, *core] = self.run(name, padded[:, *seen])[:, *kept]
            progress(done / len(tiles))
        return result[:, *(slice(length) for length in shape)]

    def run(self, name: str, tile: np.ndarray) -> np.ndarray:
        """The named network's output for one [channel, z, y, x] piece that is small enough to take whole."""
        try:
            return self._forward(name, tile)
        except RuntimeError as error:
            if self.device.kind == "cpu":
                raise
            cause = "ran out of memory" if "out of memory" in str(error) else "failed"
            self.notices.append(f"The GPU {cause}, so the job was finished on the CPU.")
            self.device, _ = choose_device("cpu", self._precision)
            self._ready.clear()
            return self._forward(name, tile)

    @contextmanager
    def lanes(self, most: int) -> Iterator[Executor]:
        """Threads that share the cores. A network of many small steps runs faster on several pieces side by side."""
        cores = torch.get_num_threads()
        count = min(cores, _MOST_LANES, max(most, 1)) if self.device.kind == "cpu" else 1
        pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(cores // count,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(cores)

    def _forward(self, name: str, tile: np.ndarray) -> np.ndarray:
        device = self.device
        if name not in self._ready:
            self._ready[name] = _loaded(_Weights(self.model.fingerprint(name), name, self.model), device)
        with torch.inference_mode():
            x = to_tensor(tile)[None].to(device.kind, device.dtype, memory_format=device.layout)
            logits = to_array(self._ready[name](x)[0])
        if not np.isfinite(logits).all():
            raise RuntimeError("the network's output is not finite")
        return logits


@dataclass(frozen=True)
class _Weights:
    fingerprint: str
    name: str
    model: Model = field(compare=False)


@lru_cache(maxsize=8)
def _loaded(weights: _Weights, device: Device) -> torch.nn.Module:
    """Kept for the next scan of a batch, or the next Apply."""
    network = weights.model.network(weights.name).eval()
    for block in [module for module in network.modules() if isinstance(module, Convolution)]:
        block.fuse()
    device.hold(network.to(device.dtype))
    return network


def _tiles(shape: tuple[int, ...], stride: int) -> list[Box]:
    """Cut the longest sides until a tile fits. Cuts fall on multiples of the stride, so pooling is unchanged."""
    counts = np.ones(3, int)
    while math.prod(np.array(shape) / counts + 2 * _HALO * (counts > 1)) > _TILE_VOXELS:
        counts[np.argmax(np.array(shape) / counts)] += 1
    cuts = [
        np.linspace(0, length // stride, count + 1).astype(int) * stride
        for length, count in zip(shape, counts, strict=True)
    ]
    return list(itertools.product(*([slice(int(a), int(b)) for a, b in itertools.pairwise(axis)] for axis in cuts)))
