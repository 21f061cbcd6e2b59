"""Sums and histograms over every window of a tile.

A tile has a margin of the window's radius. Whatever spans several voxels (a pair, a chain) is stored at the lowest
corner of its box, in an array that is shorter by that span. So an array's excess over the output's shape, plus one,
is the width of the box in which such a thing lies wholly within the window.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

DIRECTIONS = list(itertools.product((-1, 0, 1), repeat=3))[:13]
"""One of each opposite pair, in [z, y, x] order: those that ITK takes."""

_STARTS = {-1: slice(1, None), 0: slice(None), 1: slice(None, -1)}


def pairs(values: np.ndarray, direction: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of every step in one direction."""
    return values[*(_STARTS[step] for step in direction)], values[*(_STARTS[-step] for step in direction)]


def window_sums(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Sums of 1, 2, 4, ... neighbours add up to any width. Unlike running sums, they lose no precision."""
    for axis, length in enumerate(shape):
        before, width = (slice(None),) * axis, values.shape[axis] - length + 1
        parts, done, span = [], 0, 1
        while True:
            if width & span:
                parts.append(values[*before, done : done + length])
                done += span
            if done == width:
                break
            values = values[*before, :-span] + values[*before, span:]
            span *= 2
        values = sum(parts[1:], parts[0])
    return values


def window_histograms(
    terms: Sequence[tuple[np.ndarray, int]], wanted: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The codes that occur, in order, and their weighted counts in the wanted windows, a few windows at a time.

    Each term is an array of codes, 0 for none, and its weight. One plane of histograms slides along z. It is held
    as differences along y and x, so that a voxel entering or leaving changes four corners instead of a whole box.
    """
    present = np.zeros(max(int(codes.max()) for codes, _ in terms) + 1, bool)
    for codes, _ in terms:
        present[codes] = True
    present[0] = True
    names, column = np.flatnonzero(present), np.cumsum(present) - 1
    depth, height, width = wanted.shape
    most = sum(weight * np.prod(np.subtract(codes.shape, wanted.shape) + 1) for codes, weight in terms if weight > 0)
    corners = np.zeros((height + 1, width + 1, len(names)), np.min_scalar_type(most))  # differences may wrap round

    def cells(shape: Sequence[int]) -> np.ndarray:
        ys, xs = (
            np.stack([np.arange(n) - (n - out), np.arange(n) + 1]).clip(0, out)
            for n, out in zip(shape, (height, width), strict=True)
        )
        return (ys[:, None, :, None] * (width + 1) + xs[None, :, None, :]).reshape(4, -1) * len(names)

    places = [cells(codes.shape[1:]) for codes, _ in terms]

    def count(term: int, level: int, sign: int) -> None:
        codes, weight = terms[term][0][level].ravel(), sign * terms[term][1]
        some = np.flatnonzero(codes)
        amounts = np.repeat(np.array([weight, -weight, -weight, weight]).astype(corners.dtype), len(some))
        np.add.at(corners.reshape(-1), (places[term][:, some] + column[codes[some]]).ravel(), amounts)

    for z in range(depth):
        for term, (codes, _) in enumerate(terms):
            last = z + len(codes) - depth
            for level in range(last if z else 0, last + 1):
                count(term, level, 1)
            if z:
                count(term, z - 1, -1)
        if wanted[z].any():
            plane = corners[:height, :width].copy()
            for lines in (plane, plane.swapaxes(0, 1)):
                for earlier, line in itertools.pairwise(lines):
                    line += earlier
            counts = plane[wanted[z]]
            for some_counts in np.array_split(counts, min(len(counts), counts.size // 200_000 + 1)):
                used = np.flatnonzero(some_counts.max(axis=0))
                yield names[used], some_counts.take(used, axis=1)
