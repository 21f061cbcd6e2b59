"""The 3D U-Net of the two-step fibula method, at any width and depth. It also locates the mandible."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class Convolution(nn.Module):
    """Convolution, batch normalisation and ReLU.

    Batch normalisation is a constant at inference, so a voxel's result does not depend on how the scan is cut up.
    """

    def __init__(
        self, inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1, padding: int = 1, dimensions: int = 3
    ) -> None:
        super().__init__()
        conv, norm = (nn.Conv3d, nn.BatchNorm3d) if dimensions == 3 else (nn.Conv2d, nn.BatchNorm2d)
        self.conv = conv(inputs, outputs, kernel, stride, padding, bias=False)
        self.norm: nn.Module = norm(outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu_(self.norm(self.conv(x)))

    def fuse(self) -> None:
        """Fold the normalisation into the convolution, for inference."""
        assert isinstance(self.norm, nn.BatchNorm2d | nn.BatchNorm3d)
        self.conv = fuse_conv_bn_eval(self.conv, self.norm)
        self.norm = nn.Identity()


class UNet(nn.Module):
    """Max pooling down, repetition up, and a convolution on either side of each. Returns logits.

    `encoder` holds the two widths of each level, finest first; `decoder` one width per upsampling, coarsest first.
    """

    def __init__(self, encoder: Sequence[Sequence[int]], decoder: Sequence[int], outputs: int, inputs: int = 1) -> None:
        super().__init__()
        self.stride = 2 ** len(decoder)
        self.down = nn.ModuleList()
        width = inputs
        for first, second in encoder:
            self.down.append(nn.Sequential(Convolution(width, first), Convolution(first, second)))
            width = second
        self.bottom = Convolution(width, width)
        self.reduce = nn.ModuleList()
        self.merge = nn.ModuleList()
        for wanted, (_, skipped) in zip(decoder, reversed(encoder[:-1]), strict=True):
            self.reduce.append(Convolution(width, wanted))
            self.merge.append(Convolution(wanted + skipped, wanted))
            width = wanted
        self.head = nn.Conv3d(width, outputs, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3.0)  # most voxels are background

    @torch.no_grad()
    def take_over(self, narrow: "UNet") -> None:
        """Compute what a narrower network of the same depth does. Further channels start as unheard, noisy copies."""
        learnt = narrow.state_dict()
        for key, value in self.state_dict().items():
            old = learnt[key]
            repeated = old[torch.arange(len(value)) % len(old)] if old.ndim else old
            if old.ndim < 5:
                value.copy_(repeated)
                continue
            heard = torch.arange(old.shape[1])
            if key.startswith("merge"):  # the skipped channels follow the upsampled ones
                heard[len(old) :] += len(value) - len(old)
            repeated[len(old) :] += 0.5 * old.std() * torch.randn_like(repeated[len(old) :])
            value.zero_()[:, heard] = repeated

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for level, block in enumerate(self.down):
            x = block(functional.max_pool3d(x, 2) if level else x)
            skips.append(x)
        x = self.bottom(skips.pop())
        for reduce, merge in zip(self.reduce, self.merge, strict=True):
            x = merge(torch.cat([functional.interpolate(reduce(x), scale_factor=2.0), skips.pop()], dim=1))
        return self.head(x)
