"""Times our MS-D beside dlsia's, with random weights, in float32: `python -m benchmarks.msd_speed`."""

import importlib.util
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import torch

from maxfac.networks.msd import MixedScaleDense


@torch.inference_mode()
def best_seconds(network, x, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        network.eval()(x)
        times.append(time.perf_counter() - start)
    return min(times)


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
