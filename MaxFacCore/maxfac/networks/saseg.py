"""SASeg: a recurrent SegUnet on axial slices, with features of a mean mandible joined in at its bottom."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from maxfac.networks.unet import Convolution


class _Residual(nn.Module):
    """Two depthwise separable convolutions with a shortcut, then pooling."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.path = nn.Sequential()
        for width in (inputs, outputs):
            self.path.append(nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False))
            self.path.append(Convolution(width, outputs, kernel=1, padding=0, dimensions=2))
        self.shortcut = nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return functional.max_pool2d(self.path(x) + self.shortcut(x), 2)


class PriorShapeFeatureExtractor(nn.Sequential):
    """One slice of the mean shape in; features at an eighth of its size out."""

    def __init__(self, widths: Sequence[int]) -> None:
        first, second, third = widths
        super().__init__(
            Convolution(1, first, stride=2, dimensions=2), _Residual(first, second), _Residual(second, third)
        )


class SASeg(nn.Module):
    """Takes [batch, channel, slice, y, x] and returns logits, running through the slices in order.

    The input's channels are: `views` slices of the scan; `guides` maps from the locator; the mean shape; and the
    probabilities of the slice before, which are read for the first slice only. `prior` holds the extractor's widths.
    Without it, or without `recurrent`, that part is left out and its input ignored: the paper's ablations.
    """

    stride = 8

    def __init__(
        self,
        widths: Sequence[int],
        outputs: int,
        prior: Sequence[int] | None,
        recurrent: bool = True,
        views: int = 1,
        guides: int = 0,
    ) -> None:
        super().__init__()
        self._seen = views + guides
        self.recurrent = recurrent
        self.prior = PriorShapeFeatureExtractor(prior) if prior else None
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        width = self._seen + outputs * recurrent
        for wanted in widths:
            self.down.append(
                nn.Sequential(Convolution(width, wanted, dimensions=2), Convolution(wanted, wanted, dimensions=2))
            )
            width = wanted
        self.join = Convolution(width + (prior[-1] if prior else 0), widths[-2], dimensions=2)
        for skipped, wanted in zip(widths[-2::-1], [*widths[-3::-1], widths[0]], strict=True):
            # The first 2 x 2 convolution grows the map by a pixel and the second shrinks it, so nothing shifts.
            self.up.append(
                nn.Sequential(
                    Convolution(2 * skipped, skipped, kernel=2, padding=1, dimensions=2),
                    Convolution(skipped, wanted, kernel=2, padding=0, dimensions=2),
                )
            )
        self.head = nn.Conv2d(widths[0], outputs, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -2.0)  # most pixels are background

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        previous = x[:, self._seen + 1 :, 0]
        slices = []
        for given in x.unbind(2):
            seen = given[:, : self._seen]
            seen = torch.cat([seen, previous], dim=1) if self.recurrent else seen
            slices.append(self._unit(seen, given[:, self._seen, None]))
            previous = slices[-1].detach().sigmoid()
        return torch.stack(slices, dim=2)

    def _unit(self, x: torch.Tensor, shape: torch.Tensor) -> torch.Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        skips = []
        for level, block in enumerate(self.down):
            x = block(functional.max_pool2d(x, 2) if level else x)
            skips.append(x)
        x = skips.pop()
        x = self.join(x if self.prior is None else torch.cat([x, self.prior(shape.contiguous())], dim=1))
        for block in self.up:
            x = block(torch.cat([functional.interpolate(x, scale_factor=2.0), skips.pop()], dim=1))
        return self.head(x)
