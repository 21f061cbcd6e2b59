"""Grey values to Hounsfield units, from the scan's own air and soft tissue.

The histogram's peaks may be padding, air, a mattress, fat, muscle or spongy bone. Each pair of them is tried as air and
soft tissue, and the pair under which the whole scan looks most like a CT is taken.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from maxfac.errors import MaxFacError

_AIR_HU, _FAT_HU, _MUSCLE_HU = -1000.0, -105.0, 45.0
_SAMPLES = 500_000
_BINS = 400
# The square root of a typical histogram, roughly.
_ANY_CT = np.array(
    [  # share, mean and deviation in HU
        (0.08, _AIR_HU, 25),
        (0.06, -1000, 110),
        (0.06, -910, 55),
        (0.14, -500, 250),
        (0.06, _FAT_HU, 25),
        (0.12, _MUSCLE_HU, 30),
        (0.20, 10, 110),
        (0.13, 300, 220),
        (0.15, 950, 550),
    ]
)
_LEAST_FIT = -9.5
"""The weighted mean log density under `_ANY_CT`."""
_LEAST_AIR = 0.03


@dataclass(frozen=True)
class Calibration:
    """HU = gain x grey value + offset."""

    gain: float = 1.0
    offset: float = 0.0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values * self.gain + self.offset


def calibrate(voxels: np.ndarray, *, head: bool = False) -> Calibration:
    """The identity for a scan in HU; otherwise the line through its air and its soft tissue.

    A leg's soft tissue may be mostly fat, but a head's is not.
    """
    stride = max(1, round((voxels.size / _SAMPLES) ** (1 / 3)))
    values = voxels[::stride, ::stride, ::stride].astype(np.float64).ravel()
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(levels) < 2:
        raise MaxFacError("Every voxel of the scan has the same value. Choose the CT volume.")
    if voxels.dtype.itemsize == 1 or len(levels) < 64 or (np.ptp(levels) < 256 and len(levels) <= 256):
        raise MaxFacError(
            "The image has at most 256 grey levels, like a label map or an exported picture, so bone cannot be told "
            "by its density. Use the original CT."
        )
    # Padding and clipped air are single values that would swamp the histogram.
    spike = (counts > 5 * np.sort(counts)[-4]) & (counts > 0.002 * counts.sum())
    rest = np.repeat(levels[~spike], counts[~spike])
    heights, edges = np.histogram(rest, _BINS, tuple(np.quantile(rest, [0.001, 0.997])))
    centres = (edges[:-1] + edges[1:]) / 2
    weights = np.sqrt(heights)  # so that the amount of air around the patient matters little

    candidates = [Calibration()]
    peaks = _peaks(heights) | (head & _broad_peaks(heights))
    for air, tissue in itertools.combinations(np.union1d(levels[spike], centres[peaks]).tolist(), 2):
        if counts[np.abs(levels - air) < 0.1 * (tissue - air)].sum() > _LEAST_AIR * counts.sum():
            gains = ((hu - _AIR_HU) / (tissue - air) for hu in ([_MUSCLE_HU] if head else [_MUSCLE_HU, _FAT_HU]))
            candidates += [Calibration(gain, _AIR_HU - gain * air) for gain in gains]
    fits = np.array([np.average(_log_density(line(centres)), weights=weights) for line in candidates])
    scores = fits + np.log([line.gain for line in candidates])
    # Most scans that reach down to air's value are in HU, and none that stops short of fat's.
    scores[0] += 0.4 if edges[0] < -800 else 0.0 if edges[0] < _FAT_HU / 2 else -np.inf
    chosen = int(np.argmax(scores))
    best = candidates[chosen]
    if fits[chosen] < _LEAST_FIT or np.isinf(scores[chosen]):
        raise MaxFacError(
            "The scan does not show air, soft tissue and bone as a CT does, so its grey values cannot be calibrated. "
            "Use a CT or cone-beam CT, with some air around the patient if it is not in Hounsfield units."
        )
    anchors = np.array([_AIR_HU, _MUSCLE_HU])
    return Calibration() if (np.abs(best(anchors) - anchors) < 100).all() else best


def _log_density(hu: np.ndarray) -> np.ndarray:
    share, mean, deviation = _ANY_CT.T
    density = share / (deviation * np.sqrt(2 * np.pi)) * np.exp(-0.5 * ((hu[:, None] - mean) / deviation) ** 2)
    return np.log(density.sum(axis=1) + 1e-9)


def _peaks(heights: np.ndarray) -> np.ndarray:
    density = ndimage.gaussian_filter1d(heights / heights.sum(), 1.5, mode="constant")
    is_peak = (density == ndimage.maximum_filter1d(density, 11)) & (density > 0.0001)
    return is_peak & (density > 1.6 * ndimage.uniform_filter1d(density, 101))


def _broad_peaks(heights: np.ndarray) -> np.ndarray:
    """A cone beam's noise and shading can spread the soft tissue over a quarter of the histogram."""
    density = ndimage.gaussian_filter1d(heights / heights.sum(), 6)
    return (density == ndimage.maximum_filter1d(density, 61)) & (density > 0.003)
