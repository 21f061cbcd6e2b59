import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from maxfac.networks.models import Model
from maxfac.networks.msd import MixedScaleDense


def by_the_equations(network, image):
    """One reflected, dilated convolution per layer over all earlier maps; then the softmax's share for bone."""
    maps = image * network.scale + network.offset
    for i, kernels in enumerate(network.kernels.split(list(range(1, network.layers + 1))), 1):
        dilation = (i - 1) % 10 + 1
        summed = functional.conv2d(functional.pad(maps, [dilation] * 4, "reflect"), kernels[None], dilation=dilation)
        maps = torch.cat([maps, (summed + network.biases[i - 1]).relu()], dim=1)
    return network.head(maps.movedim(1, -1)).softmax(-1)[..., 1]


@given(st.integers(1, 25), st.integers(11, 30), st.integers(11, 30), st.integers(0, 99))
def test_the_blocked_form_and_its_gradients_equal_the_equations(layers, height, width, seed):
    torch.manual_seed(seed)
    network, image = MixedScaleDense(layers).double(), torch.randn(2, 1, height, width).double()
    blocked, plain = network(image[:, :, None]).sigmoid()[:, 0, 0], by_the_equations(network, image)
    torch.testing.assert_close(blocked, plain)
    weights = torch.randn_like(plain)
    torch.testing.assert_close(
        *(torch.autograd.grad((result * weights).sum(), list(network.parameters())) for result in (blocked, plain))
    )


def test_the_shipped_network_has_the_papers_size_and_follows_the_equations():
    network, image = Model.open("bone").network("msd"), torch.rand(1, 1, 40, 50)
    assert sum(weights.numel() for weights in network.parameters()) == 45_756
    with torch.no_grad():
        torch.testing.assert_close(
            network(image[:, :, None]).sigmoid()[:, 0, 0], by_the_equations(network, image), atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("shape", [(1, 1), (3, 40), (10, 10)])
def test_slices_too_small_to_reflect_are_taken(shape):
    assert MixedScaleDense(20)(torch.ones(1, 1, 2, *shape)).shape == (1, 1, 2, *shape)
