import pytest
import torch

from maxfac.networks.saseg import SASeg
from maxfac.training.head.recipe import PRESETS


def count(network):
    return sum(weights.numel() for weights in network.parameters())


def test_the_papers_preset_is_close_to_its_sizes():
    network = SASeg(**PRESETS["saseg"]["paper"].architecture)
    assert count(network.prior) == pytest.approx(149_440, rel=0.001)
    assert count(network) == pytest.approx(3.80e6, rel=0.005)


def affected_slices(network, channel, level):
    """The slices whose output changes when one slice of one input channel does."""
    x = torch.rand(1, 4, 3, 16, 16)
    changed = x.clone()
    changed[:, channel, level] += 1
    with torch.no_grad():
        return (network.eval()(x) != network(changed)).flatten(3).any(3).any(1)[0].tolist()


@pytest.mark.parametrize("recurrent", [True, False])
@pytest.mark.parametrize("prior", [[4, 8, 8], None])
def test_each_part_matters_exactly_when_it_is_switched_on(prior, recurrent):
    torch.manual_seed(0)
    network = SASeg([8, 8, 8, 8], 2, prior, recurrent)
    assert affected_slices(network, 0, 1) == [False, True, recurrent]
    assert affected_slices(network, 1, 0)[0] == bool(prior)
    assert affected_slices(network, 2, 0)[0] == recurrent
    assert not any(affected_slices(network, 2, 1)), "later slices get the network's own probabilities"


def test_a_run_of_slices_can_be_continued():
    network, x = SASeg([8, 8, 8, 8], 2, [4, 8, 8]).eval(), torch.rand(1, 4, 4, 16, 24)
    whole, rest = network(x), x[:, :, 2:].clone()
    rest[:, 2:, 0] = whole[:, :, 1].sigmoid()
    torch.testing.assert_close(network(rest), whole[:, :, 2:])
