"""Run-length features, without tracing any run.

A chain of n steps is n + 1 equal voxels in a line. If a window holds C(n) chains, it holds C(n) - 2 C(n + 1) + C(n + 2)
runs of exactly n steps. So any weighted count of runs is a weighted sum of chains, and chains are counted by box sums.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import compress

import numpy as np

from maxfac.jobs.texture.features import Window
from maxfac.jobs.texture.windows import DIRECTIONS, pairs, window_histograms, window_sums

_POWERS = {  # of a run's grey level, and of its length's bin
    "runs": (0, 0),
    "sre": (0, -2),
    "lre": (0, 2),
    "lgre": (-2, 0),
    "hgre": (2, 0),
    "srlge": (-2, -2),
    "srhge": (2, -2),
    "lrlge": (-2, 2),
    "lrhge": (2, 2),
}


def run_length_features(
    levels: np.ndarray, wanted: np.ndarray, window: Window, names: Sequence[str]
) -> dict[str, np.ndarray]:
    """`levels` is a tile of grey levels from 1, with 0 for voxels that do not count."""
    lengths = np.arange(1.0, window.bins + 1)
    asked = [name for name in _POWERS if name in ("runs", *names)]
    by_length = [lengths ** _POWERS[name][1] for name in asked] + (list(np.eye(window.bins)) if "rln" in names else [])
    chains, weights = _chains(levels, window, np.array(by_length))

    sums: dict[str, np.ndarray] = {}
    for power in {_POWERS[name][0] for name in asked}:
        by_grey = np.r_[0, lengths**power] if power else np.r_[0, np.ones(window.bins)].astype(np.int32)
        weighted = (reduce(np.add, map(by_grey.take, alike)) for alike in chains)
        counts = np.array([window_sums(values, wanted.shape)[wanted] for values in weighted], np.float64)
        sums |= {name: weights[n] @ counts for n, name in enumerate(asked) if _POWERS[name][0] == power}
        if power == 0 and "rln" in names:
            in_bins = weights[len(asked) :]
            sums["rln"] = np.square(in_bins[in_bins.any(axis=1)] @ counts).sum(axis=0)
    if "gln" in names:
        terms = [
            (one, int(weight)) for alike, weight in zip(chains, weights[0], strict=True) if weight for one in alike
        ]
        sums["gln"] = np.hstack([np.square(n, dtype=float).sum(axis=1) for _, n in window_histograms(terms, wanted)])
    runs = sums.pop("runs")
    return {name: values * (runs > 0) / np.maximum(runs, 1) for name, values in sums.items()}


def _chains(levels: np.ndarray, window: Window, by_length: np.ndarray) -> tuple[list[list[np.ndarray]], np.ndarray]:
    """The grey levels of the chains that matter, grouped by their box, and each group's weight in each count.

    A row of `by_length` says what a run in each bin of length adds to one count.
    """
    chains, weights = [[levels]], [len(DIRECTIONS) * by_length[:, 0]]
    for axes in sorted({tuple(map(abs, direction)) for direction in DIRECTIONS}):
        directions = [direction for direction in DIRECTIONS if tuple(map(abs, direction)) == axes]
        steps = np.arange(2 * min(compress(window.radius, axes)) + 1, dtype=np.float32)
        # Single precision, as in ITK, decides on which side of a bin's edge a run falls.
        squared = np.float32(0)
        for mm in compress(window.spacing[::-1], axes[::-1]):
            squared = np.float32(float(squared) + mm**2)
        bins = ((np.sqrt(squared) * steps).astype(float) / (window.run_range_mm / window.bins)).astype(int)
        per_run = np.pad(by_length, [(0, 0), (0, 1)])[:, np.minimum(bins, window.bins)]
        per_chain = np.diff(per_run, 2, prepend=np.zeros((len(per_run), 2)))
        alike = [levels] * len(directions)
        for n in range(1, np.flatnonzero(per_chain.any(axis=0))[-1] + 1):
            alike = [first * (first == second) for first, second in map(pairs, alike, directions)]
            if not any(one.any() for one in alike):
                break
            if per_chain[:, n].any():
                chains.append(alike)
                weights.append(per_chain[:, n])
    return chains, np.array(weights).T
