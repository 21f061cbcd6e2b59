"""Co-occurrence features, as ITK defines them: its matrix is not symmetric, and it takes the mean of the rows alone."""

import numpy as np

from maxfac.jobs.texture.features import COOCCURRENCE, Window
from maxfac.jobs.texture.windows import DIRECTIONS, pairs, window_histograms

_RAREST = 1e-4
"""ITK leaves rarer pairs out of the entropy."""


def cooccurrence_features(levels: np.ndarray, wanted: np.ndarray, window: Window) -> dict[str, np.ndarray]:
    """`levels` is a tile of grey levels from 1, with 0 for voxels that do not count."""
    ends = (pairs(levels.astype(np.int32), direction) for direction in DIRECTIONS)
    terms = [(((first - 1) * window.bins + second) * (first * second > 0), 1) for first, second in ends]
    sums = np.hstack([_sums(codes - 1, counts, window.bins) for codes, counts in window_histograms(terms, wanted)])
    counted, squares, entropy, row_squares, a, aa, ab, idm, inertia, s, s2, s3, s4 = sums

    variance, twice, row_mean = aa - a**2, 2 * a, counted / window.bins
    correlation = (ab - a * (s - a)) / np.where(variance > 2e-8, variance**2, 1)
    shade = s3 - 3 * twice * s2 + 3 * twice**2 * s - twice**3
    prominence = s4 - 4 * twice * s3 + 6 * twice**2 * s2 - 4 * twice**3 * s + twice**4
    spread = row_squares / window.bins - row_mean**2
    haralick = np.divide(ab - row_mean**2, spread, out=np.zeros_like(ab), where=spread > 1e-15)
    return dict(
        zip(COOCCURRENCE, (squares, entropy, correlation, idm, inertia, shade, prominence, haralick), strict=True)
    )


def _sums(codes: np.ndarray, counts: np.ndarray, bins: int) -> np.ndarray:
    """What the features need of each window's matrix, as shares of its pairs."""
    a, b = np.divmod(codes.astype(float), bins)
    weights = [a**0, a, a * a, a * b, 1 / (1 + (a - b) ** 2), (a - b) ** 2, *((a + b) ** n for n in range(1, 5))]
    exact = counts.astype(float)
    total, *moments = np.array(weights) @ exact.T
    scale = 1 / np.maximum(total, 1)
    rows = np.add.reduceat(exact, np.flatnonzero(np.diff(a, prepend=-1)), axis=1)
    shares = counts.astype(np.float32) / np.maximum(total, 1).astype(np.float32)[:, None]
    bits = np.log2(np.maximum(shares, np.float32(_RAREST)))
    entropy = -np.einsum("ij,ij->i", shares * (shares > np.float32(_RAREST)), bits)
    squares, row_squares = (np.einsum("ij,ij->i", part, part) * scale**2 for part in (exact, rows))
    return np.array([total > 0, squares, entropy, row_squares, *(moments * scale)])
