"""Choosing a device and a precision by trying them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from time import perf_counter

import torch
from torch import nn
from torch.nn import functional

_NAMES = {"cpu": "CPU", "cuda": "CUDA GPU", "mps": "Apple GPU"}


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype = torch.float32

    def __str__(self) -> str:
        return f"{_NAMES[self.kind]}, {str(self.dtype).removeprefix('torch.')}"

    @property
    def layout(self) -> torch.memory_format:
        return torch.contiguous_format if self.kind == "mps" else torch.channels_last_3d

    def hold(self, network: nn.Module) -> None:
        """Move a network here, with the kernels of its 2D and 3D convolutions in the fastest layout."""
        network.to(self.kind)
        layouts = {} if self.kind == "mps" else {4: torch.channels_last, 5: torch.channels_last_3d}
        for weights in network.parameters():
            weights.data = weights.data.to(memory_format=layouts.get(weights.ndim, torch.contiguous_format))


def choose_device(wanted: str = "auto", precision: str = "auto") -> tuple[Device, list[str]]:
    """The best device that works, and what the user should hear about any that was passed over."""
    notices = []
    present: dict[str, Callable[[], bool]] = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    for kind in present:
        if wanted not in (kind, "auto"):
            continue
        if not present[kind]():
            if wanted == kind:
                notices.append(f"This PyTorch build finds no {_NAMES[kind]}, so the CPU was used.")
        elif _trial_seconds(Device(kind)) is None:
            notices.append(f"The {_NAMES[kind]} failed a trial run with this PyTorch build, so the CPU was used.")
        else:
            return _at_precision(kind, precision), notices
    return _at_precision("cpu", precision), notices


def _at_precision(kind: str, precision: str) -> Device:
    single, half = Device(kind), Device(kind, torch.bfloat16)
    if precision == "fp32" or kind == "mps" or (kind == "cpu" and not _cpu_has_bfloat16()):
        return single
    single_s, half_s = _trial_seconds(single), _trial_seconds(half)
    return half if single_s and half_s and half_s < 0.75 * single_s else single


def _cpu_has_bfloat16() -> bool:
    """Without it the trial itself would be slow. Builds for Apple silicon lack oneDNN, and so this operator."""
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


@cache
def _trial_seconds(device: Device) -> float | None:
    """The best of a few runs of the networks' operations, or None if they fail or give the wrong sum."""
    # On a CPU it fits in the cache, but is just too large for the slow path that torch has for small inputs.
    size = (20, 20, 8) if device.kind == "cpu" else (64, 64, 64)
    try:
        x, kernel = (
            torch.ones(shape, device=device.kind, dtype=device.dtype).contiguous(memory_format=device.layout)
            for shape in ((1, 64, *size), (64, 64, 3, 3, 3))
        )
        functional.interpolate(functional.max_pool3d(x, 2), scale_factor=2.0)
        seconds = []
        for _ in range(12):
            start = perf_counter()
            if functional.conv3d(x, kernel)[0, 0, 0, 0, 0].item() != 64 * 27:
                return None
            seconds.append(perf_counter() - start)
    except (RuntimeError, AssertionError):  # torch asserts where it was built without the device
        return None
    return min(seconds)
