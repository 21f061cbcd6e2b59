"""The Muon optimiser (Jordan et al., 2024). Torch's own is newer than version 2.2, and takes no convolutions."""

from typing import Any

import torch

_MOMENTUM = 0.95
_POLYNOMIAL = (3.4445, -4.7750, 2.0315)
"""Five rounds of it bring a matrix's singular values close to 1."""
_ADAM_STEP = 0.2
"""The usual root mean square of Adam's update, so that one learning rate serves both."""


class Muon(torch.optim.AdamW):
    """Kernels move along their orthogonalised momentum, and all other parameters as in AdamW."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.ndim > 2 and weights.shape[-1] > 1 and weights.grad is not None:
                    mean = self.state[weights].setdefault("exp_avg", torch.zeros_like(weights))
                    mean.lerp_(weights.grad, 1 - _MOMENTUM)
                    update = _orthogonal(weights.grad.lerp(mean, _MOMENTUM).flatten(1))
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(update.view(weights.shape), alpha=group["lr"] * _ADAM_STEP * max(update.shape) ** 0.5)
                    weights.grad = None
        return super().step(closure)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
