"""The boundary between numpy and torch.

It is crossed through DLPack only: macOS Slicer is limited to torch 2.2, whose own numpy bridge fails beside numpy 2.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike


def to_tensor(array: ArrayLike) -> torch.Tensor:
    """A float32 tensor, sharing memory with the array where it can."""
    return torch.from_dlpack(np.require(array, np.float32, ["C", "W"]))


def to_array(tensor: torch.Tensor) -> np.ndarray:
    """A float32 array, which may be read-only."""
    return np.from_dlpack(tensor.detach().to("cpu", torch.float32).contiguous())
