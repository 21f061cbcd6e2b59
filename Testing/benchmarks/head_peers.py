"""Times the peers' networks, with random weights, in float32: `python -m benchmarks.head_peers`."""

import importlib.util
import math
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import torch
from nnunetv2.inference.sliding_window_prediction import compute_steps_for_sliding_window
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans

from benchmarks.standard_nnunet import ARCHITECTURE
from maxfac.networks.msd import MixedScaleDense

# DentalSegmentator's plans
SPACING_MM, PATCH = (0.43164, 0.312, 0.43164), (128, 160, 112)
STRIDES = [[1, 1, 1], *[[2, 2, 2]] * 4, [2, 2, 1]]


@torch.inference_mode()
def best_seconds(network, x, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        network.eval()(x)
        times.append(time.perf_counter() - start)
    return min(times)


def dental_segmentator(cube_mm):
    name, arguments, imports = ARCHITECTURE.values()
    network = get_network_from_plans(name, arguments | {"strides": STRIDES}, imports, 1, 6, deep_supervision=False)
    steps = compute_steps_for_sliding_window([round(cube_mm / step) for step in SPACING_MM], PATCH, 0.5)
    count, seconds = math.prod(map(len, steps)), best_seconds(network, torch.randn(1, 1, *PATCH), 3)
    print(f"DentalSegmentator's network: {seconds:.1f} s a patch, {count} patches, {count * seconds:.0f} s")


def dlsia_msd():
    """Its one file is loaded alone, since the package imports plotting libraries that are not needed here."""
    folder = Path(importlib.util.find_spec("dlsia").origin).parent
    sys.modules["dlsia.core"] = SimpleNamespace(helpers=None)
    kind = runpy.run_path(folder / "core/networks/msdnet.py")["MixedScaleDenseNetwork"]
    return kind(1, 2, num_layers=100, normalization=None, padding_mode="reflect")


if __name__ == "__main__":
    for side in (256, 400):
        x = torch.randn(1, 1, side, side)
        theirs, ours = best_seconds(dlsia_msd(), x, 3), best_seconds(MixedScaleDense(), x[:, :, None], 3)
        print(f"MS-D, {side} x {side}: dlsia {theirs:.2f} s, MaxFac {ours:.3f} s, {theirs / ours:.1f} times as long")
    dental_segmentator(160)
